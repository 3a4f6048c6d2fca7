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

/** The start of a text from the input, in quotes and without secrets, for a message. */
export function excerpt(text: string): string {
  const masked = maskLine(text.slice(0, 4096));
  return `"${masked.length > 60 ? `${masked.slice(0, 60)}...` : masked}"`;
}

/** A finite number written in decimal, or NaN. `Number` alone would also take "", "0x10" and "Infinity". */
export function decimal(text: string | undefined): number {
  const value = text !== undefined && /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(text) ? Number(text) : Number.NaN;
  return Number.isFinite(value) ? value : Number.NaN;
}

/** Replaces each run of white space with one plain space, so that names can be compared. */
export function squeezed(name: string): string {
  return name.replace(/\s+/g, " ").trim();
}

/** Gives line feeds to a text whose lines end in a carriage return alone. */
export function withLineFeeds(text: string): string {
  return text.includes("\n") ? text : text.replaceAll("\r", "\n");
}

/** Reads a file as UTF-8, a mebibyte at a time. */
export async function* textOf({ path, watch }: Input, bytes: number): AsyncGenerator<string> {
  const stream = createReadStream(path, { encoding: "utf8", highWaterMark: mebibyte });
  for await (const chunk of stream) {
    yield withLineFeeds(chunk);
    await checkpoint(watch, "Reading", stream.bytesRead, bytes);
  }
}

/**
 * Passes `take` the text before each `separator`, such as a line or an XML element, and stops at the first `end`. Gives
 * `null` if it met that end, and otherwise what follows the last separator, which may have been cut short.
 */
export async function readPieces(
  input: Input,
  text: Text,
  { separator, end }: { separator: string; end?: RegExp },
  take: (piece: string) => void,
): Promise<string | null> {
  const takeLast = (piece: string): boolean => {
    const at = end ? piece.search(end) : -1;
    if (at >= 0) take(piece.slice(0, at));
    return at >= 0;
  };
  // Only the tail of the unfinished piece is searched again, for a separator that two chunks share.
  let [begun, tail] = ["", ""];
  for await (const chunk of text) {
    const pieces = (tail + chunk).split(separator);
    const unfinished = pieces.pop() ?? "";
    for (const piece of pieces) {
      if (takeLast(begun + piece)) return null;
      take(begun + piece);
      begun = "";
    }
    tail = unfinished.slice(-separator.length);
    begun += unfinished.slice(0, -separator.length);
    if (begun.length > inputLimits.pieceBytes) throw tooLarge(input, "one line or element", inputLimits.pieceBytes);
  }
  return takeLast(begun + tail) ? null : begun + tail;
}
