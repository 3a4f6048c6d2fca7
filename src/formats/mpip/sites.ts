/** mpiP's call sites, with what the report says of each over all ranks. */
import type { Frame } from "../../model/profile.ts";
import { type Bytes, byteSplitter, meaningsOf } from "../reading/bytes.ts";
import { type Draft, detached, Numbering } from "../reading/draft.ts";
import type { SectionRow } from "./sections.ts";

/** mpiP counts one block of an all-to-all, and does not record how many there were. */
const byteMeanings = meaningsOf({ unusable: "Alltoall", received: "Reduce_scatter_block", sent: "Scatterv" });

export interface Site {
  readonly function: number;
  readonly bytes: (value: number) => Bytes;
  readonly frames: Frame[];
  /** Over all ranks; NaN until a section gives them. */
  count: number;
  seconds: number;
  totalBytes: number;
  /** From the top twenty, where it has more digits than count times mean. */
  listedSeconds: number;
  /** The calls that the rows of single ranks account for. */
  countOnRanks: number;
  path?: number;
}

const deepestStack = 256;

/** `FILE LINE FUNCTION` or, unresolved, `ADDRESS FUNCTION`. Files and functions may have spaces in them. */
function frameOf(cells: readonly string[]): Frame {
  const named = (words: readonly string[]): string | null => {
    const text = words.join(" ");
    return text === "" || text === "[unknown]" ? null : detached(text);
  };
  if (/^0x[\da-f]+$/.test(cells[0])) {
    const offset = Math.min(Number(cells[0]), 2 ** 53);
    return { symbol: named(cells.slice(1)), file: null, line: null, module: "unresolved", offset };
  }
  const lineAt = cells.findIndex((cell, index) => index > 0 && /^\d{1,9}$/.test(cell));
  const [file, symbol] =
    lineAt < 0 ? [cells.slice(0, 1), cells.slice(1)] : [cells.slice(0, lineAt), cells.slice(lineAt + 1)];
  return { symbol: named(symbol), file: named(file), line: Number(cells[lineAt]) || null, module: null, offset: null };
}

export class Sites {
  /** The report lists where its sites are. With a stack depth of 0 it does not, and a site is just a function. */
  located = false;
  private readonly sites: Numbering<Site>;
  private readonly draft: Draft;

  constructor(draft: Draft) {
    this.draft = draft;
    this.sites = new Numbering(draft.input);
  }

  get all(): readonly Site[] {
    return this.sites.items;
  }

  /** `call` lacks the `MPI_`. */
  find(id: string, call: string): Site {
    const make = (): Site => ({
      function: this.draft.functionId(`MPI_${call}`),
      bytes: byteSplitter(`MPI_${call}`, byteMeanings),
      frames: [],
      count: Number.NaN,
      seconds: Number.NaN,
      totalBytes: Number.NaN,
      listedSeconds: Number.NaN,
      countOnRanks: 0,
    });
    return this.sites.items[this.sites.idOf(id, make)];
  }

  /** A row of Callsites: id, level, file or address, line unless unresolved, function, and at level 0 the call. */
  addFrame(row: SectionRow): void {
    const { cells } = row;
    const level = row.number("Lev");
    if (cells.length < (level === 0 ? 4 : 3)) throw row.fault("is not a call site");
    const { frames } = this.find(cells[0], cells[cells.length - 1]);
    if (level === frames.length && level < deepestStack)
      frames.push(frameOf(cells.slice(2, level === 0 ? -1 : undefined)));
    this.located = true;
  }

  /** Sites that mpiP numbers apart on different ranks are one path if their frames agree. */
  pathOf(site: Site): number {
    site.path ??= this.draft.pathId(site.function, site.frames);
    return site.path;
  }
}
