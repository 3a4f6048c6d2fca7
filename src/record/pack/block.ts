/**
 * A packed run is a tar.gz, so `tar xzf` unpacks it. Each mebibyte of each file is a gzip member of its own, and says in
 * its header's extra field what it holds. So rankscope reads any part in place, and damage costs one block.
 */
import { promisify } from "node:util";
import { crc32, gzip } from "node:zlib";

export const packFormat = 1;
export const blockBytes = 2 ** 20;
const longestName = 1024;
/** A block's data, with the tar header before it and the padding after it. */
export const mostRawBytes = blockBytes + 8192;

/** A gzip header with an extra field, no time and no system. */
export const signature = Buffer.from([0x1f, 0x8b, 8, 4, 0, 0, 0, 0, 0, 255]);
const fieldId = "RS";
const at = {
  extraBytes: 10,
  id: 12,
  fieldBytes: 14,
  check: 16,
  format: 20,
  packedBytes: 24,
  index: 28,
  skip: 32,
  bytes: 36,
  name: 40,
};
export const longestLabel = at.name + longestName;

export interface Label {
  /** The file's path in the run. Empty for the block that ends the archive. */
  readonly name: string;
  /** Which of the file's blocks this is. */
  readonly index: number;
  /** Where the file's data starts in the unpacked block, and its length. */
  readonly skip: number;
  readonly bytes: number;
}

export interface FoundLabel extends Label {
  readonly format: number;
  readonly packedBytes: number;
}

export async function packBlock(label: Label, raw: Buffer): Promise<Buffer> {
  const body = (await promisify(gzip)(raw, { level: 4, chunkSize: blockBytes })).subarray(signature.length);
  const head = Buffer.concat([signature, Buffer.alloc(at.name - signature.length), Buffer.from(label.name)]);
  head.writeUInt16LE(head.length - at.id, at.extraBytes);
  head.write(fieldId, at.id);
  head.writeUInt16LE(head.length - at.check, at.fieldBytes);
  head.writeUInt32LE(packFormat, at.format);
  head.writeUInt32LE(head.length + body.length, at.packedBytes);
  for (const name of ["index", "skip", "bytes"] as const) head.writeUInt32LE(label[name], at[name]);
  head.writeUInt32LE(crc32(head.subarray(at.format)), at.check);
  return Buffer.concat([head, body]);
}

export function looksLikeBlock(head: Buffer): boolean {
  return (
    head.subarray(0, signature.length).equals(signature) && head.toString("latin1", at.id, at.fieldBytes) === fieldId
  );
}

/** `null` unless `head` starts with an intact label. */
export function readLabel(head: Buffer): FoundLabel | null {
  if (head.length < at.name || !looksLikeBlock(head)) return null;
  const end = at.id + head.readUInt16LE(at.extraBytes);
  if (end < at.name || crc32(head.subarray(at.format, end)) !== head.readUInt32LE(at.check)) return null;
  const [format, packedBytes, index, skip, bytes] = [at.format, at.packedBytes, at.index, at.skip, at.bytes].map(
    (offset) => head.readUInt32LE(offset),
  );
  const sound = packedBytes > end && packedBytes <= 2 * mostRawBytes && bytes <= blockBytes;
  return sound || format > packFormat
    ? { name: head.toString("utf8", at.name, end), format, packedBytes, index, skip, bytes }
    : null;
}
