import { promisify } from "node:util";
import { deflate } from "node:zlib";
import { checkpoint, type Watch } from "../../model/progress.ts";
import { type Coding, type CodingName, type Column, codings, mostWhole } from "./codings.ts";
import { framesField, type Store, type Stored, type StoredColumn, storedNaN } from "./stored.ts";

/** A column of numbers is rounded if its exact values would take more bytes than this. */
const mostExactBytes = 128 * 1024;
/** It stays exact, however, unless rounding makes it at least this many times smaller. */
const worthRounding = 1.5;
const sampleRows = 16 * 1024;
/** Higher levels take several times as long on columns and save a few percent. */
const level = 4;
const timeColumns = new Set(["start", "end", "sent", "received"]);

const deflated = (bytes: Uint8Array): Promise<Buffer> => promisify(deflate)(bytes, { level });

function allWhole(column: Float64Array): boolean {
  for (let row = 0; row < column.length; row++) {
    if (!(Number.isInteger(column[row]) && column[row] >= 0 && column[row] <= mostWhole)) return false;
  }
  return true;
}

/** An estimate, from the start, the middle and the end of the column. */
async function deflatedBytes(coding: Coding<Float64Array>, column: Float64Array): Promise<number> {
  const starts = [0, 0.5, 1].map((share) => Math.floor(share * (column.length - sampleRows)));
  const samples = await Promise.all(
    starts.map((start) => deflated(coding.encode(column.subarray(start, start + sampleRows)))),
  );
  return (Buffer.concat(samples).length * column.length) / (samples.length * sampleRows);
}

async function codingFor(name: string, column: Column): Promise<CodingName> {
  if (column instanceof Uint8Array) return "flags";
  if (column instanceof Int32Array) return "indices";
  if (timeColumns.has(name)) return "times";
  const lossless = allWhole(column) ? "wholes" : "exact";
  if (column.byteLength <= mostExactBytes) return lossless;
  const bytes = await deflatedBytes(codings[lossless], column);
  if (bytes <= mostExactBytes) return lossless;
  return bytes > worthRounding * (await deflatedBytes(codings.rounded, column)) ? "rounded" : lossless;
}

type Holder = Readonly<Record<string, unknown>>;

/** Finds each column and the table that holds it. It does not look into lists, which may be long and hold no tables. */
function columnsIn(value: unknown): [name: string, table: Holder][] {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return [];
  return Object.entries(value).flatMap(([name, part]) =>
    ArrayBuffer.isView(part) ? [[name, value as Holder]] : columnsIn(part),
  );
}

/**
 * The columns of a table whose time is a part of the column `name`.
 *
 * The page finds computing as wall time less MPI time, and moving data as MPI time less waiting. Rounding both terms
 * would ruin such a difference: 100.31 s less 100 s could come out as 0.5 s. So a long column is stored as what remains
 * beside its parts, here 0.31 s, and each remainder is rounded on its own.
 */
function partsOf(name: string, table: Holder): string[] {
  const ofMpi = ["waitSeconds", "fileSeconds"];
  const parts = {
    wallSeconds: ["pausedSeconds", "mpiSeconds"],
    mpiSeconds: ofMpi,
    seconds: table.mpiSeconds ? ["mpiSeconds"] : ofMpi,
  }[name];
  return parts?.filter((part) => table[part] instanceof Float64Array) ?? [];
}

/** Collects the blocks of one page. */
export class BlockWriter implements Store {
  rounded = false;
  /** Each is deflated on another thread while the next is encoded. */
  readonly blocks: Promise<Buffer>[] = [];
  private readonly watch: Watch;

  constructor(watch: Watch = {}) {
    this.watch = watch;
  }

  /** Takes JSON data that may also hold NaN and typed arrays. */
  async store<T>(value: T): Promise<Stored<T>> {
    const placeholders = new Map<unknown, StoredColumn>();
    for (const [name, table] of columnsIn(value)) placeholders.set(table[name], await this.storeColumn(name, table));
    const frames = new Map<unknown, number>();
    const indexOf = (frame: unknown): unknown => frames.get(frame) ?? frames.set(frame, frames.size).get(frame);
    const json = JSON.stringify(value, (name, part) =>
      name === framesField ? part.map(indexOf) : Number.isNaN(part) ? storedNaN : (placeholders.get(part) ?? part),
    );
    return { block: this.add(Buffer.from(`${JSON.stringify([...frames.keys()])}\n${json}`)) };
  }

  private async storeColumn(name: string, table: Holder): Promise<StoredColumn> {
    await checkpoint(this.watch, "Writing the page", 0, 0);
    let column = table[name] as Column;
    const plus = column.byteLength > mostExactBytes ? partsOf(name, table) : [];
    for (const part of plus.map((part) => table[part] as Float64Array))
      column = column.map((value, row) => value - (part[row] || 0));
    const $coding = await codingFor(name, column);
    this.rounded ||= $coding === "rounded";
    return {
      $coding,
      block: this.add((codings[$coding] as Coding<Column>).encode(column)),
      length: column.length,
      plus,
    };
  }

  private add(bytes: Uint8Array): number {
    return this.blocks.push(deflated(bytes)) - 1;
  }
}
