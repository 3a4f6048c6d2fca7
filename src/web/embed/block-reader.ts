import { type Column, codings } from "./codings.ts";
import type { Stored, StoredColumn } from "./stored.ts";

/** Gives a block's deflated bytes. */
export type BlockSource = (block: number) => Promise<Uint8Array<ArrayBuffer>>;

async function inflate(source: BlockSource, block: number): Promise<Uint8Array> {
  const stream = new Blob([await source(block)]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

async function readColumn(source: BlockSource, { $coding, block, length }: StoredColumn): Promise<Column> {
  return codings[$coding].decode(await inflate(source, block), length);
}

export async function readStored<T>(source: BlockSource, { block }: Stored<T>): Promise<T> {
  const columns: Promise<unknown>[] = [];
  const json = new TextDecoder().decode(await inflate(source, block));
  const value = JSON.parse(json, function (this: Record<string, unknown>, name, part) {
    if (part?.$coding) columns.push(readColumn(source, part).then((column) => Object.assign(this, { [name]: column })));
    return part?.$nan ? Number.NaN : part;
  });
  await Promise.all(columns);
  return value;
}
