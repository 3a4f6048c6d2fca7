/** An IPM XML log as a profile. */
import { sumOf } from "../../model/lists.ts";
import type { Profile } from "../../model/profile.ts";
import { nameRanks } from "../../model/ranges.ts";
import type { Schema, TableBuilder } from "../../model/table.ts";
import type { Span } from "../by-rank.ts";
import { broadcastNote, meaningOf } from "../reading/bytes.ts";
import { Draft } from "../reading/draft.ts";
import { cutShort, damaged, decimal, type Input, readPieces, type Text, tooLarge } from "../reading/input.ts";
import { attributeOf, decodeXml, type Tag, tagsOf } from "../reading/xml.ts";
import { byteMeanings, calleeFinder, type RegionCalls, Task } from "./task.ts";

/** A clustered log can stand for far more rows than it has bytes. */
const mostCopiedRows = 2 ** 23;

/** A task's metrics, and its rows in each of the tables that a `taskcopy` repeats. */
interface Original {
  readonly values: Task["values"];
  readonly rows: readonly Span[];
  readonly inRegions: readonly RegionCalls[];
}

const caveats: ReadonlyMap<string, string> = new Map([
  ["Irecv", "IPM counts the buffer size given to MPI_Irecv, which may be more than the bytes that arrived."],
  ["Bcast", broadcastNote],
]);

/** IPM escapes nothing, so the command line is taken out as it stands before the rest is scanned for tags. */
function splitCommand(xml: string): { command: string | undefined; rest: string } {
  const start = xml.indexOf("<cmdline");
  const end = start < 0 ? -1 : xml.indexOf("</cmdline>", start);
  if (end < 0) return { command: undefined, rest: xml };
  const element = xml.slice(start, end);
  const opening = /^<cmdline(?:\s{1,8}\w{1,64}="[^"]{0,4096}"){0,8}\s{0,8}>/.exec(element)?.[0];
  const command = element.slice(opening?.length ?? element.indexOf(">") + 1);
  return { command: decodeXml(command.trim()), rest: xml.slice(0, start) + xml.slice(end) };
}

class IpmReader {
  private readonly draft: Draft;
  private readonly calleeOf: ReturnType<typeof calleeFinder>;
  private readonly copied: readonly TableBuilder<Schema>[];
  private readonly originals = new Map<number, Original>();
  private readonly copies = new Map<number, number>();
  private command: string | undefined;
  private version = "";
  private startedAt = Number.POSITIVE_INFINITY;

  constructor(input: Input) {
    const draft = new Draft(input);
    this.draft = draft;
    this.calleeOf = calleeFinder(draft);
    this.copied = [draft.calls, draft.sizes, draft.regions] as unknown as TableBuilder<Schema>[];
  }

  /** `xml` runs up to the end of a task, or of the log. */
  take(xml: string): void {
    const { command, rest } = splitCommand(xml);
    const starts = this.copied.map((table) => table.length);
    let task: Task | undefined;
    for (const tag of tagsOf(rest)) {
      if (tag.name === "taskcopy") this.addCopy(tag);
      else if (tag.name !== "task") task?.take(tag);
      else if (task) throw damaged(this.draft.input, `the <task> of rank ${task.rank} is not closed`);
      else task = this.openTask(tag);
    }
    if (!task) return;
    const inRegions = task.finish();
    if (task.rank === 0 || !this.command) this.command = command;
    const rows = this.copied.map((table, index) => ({ start: starts[index], end: table.length }));
    this.originals.set(task.rank, { values: task.values, rows, inRegions });
  }

  finish(): Profile {
    const { draft } = this;
    this.repeatTasks();
    if (draft.regions.length > 0) this.addPaths();
    const status = draft.settleRanks("the log has no <task>");
    this.addNotes();
    const startedAt = Number.isFinite(this.startedAt) ? this.startedAt : null;
    return draft.finish({ tool: "IPM", command: this.command || null, startedAt, status });
  }

  private openTask(tag: Tag): Task {
    this.version = attributeOf(tag, "ipm_version") ?? "";
    this.startedAt = Math.min(this.startedAt, decimal(attributeOf(tag, "stamp_init")) || Number.POSITIVE_INFINITY);
    return new Task(this.draft, this.calleeOf, tag);
  }

  private addCopy(tag: Tag): void {
    const rank = decimal(attributeOf(tag, "mpi_rank"));
    this.draft.expectRanks(rank + 1);
    this.copies.set(rank, decimal(attributeOf(tag, "cluster_rank")));
  }

  private repeatTasks(): void {
    const { draft } = this;
    const pairs = [...this.copies].map(([rank, like]) => {
      const original = this.originals.get(like);
      if (!original) throw damaged(draft.input, `rank ${rank} is a copy of rank ${like}, which it does not hold`);
      return { rank, original };
    });
    const rowsOf = ({ rows, inRegions }: Original): number =>
      inRegions.length + sumOf(rows, ({ start, end }) => end - start);
    const rows = sumOf(pairs, ({ original }) => rowsOf(original));
    if (rows > mostCopiedRows) throw tooLarge(draft.input, "the data of its copied tasks", mostCopiedRows, "rows");
    for (const { rank, original } of pairs) {
      draft.setRank(rank, { ...original.values, host: -1 });
      for (const [index, table] of this.copied.entries()) repeatRows(table, original.rows[index], rank);
    }
    if (pairs.length === 0) return;
    // A copy's partners are not those of its original, and a part of the matrix would mislead.
    draft.peers.length = 0;
    const ranks = pairs.map(({ rank }) => rank);
    draft.noteInexact(
      `The metrics of ${nameRanks(ranks)} are estimates: IPM stored those of a similar rank instead.`,
      ranks,
    );
  }

  /** IPM knows no call sites, so a call path is a function in a region. */
  private addPaths(): void {
    const { draft } = this;
    for (let rank = 0; rank < draft.rankCount; rank++) {
      const inRegions = this.originals.get(this.copies.get(rank) ?? rank)?.inRegions ?? [];
      for (const { callee, region, count, seconds, bytes } of inRegions) {
        const path = draft.pathId(callee.id, [], region);
        // What is left of a region's time without its inner regions can fall below 0 by rounding.
        draft.addPathRank(path, rank, count, Math.max(0, seconds));
        draft.addToPath(path, callee.bytes(callee.sized && bytes >= 0 ? Math.round(bytes) : Number.NaN));
      }
    }
  }

  private addNotes(): void {
    const { draft } = this;
    if (!this.version.startsWith("0.")) {
      draft.noteInexact(
        "IPM rounds message sizes down to three significant bits, so bytes are approximate and up to 20% too low.",
      );
    }
    draft.noteInexact("IPM's wall time can include the start of MPI, which then counts as computing.");
    draft.noteCaveats(caveats);
    const unusable = draft.functionNames.filter((name) => meaningOf(name, byteMeanings) === "unusable");
    if (unusable.length > 0)
      draft.noteInexact(
        `IPM counts only one rank's part of the buffer in ${unusable.join(", ")}, so those bytes are unknown.`,
      );
  }
}

function repeatRows(table: TableBuilder<Schema>, { start, end }: Span, rank: number): void {
  for (let from = start; from < end; from++) {
    const row = table.append();
    for (const column of Object.values(table.columns)) column[row] = column[from];
    table.columns.rank[row] = rank;
  }
}

export async function readIpm(input: Input, text: Text): Promise<Profile> {
  const reader = new IpmReader(input);
  const marks = { separator: "</task>", end: /<\/ipm_job_profile>/ };
  const rest = await readPieces(input, text, marks, (task) => reader.take(task));
  if (rest !== null) throw cutShort(input, "it has no closing </ipm_job_profile>");
  return reader.finish();
}
