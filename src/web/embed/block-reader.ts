import { type Column, codings } from "./codings.ts";
import type { Stored, StoredColumn } from "./stored.ts";
import { framesField } from "./stored.ts";

/** Gives a block's deflated bytes. */
export type BlockSource = (block: number) => Promise<Uint8Array<ArrayBuffer>>;

async function inflate(source: BlockSource, block: number): Promise<Uint8Array> {
  const stream = new Blob([await source(block)]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** Puts a column into its table, where the columns that are still being read are promises. */
async function readColumn(
  source: BlockSource,
  table: Record<string, unknown>,
  name: string,
  stored: StoredColumn,
): Promise<Column> {
  const column = codings[stored.$coding].decode(await inflate(source, stored.block), stored.length);
  for (const part of await Promise.all(stored.plus.map((part) => table[part] as Column | Promise<Column>))) {
    for (let row = 0; row < column.length; row++) column[row] += part[row] || 0;
  }
  table[name] = column;
  return column;
}

export async function readStored<T>(source: BlockSource, { block }: Stored<T>): Promise<T> {
  const columns: Promise<Column>[] = [];
  const [framesJson, json] = new TextDecoder().decode(await inflate(source, block)).split("\n");
  const frames = JSON.parse(framesJson);
  const value = JSON.parse(json, function (this: Record<string, unknown>, name, part) {
    if (name === framesField) return part.map((index: number) => frames[index]);
    if (!part?.$coding) return part?.$nan ? Number.NaN : part;
    columns.push(readColumn(source, this, name, part));
    return columns.at(-1);
  });
  await Promise.all(columns);
  return value;
}
