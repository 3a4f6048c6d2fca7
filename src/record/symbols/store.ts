/** JOB/symbols.json: what has been resolved so far, so that the run reads the same where its binaries are gone. */
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { writeWhole } from "../../system/output.ts";
import type { Module } from "../decode/stacks.ts";
import type { Files } from "../storage/files.ts";
import { readJsonObject } from "../storage/run-record.ts";

/** `start` is where the function begins, and is given only for one without a name. */
export type Place = readonly [symbol: string | null, file: string | null, line: number | null, start?: number];

/**
 * What a module's addresses were resolved with, from worst to best. They are resolved again when a better source is at
 * hand. `unknown` stands for a file that does not say, and `unreadable` for debug information that no tool could read.
 */
export const sources = ["unknown", "stripped", "symbols", "unreadable", "addr2line", "llvm-symbolizer"] as const;
export type Source = (typeof sources)[number];

export interface ModuleSymbols {
  readonly source: Source;
  /** By return address: the function, then those that it was inlined into. */
  readonly places: ReadonlyMap<number, readonly Place[]>;
}

/** By `moduleKey`. */
export type SymbolStore = Map<string, ModuleSymbols>;

export const symbolsName = "symbols.json";
const symbolsFormat = 1;
const mostBytes = 2 ** 28;

export function moduleKey(module: Module): string {
  return `${module.buildId || `${module.fileBytes}-${module.modifiedAt}`} ${module.file}`;
}

/** How much is known of an address: its line, its function's name, its function's start, or nothing. */
function knowledgeOf(inlined: readonly Place[]): number {
  const [symbol, , , start] = inlined[0];
  return inlined.some(([, file]) => file !== null) ? 3 : symbol !== null ? 2 : start !== undefined ? 1 : 0;
}

/** The places of all parts, with the source of the last. A later answer replaces an earlier one unless it tells less. */
export function mergeSymbols(parts: readonly (ModuleSymbols | undefined)[]): ModuleSymbols {
  const places = new Map<number, readonly Place[]>();
  for (const [address, inlined] of parts.flatMap((part) => [...(part?.places ?? [])])) {
    if (knowledgeOf(inlined) >= knowledgeOf(places.get(address) ?? inlined)) places.set(address, inlined);
  }
  return { source: parts.findLast(Boolean)?.source ?? "unknown", places };
}

function isPlace(value: unknown): value is Place {
  if (!Array.isArray(value)) return false;
  const [symbol, file, line, start = 0] = value;
  const hasTexts = [symbol, file].every((text) => text === null || typeof text === "string");
  return hasTexts && (line === null || Number.isInteger(line)) && Number.isInteger(start);
}

function isEntry(value: unknown): value is [number, Place[]] {
  return Array.isArray(value) && Array.isArray(value[1]) && value[1].length > 0 && value[1].every(isPlace);
}

/** What is damaged, or of another version, is left out and so resolved again. */
export function loadSymbols(files: Files): SymbolStore {
  const found = readJsonObject(files, symbolsName, mostBytes);
  const store: SymbolStore = new Map();
  for (const [key, entries] of found.format === symbolsFormat ? Object.entries(Object(found.modules)) : []) {
    const source = sources.find((name) => name === Object(found.sources)[key]) ?? "unknown";
    store.set(key, { source, places: new Map(Array.isArray(entries) ? entries.filter(isEntry) : []) });
  }
  return store;
}

export function symbolsText(store: SymbolStore): string {
  const byKey = (value: (symbols: ModuleSymbols) => unknown): object =>
    Object.fromEntries([...store].map(([key, symbols]) => [key, value(symbols)]));
  const [modules, sources] = [byKey(({ places }) => [...places]), byKey(({ source }) => source)];
  return `${JSON.stringify({ format: symbolsFormat, modules, sources })}\n`;
}

/** Keeps what another reader of a live run has stored meanwhile. */
export function saveSymbols(files: Files, store: SymbolStore): Promise<void> {
  const merged = loadSymbols(files);
  for (const [key, symbols] of store) merged.set(key, mergeSymbols([merged.get(key), symbols]));
  return writeWhole(join(files.path, symbolsName), true, (file) => writeFile(file, symbolsText(merged)));
}
