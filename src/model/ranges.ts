import { RankscopeError } from "./error.ts";

/** Writes a set of whole numbers as ranges, such as `0-3,8`. Past `mostRanges` it says how many numbers are left. */
export function formatRanges(numbers: Iterable<number>, mostRanges = 8): string {
  const sorted = Int32Array.from(new Set(numbers)).sort();
  const parts: string[] = [];
  let at = 0;
  while (at < sorted.length && parts.length < mostRanges) {
    const first = sorted[at];
    while (sorted[at + 1] === sorted[at] + 1) at++;
    parts.push(sorted[at] === first ? `${first}` : `${first}-${sorted[at]}`);
    at++;
  }
  return parts.join(",") + (at < sorted.length ? ` and ${sorted.length - at} more` : "");
}

/** `rank 2` or `ranks 0-3,8`. */
export function nameRanks(ranks: readonly number[]): string {
  return `${ranks.length === 1 ? "rank" : "ranks"} ${formatRanges(ranks)}`;
}

/** Reads `0-3,8` as the ascending ranks that it names, out of a job of `size` ranks. */
export function parseRanks(text: string, size: number): number[] {
  const chosen = new Uint8Array(size);
  for (const part of text.split(",")) {
    const match = /^\s*(\d+)(?:-(\d+))?\s*$/.exec(part);
    const [first, last] = [Number(match?.[1]), Number(match?.[2] ?? match?.[1])];
    if (!(first <= last)) throw new RankscopeError(`"${text}" is not a list of ranks.`, "Write it like 0-3,8.");
    if (last >= size) throw new RankscopeError(`There is no rank ${last}: this run has ranks 0-${size - 1}.`);
    chosen.fill(1, first, last + 1);
  }
  return [...chosen.keys()].filter((rank) => chosen[rank]);
}
