/**
 * Message sizes from an mpiP report.
 *
 * Each call site has its smallest and largest size on each rank. Where those lie in one size class at all sites of a
 * function, they give exact rows. For other functions the rows come from the histograms of the options -y and -p,
 * which are summed over ranks and hold only a share of all MPI time or of all bytes sent.
 */
import { groupBy, sumOf } from "../../model/lists.ts";
import type { sizeSchema } from "../../model/profile.ts";
import type { Row } from "../../model/table.ts";
import { firstFew } from "../../model/words.ts";
import { describeFunction } from "../../mpi/functions.ts";
import { classOf } from "../reading/bytes.ts";
import type { Draft } from "../reading/draft.ts";
import { decimal } from "../reading/input.ts";
import type { SectionRow } from "./sections.ts";
import type { Site } from "./sites.ts";

type SizeRow = Omit<Row<typeof sizeSchema>, "seconds"> & { readonly seconds?: number };

interface Bin {
  readonly function: number;
  /** What `share` is a share of. */
  readonly of: "time" | "bytes";
  readonly share: number;
  readonly minBytes: number;
  readonly maxBytes: number;
}

/** Sizes are printed with four digits, so 65,536 reads as 65,540 and would fall into the next class. */
const classOfPrinted = (bytes: number): number => classOf(bytes < 1e4 ? bytes : bytes * (1 - 5e-4));

export class Sizes {
  private readonly draft: Draft;
  private readonly ofSites: SizeRow[] = [];
  private readonly bins: Bin[] = [];

  constructor(draft: Draft) {
    this.draft = draft;
  }

  addSite(row: SectionRow, site: Site, rank: number): void {
    const [firstClass, lastClass] = [classOfPrinted(row.number("Min")), classOfPrinted(row.number("Max"))];
    this.ofSites.push({ rank, function: site.function, firstClass, lastClass, count: row.number("Count") });
  }

  /** A row is the call, a percentage, and two ranges as in `8 - 15`: of the communicator's size, and of the data's. */
  addBin(row: SectionRow, of: Bin["of"]): void {
    const [call, ...cells] = row.cells;
    const [percent, , , minBytes, maxBytes] = cells.filter((cell) => cell !== "-").map(decimal);
    if (!(percent >= 0 && minBytes >= 0 && maxBytes >= minBytes)) throw row.fault("is not a bin of a histogram");
    this.bins.push({ function: this.draft.functionId(`MPI_${call}`), of, share: percent / 100, minBytes, maxBytes });
  }

  /** Adds the rows, if there are some for every function that sent bytes. `byRank`: the sites' rows are all there. */
  finish(sites: readonly Site[], byRank: boolean): void {
    const { draft } = this;
    const nameOf = (called: number): string => draft.functionNames[called];
    const sending = sites.filter(
      (site) => site.totalBytes > 0 && describeFunction(nameOf(site.function)).kind !== "file",
    );
    const totals = { bytes: sumOf(sending, (site) => site.totalBytes), time: sumOf(sites, (site) => site.seconds) };
    const ofSites = groupBy(byRank ? this.ofSites : [], (row) => row.function);
    const bins = groupBy(this.bins, (bin) => bin.function);
    const isExact = (called: number): boolean =>
      ofSites.get(called)?.every((row) => row.firstClass === row.lastClass) ?? false;
    // mpiP counts one block of an all-to-all, which is not the size of the call.
    const functions = [...new Set(sending.map((site) => site.function))].filter((id) => nameOf(id) !== "MPI_Alltoall");
    const binned = functions.filter((called) => !isExact(called));
    if (binned.length > 0 && bins.size === 0) {
      draft.note("unread-sizes", "This mpiP report has no histogram of sizes. The options -y and -p in MPIP add them.");
      return;
    }
    for (const called of functions) {
      const rows = isExact(called) ? ofSites.get(called) : bins.get(called)?.map((bin) => rowOf(bin, totals));
      for (const row of rows ?? []) draft.sizes.add(row);
    }
    if (binned.length === 0) return;
    draft.noteInexact(
      `The sizes of ${firstFew(binned.map(nameOf))} come from mpiP's histograms, which have only the twenty largest bins. ` +
        "For collectives they give times but no counts, and the counts of other messages are estimated from their bytes.",
    );
  }
}

function rowOf(bin: Bin, totals: Readonly<Record<Bin["of"], number>>): SizeRow {
  const { minBytes, maxBytes } = bin;
  const amount = bin.share * totals[bin.of] || Number.NaN;
  const place = { rank: -1, function: bin.function, firstClass: classOf(minBytes), lastClass: classOf(maxBytes) };
  if (bin.of === "time") return { ...place, count: Number.NaN, seconds: amount };
  return { ...place, count: Math.ceil(amount / Math.max(1, (minBytes + maxBytes) / 2)) };
}
