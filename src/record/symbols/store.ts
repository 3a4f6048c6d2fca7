/** JOB/symbols.json: what has been resolved so far, so that the run reads the same where its binaries are gone. */
import type { Module } from "../decode/catalog.ts";
import type { Files } from "../storage/files.ts";
import { readJsonObject } from "../storage/run-record.ts";

export type Place = readonly [symbol: string | null, file: string | null, line: number | null];
/** By return address: the function, then those that it was inlined into. */
export type ModulePlaces = Map<number, readonly Place[]>;
/** By `moduleKey`. */
export type SymbolStore = Map<string, ModulePlaces>;

export const symbolsName = "symbols.json";
const symbolsFormat = 1;
const mostBytes = 2 ** 28;

export function moduleKey(module: Module): string {
  return `${module.buildId || `${module.fileBytes}-${module.modifiedAt}`} ${module.file}`;
}

function isPlace(value: unknown): value is Place {
  if (!Array.isArray(value)) return false;
  const [symbol, file, line] = value;
  return (
    [symbol, file].every((text) => text === null || typeof text === "string") &&
    (line === null || Number.isInteger(line))
  );
}

function isEntry(value: unknown): value is [number, Place[]] {
  return Array.isArray(value) && Array.isArray(value[1]) && value[1].length > 0 && value[1].every(isPlace);
}

/** What is damaged, or of another version, is left out and so resolved again. */
export function loadSymbols(files: Files): SymbolStore {
  const { format, modules } = readJsonObject(files, symbolsName, mostBytes);
  const entries = format === symbolsFormat ? Object.entries(Object(modules)) : [];
  return new Map(entries.map(([key, places]) => [key, new Map(Array.isArray(places) ? places.filter(isEntry) : [])]));
}

export function symbolsText(store: SymbolStore): string {
  const modules = Object.fromEntries([...store].map(([key, places]) => [key, [...places]]));
  return `${JSON.stringify({ format: symbolsFormat, modules })}\n`;
}

/** Keeps what another reader of a live run has stored meanwhile. */
export function saveSymbols(files: Files, store: SymbolStore): Promise<void> {
  const merged = loadSymbols(files);
  for (const [key, places] of store) merged.set(key, new Map([...(merged.get(key) ?? []), ...places]));
  return files.store(symbolsName, symbolsText(merged));
}
