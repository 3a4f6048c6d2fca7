/** Lists the records in a process's chunks. Nothing here trusts the bytes. */
import { marked } from "../../model/lists.ts";
import { recordTypes } from "../layout/c-header.ts";
import { chunk, hostFile } from "../layout/host.ts";
import { wordBytes } from "../layout/struct.ts";
import { wordsOf } from "./fields.ts";

export const chunkWords = (chunk.bytes / wordBytes) | 0;
const chunkAt = wordsOf(chunk);

/** By kind. No record has kind 0. */
const leastWords = new Int32Array(256).fill(1).fill(2 ** 30, 0, 1);
for (const type of recordTypes) leastWords[type.kind] = type.bytes / wordBytes;

/** By kind. These are filled for each process and then copied, since growing new lists takes longer. */
const found: number[][] = Array.from({ length: hostFile.recordKinds }, () => []);
const foundCounts = new Int32Array(hostFile.recordKinds);

/** A set of kinds for `listRecords`. */
export function kindSet(kinds: readonly number[]): Uint8Array {
  return marked(256, kinds);
}

/** Puts the refs of each `wanted` kind into `byKind`, and says whether all chunks were whole. */
export function listRecords(
  ints: Int32Array,
  chunks: readonly number[],
  wanted: Uint8Array,
  byKind: number[][],
): boolean {
  let whole = true;
  for (const ref of chunks) {
    const used = ref + (ints[2 * ref + chunkAt.used] >>> 3);
    const end = Math.min(used, ref + (ints[2 * ref + chunkAt.bytes] >>> 3), ints.length >>> 1) | 0;
    if (walk(ints, ref + chunkWords, end, wanted) < used) whole = false;
  }
  for (let kind = 0; kind < found.length; kind++) {
    if (foundCounts[kind] > 0) byKind[kind] = found[kind].slice(0, foundCounts[kind]);
    foundCounts[kind] = 0;
  }
  return whole;
}

/** Gives the ref at which the whole records end. */
function walk(ints: Int32Array, start: number, end: number, wanted: Uint8Array): number {
  const least = leastWords;
  const lists = found;
  const counts = foundCounts;
  let ref = start;
  while (ref < end) {
    const head = ints[ref << 1];
    const kind = head & 255;
    const length = head >>> 8;
    if (length < least[kind] || ref + length > end) break;
    if (wanted[kind] !== 0) lists[kind][counts[kind]++] = ref;
    ref += length;
  }
  return ref;
}
