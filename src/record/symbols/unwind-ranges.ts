/** The address ranges of functions, from the unwind tables in `.eh_frame`, which stripping leaves in a file. */

export interface Range {
  readonly address: number;
  readonly size: number;
}

/** The bytes of a pointer, by the low four bits of its DW_EH_PE encoding. */
const pointerBytes: Readonly<Record<number, number>> = { 0: 8, 3: 4, 4: 8, 11: 4, 12: 8 };
const pcRelative = 0x10;

/** How the entries that share the CIE at `start` encode addresses: the operand of `R` in its augmentation. */
function encodingOf(table: Buffer, start: number): number {
  let at = table.indexOf(0, start + 9) + 1;
  const augmentation = table.toString("latin1", start + 9, at - 1);
  // Four LEB128 numbers follow: two alignments, the return register and the length of the operands.
  for (let skipped = 0; skipped < 4 && at < table.length; at++) if (table[at] < 0x80) skipped++;
  for (const letter of augmentation) {
    if (letter === "R") return table[at];
    if (letter === "P") at += 1 + pointerBytes[table[at] & 15];
    if (letter === "L") at++;
  }
  return 0;
}

/** One range for each FDE, in the order of the table, which is loaded at `address`. It stops at damage. */
export function unwindRanges(table: Buffer, address: number): Range[] {
  const ranges: Range[] = [];
  const encodings = new Map<number, number>();
  for (let at = 0, length = 0; at + 8 <= table.length; at += 4 + length) {
    length = table.readUInt32LE(at);
    if (at + 4 + length > table.length) break;
    const backToCie = table.readUInt32LE(at + 4);
    if (backToCie === 0) encodings.set(at, encodingOf(table, at));
    const encoding = backToCie === 0 ? undefined : encodings.get(at + 4 - backToCie);
    const bytes = pointerBytes[(encoding ?? 15) & 15];
    if (!(4 + 2 * bytes <= length)) continue;
    const read = (from: number): number => (bytes === 4 ? table.readInt32LE(from) : Number(table.readBigInt64LE(from)));
    const base = (encoding ?? 0) & pcRelative ? address + at + 8 : 0;
    ranges.push({ address: base + read(at + 8), size: read(at + 8 + bytes) });
  }
  return ranges;
}
