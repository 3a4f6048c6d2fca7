/** RUN/run.json: what the launch knew, which no rank can. */
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { RankscopeError } from "../../model/error.ts";
import { maskWords } from "../../model/secrets.ts";
import { writeWhole } from "../../system/output.ts";
import { type Files, readText } from "./files.ts";

export const runRecordName = "run.json";
const runFormat = 1;
const mostBytes = 16 * 2 ** 20;

/** Times are seconds since 1970. */
export interface RunRecord {
  /** `null` where the job was started by a script that used `rankscope env`. */
  readonly command: readonly string[] | null;
  readonly startedAt: number | null;
  /** These three are `null` until the command has ended, and stay so if nobody saw it end. */
  readonly endedAt: number | null;
  readonly exitStatus: number | null;
  /** The signal that ended the command, such as `SIGKILL`. */
  readonly signal: string | null;
}

const blank: RunRecord = { command: null, startedAt: null, endedAt: null, exitStatus: null, signal: null };

export function newerFormat(what: string, found: number, known: number): RankscopeError {
  return new RankscopeError(
    `${what} has format version ${found}, but this rankscope reads only up to version ${known}.`,
    "Read it with the rankscope that recorded it, or a later one.",
  );
}

export function runRecordText(record: Partial<RunRecord>): string {
  return `${JSON.stringify({ format: runFormat, ...blank, ...record }, null, 2)}\n`;
}

/** Replaces the record atomically, so that a reader of a live run never sees half of it. */
export function writeRunRecord(folder: string, record: Partial<RunRecord>): Promise<void> {
  return writeWhole(join(folder, runRecordName), true, (temporary) => writeFile(temporary, runRecordText(record)));
}

export function hasRunRecord(files: Files): boolean {
  const found = readJsonObject(files, runRecordName, mostBytes);
  return ["format", ...Object.keys(blank)].every((key) => key in found);
}

/** `null` if there is no record. What is damaged in one is unknown: the counters do not depend on it. */
export function readRunRecord(files: Files): RunRecord | null {
  if (!files.list().some((entry) => entry.name === runRecordName)) return null;
  const found = readJsonObject(files, runRecordName, mostBytes);
  if (typeof found.format === "number" && found.format > runFormat) {
    throw newerFormat(join(files.path, runRecordName), found.format, runFormat);
  }
  const number = (value: unknown): number | null => (Number.isFinite(value) ? (value as number) : null);
  const { command, signal } = found;
  return {
    command: Array.isArray(command) && command.every((word) => typeof word === "string") ? maskWords(command) : null,
    startedAt: number(found.startedAt),
    endedAt: number(found.endedAt),
    exitStatus: Number.isInteger(found.exitStatus) ? number(found.exitStatus) : null,
    signal: typeof signal === "string" ? signal : null,
  };
}

/** An empty object if the file is missing, too large or damaged. */
export function readJsonObject(files: Files, name: string, limit: number): Record<string, unknown> {
  try {
    return Object(JSON.parse(readText(files, name, limit)));
  } catch {
    return {};
  }
}
