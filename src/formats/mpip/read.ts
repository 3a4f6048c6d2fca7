/** An mpiP report as a profile. */
import type { Profile } from "../../model/profile.ts";
import { known } from "../../model/table.ts";
import { broadcastNote } from "../reading/bytes.ts";
import { Draft } from "../reading/draft.ts";
import { damaged, decimal, type Input, type Text } from "../reading/input.ts";
import { type SectionRow, type Visitor, visitReport } from "./sections.ts";
import { type Site, Sites } from "./sites.ts";
import { Sizes } from "./sizes.ts";
import { TaskSummary } from "./summary.ts";

/** Milliseconds in a second. */
const milliseconds = 1e3;
/** The aggregate sections stop at this many sites. */
const mostListed = 20;

class MpipReader implements Visitor {
  private readonly draft: Draft;
  private readonly sites: Sites;
  private readonly sizes: Sizes;
  private readonly summary = new TaskSummary();
  private readonly hosts = new Map<number, number>();
  private readonly mpiSeconds = new Map<number, number>();
  private command: string | null = null;
  /** With the option -e, times have three decimals in place of three digits. */
  private fixedDecimals = false;
  private listed = 0;
  private hasEverySite = false;

  private readonly sections: readonly (readonly [title: RegExp, take: (row: SectionRow) => void])[] = [
    [/^MPI Time/, (row) => this.addTask(row)],
    [/^Task Time Statistics/, (row) => this.summary.add(row)],
    [/^Callsites:/, (row) => this.sites.addFrame(row)],
    [/^Aggregate Time/, (row) => this.addListed(row)],
    [/^Aggregate (Sent Message|I\/O|RMA Origin) Size/, (row) => this.addListedBytes(row)],
    [/^Aggregate Collective Time/, (row) => this.sizes.addBin(row, "time")],
    [/^Aggregate Point-To-Point Sent/, (row) => this.sizes.addBin(row, "bytes")],
    [/^Callsite Time statistics \(all,/, (row) => this.addTime(row)],
    [/^Callsite Time statistics \(all callsites/, (row) => this.addConciseTime(row)],
    [/^Callsite (Message Sent|I\/O|RMA) statistics \(all,/, (row) => this.addBytes(row)],
    [/^Callsite (Message Sent|I\/O|RMA Target) statistics \(all callsites/, (row) => this.addConciseBytes(row)],
  ];

  constructor(input: Input) {
    this.draft = new Draft(input);
    this.sites = new Sites(this.draft);
    this.sizes = new Sizes(this.draft);
  }

  header(key: string, value: string): void {
    if (key === "Command") this.command = value || null;
    if (key === "MPIP env var") this.fixedDecimals = /(^|\s)-[cdlnopvyz]{0,9}e/.test(value);
    if (key !== "MPI Task Assignment") return;
    const [rank, host] = value.split(/\s+/);
    this.draft.expectRanks(decimal(rank) + 1);
    this.hosts.set(decimal(rank), this.draft.hostId(host));
  }

  section(title: string): ((row: SectionRow) => void) | undefined {
    return this.sections.find(([pattern]) => pattern.test(title))?.[1];
  }

  finish(): Profile {
    const { draft, sites } = this;
    if (this.mpiSeconds.size === 0 && !this.summary.addRanks(draft))
      throw damaged(draft.input, "it has no times of tasks");
    const byRank = draft.calls.length > 0 && sites.all.every((site) => !(site.countOnRanks < site.count));
    if (!byRank) this.keepOnlySums();
    if (sites.located) this.addPathTotals();
    this.sizes.finish(sites.all, byRank);
    const status = draft.settleRanks("the report has no row");
    draft.noteInexact("mpiP prints three or four digits, so times and bytes can be off by 0.5%; counts are exact.");
    draft.noteInexact("mpiP does not record the bytes of receives, nor who talked to whom.");
    draft.noteCaveats(new Map([["Bcast", broadcastNote]]));
    return draft.finish({ tool: "mpiP", command: this.command, status });
  }

  private siteOf(row: SectionRow): Site {
    return this.sites.find(row.text("Site"), row.cells[0]);
  }

  private addTask(row: SectionRow): void {
    if (row.text("Task") === "*") return;
    const [rank, wallSeconds, mpiSeconds] = ["Task", "AppTime", "MPITime"].map((column) => row.number(column));
    this.draft.setRank(rank, { host: this.hosts.get(rank) ?? -1, wallSeconds: wallSeconds || Number.NaN, mpiSeconds });
    this.mpiSeconds.set(rank, mpiSeconds);
  }

  private addListed(row: SectionRow): void {
    const site = this.siteOf(row);
    site.listedSeconds = row.number("Time") / milliseconds;
    if (row.has("Count")) site.count = row.number("Count");
    this.listed++;
  }

  private addListedBytes(row: SectionRow): void {
    const site = this.siteOf(row);
    site.count = row.number("Count");
    site.totalBytes = row.number("Total");
  }

  private addTime(row: SectionRow): void {
    const site = this.siteOf(row);
    const count = row.number("Count");
    const [mean, minSeconds, maxSeconds] = ["Mean", "Min", "Max"].map((column) => row.number(column) / milliseconds);
    this.hasEverySite = true;
    if (row.text("Rank") === "*") {
      site.count = count;
      site.seconds = this.fixedDecimals ? (known(site.listedSeconds) ?? count * mean) : count * mean;
      if (this.sites.located) this.draft.addToPath(this.sites.pathOf(site), { minSeconds, maxSeconds });
      return;
    }
    const rank = this.rankOf(row);
    const seconds = this.fixedDecimals ? this.secondsBesideMean(row, site, count, mean) : count * mean;
    site.countOnRanks += count;
    const { sentBytes, receivedBytes } = site.bytes(Number.NaN);
    this.draft.calls.add({
      rank,
      function: site.function,
      count,
      seconds,
      minSeconds,
      maxSeconds,
      sentBytes,
      receivedBytes,
    });
    if (this.sites.located) this.draft.pathRanks.add({ path: this.sites.pathOf(site), rank, count, seconds });
  }

  /** With three decimals a short call's mean is 0.000, so this takes whichever value has the least rounding error. */
  private secondsBesideMean(row: SectionRow, site: Site, count: number, mean: number): number {
    if (count === site.count && site.listedSeconds >= 0) return site.listedSeconds;
    const [share, mpiSeconds] = [decimal(row.text("MPI%")) / 100, this.mpiSeconds.get(this.rankOf(row)) ?? Number.NaN];
    const errorByShare = 5e-5 * mpiSeconds + 5e-4 * share;
    return errorByShare < (count * 5e-4) / milliseconds ? share * mpiSeconds : count * mean;
  }

  private addBytes(row: SectionRow): void {
    const site = this.siteOf(row);
    const sum = Math.round(row.number("Sum"));
    if (row.text("Rank") === "*") {
      site.totalBytes = sum;
      return;
    }
    const rank = this.rankOf(row);
    this.draft.calls.add({ rank, function: site.function, ...site.bytes(sum) });
    this.sizes.addSite(row, site, rank);
  }

  /** In the concise report, Mean is over the totals of the ranks that made the call. */
  private addConciseTime(row: SectionRow): void {
    this.siteOf(row).seconds = (row.number("Tasks") * row.number("Mean")) / milliseconds;
    this.hasEverySite = true;
  }

  private addConciseBytes(row: SectionRow): void {
    this.siteOf(row).totalBytes = row.number("Tasks") * row.number("Mean");
  }

  private rankOf(row: SectionRow): number {
    const rank = row.number("Rank");
    if (!this.mpiSeconds.has(rank)) throw row.fault("is of a rank that the report does not list");
    return rank;
  }

  private addPathTotals(): void {
    for (const site of this.sites.all) {
      const { count, seconds, listedSeconds, totalBytes } = site;
      const values = { count, seconds: known(seconds) ?? listedSeconds, ...site.bytes(Math.round(totalBytes)) };
      this.draft.addToPath(this.sites.pathOf(site), values);
    }
  }

  /** For reports that are concise, or lack the rows of some or all ranks. A sum with an unknown part is unknown. */
  private keepOnlySums(): void {
    const { draft } = this;
    draft.calls.length = draft.pathRanks.length = 0;
    const someUnseen = !this.hasEverySite && !this.sites.located && this.listed >= mostListed;
    const unseen = someUnseen ? Number.NaN : 0;
    if (someUnseen) {
      draft.noteInexact("This mpiP report has only its twenty costliest call sites; times are of those alone.");
    }
    const sums = new Map<number, { count: number; seconds: number; bytes: number; site: Site }>();
    for (const site of this.sites.all) {
      const sum = sums.get(site.function) ?? { count: unseen, seconds: 0, bytes: unseen, site };
      sum.count += site.count;
      sum.seconds += known(site.seconds) ?? site.listedSeconds;
      sum.bytes += site.totalBytes;
      sums.set(site.function, sum);
    }
    for (const { count, seconds, bytes, site } of sums.values()) {
      draft.calls.add({ rank: -1, function: site.function, count, seconds, ...site.bytes(Math.round(bytes)) });
    }
    draft.noteInexact("This mpiP report does not have every rank's calls, so only their sums are known.");
  }
}

export async function readMpip(input: Input, text: Text): Promise<Profile> {
  const reader = new MpipReader(input);
  await visitReport(input, text, reader);
  return reader.finish();
}
