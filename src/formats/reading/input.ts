/** What every importer is given, and the limits on what it takes. */
import { createReadStream } from "node:fs";
import { RankscopeError } from "../../model/error.ts";
import { checkpoint, type Watch } from "../../model/progress.ts";
import { maskLine } from "../../model/secrets.ts";

const mebibyte = 2 ** 20;

export const inputLimits = {
  ranks: 2 ** 20,
  /** Distinct functions, call paths, regions, counters or timers. */
  names: 2 ** 20,
  fileBytes: 16 * 2 ** 30,
  /** What must be held at once: a line, a JSON row, a rank's XML element or TAU file. */
  pieceBytes: 64 * mebibyte,
  /** Other output before a text format begins. */
  preambleBytes: 64 * mebibyte,
  regionDepth: 256,
} as const;

export interface Input {
  readonly path: string;
  readonly watch: Watch;
}

export type Text = AsyncIterable<string>;

export function cutShort({ path }: Pick<Input, "path">, evidence: string): RankscopeError {
  return new RankscopeError(
    `${path} is cut short: ${evidence}.`,
    "The job may have ended while writing it, or a copy of it is incomplete.",
  );
}

export function damaged({ path }: Pick<Input, "path">, evidence: string): RankscopeError {
  return new RankscopeError(`${path} is damaged: ${evidence}.`);
}

export function tooLarge({ path }: Pick<Input, "path">, what: string, limit: number, unit = ""): RankscopeError {
  const most = unit ? `${limit.toLocaleString("en-US")} ${unit}` : `${(limit / mebibyte).toLocaleString("en-US")} MiB`;
  return new RankscopeError(`${path} is too large to read: ${what} is past the limit of ${most}.`);
}

/** A short stretch of the input, for a message. */
export function excerpt(text: string): string {
  const masked = maskLine(text.slice(0, 4096));
  return `"${masked.length > 60 ? `${masked.slice(0, 60)}...` : masked}"`;
}

/** A finite number written in decimal, or NaN. `Number` alone would also take "", "0x10" and "Infinity". */
export function decimal(text: string | undefined): number {
  const value = text !== undefined && /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(text) ? Number(text) : Number.NaN;
  return Number.isFinite(value) ? value : Number.NaN;
}

/** With one plain space for each run of spaces of any kind, as names are compared. */
export function squeezed(name: string): string {
  return name.replace(/\s+/g, " ").trim();
}

/** For text whose lines end in a carriage return alone. */
export function withLineFeeds(text: string): string {
  return text.includes("\n") ? text : text.replaceAll("\r", "\n");
}

/** A file as UTF-8, a stretch at a time. */
export async function* textOf({ path, watch }: Input, bytes: number): AsyncGenerator<string> {
  const stream = createReadStream(path, { encoding: "utf8", highWaterMark: mebibyte });
  for await (const chunk of stream) {
    yield withLineFeeds(chunk);
    await checkpoint(watch, "Reading", stream.bytesRead, bytes);
  }
}

/** The text between one `separator` and the next, in batches. The last piece is what follows the last separator. */
export async function* piecesOf(input: Input, text: Text, separator: string): AsyncIterable<readonly string[]> {
  // Only the end of the open piece is searched again, for a separator that two chunks share.
  let [begun, end] = ["", ""];
  for await (const chunk of text) {
    const pieces = (end + chunk).split(separator);
    const open = pieces.pop() ?? "";
    if (pieces.length > 0) {
      pieces[0] = begun + pieces[0];
      begun = "";
      yield pieces;
    }
    end = open.slice(-separator.length);
    begun += open.slice(0, -separator.length);
    if (begun.length > inputLimits.pieceBytes) throw tooLarge(input, "one line or element", inputLimits.pieceBytes);
  }
  yield [begun + end];
}
