/** The log around the modules: a plain header, then regions that are each a run of zlib streams. Offsets are bytes. */

export const logMagic = 6567223n;
export const compressions = ["zlib", "bzip2", "none"] as const;
export const commonHeader = { magic: 8, compression: 16 } as const;

export interface LogLayout {
  readonly bytes: number;
  /** Offset and length of the name region. Those of each module's slot follow. */
  readonly names: number;
  readonly slots: number;
  readonly moduleVersions: number;
  /** A bit for each slot whose module ran out of memory. */
  readonly incomplete: { readonly at: number; readonly bits: 32 | 64 };
  /** `null` in versions from before the module. */
  readonly apmpiSlot: number | null;
  /** The 64-bit values that open the job region. */
  readonly job: readonly JobValue[];
}

export type JobValue = "uid" | "start" | "startNanoseconds" | "end" | "endNanoseconds" | "ranks" | "jobId";

const early: LogLayout = {
  bytes: 360,
  names: 24,
  slots: 16,
  moduleVersions: 296,
  incomplete: { at: 20, bits: 32 },
  apmpiSlot: null,
  job: ["uid", "start", "end", "ranks", "jobId"],
};

export const writtenVersion = "3.41";
export const writtenLayout = {
  bytes: 1328,
  names: 32,
  slots: 64,
  moduleVersions: 1072,
  incomplete: { at: 24, bits: 64 },
  apmpiSlot: 14,
  job: ["uid", "start", "startNanoseconds", "end", "endNanoseconds", "ranks", "jobId"],
} as const satisfies LogLayout;

export const layouts: ReadonlyMap<string, LogLayout> = new Map<string, LogLayout>([
  ["3.00", early],
  ["3.10", early],
  ["3.20", { ...early, apmpiSlot: 13 }],
  ["3.21", { ...early, apmpiSlot: 13 }],
  [writtenVersion, writtenLayout],
]);

export function slotOffset(layout: LogLayout, slot: number): number {
  return layout.names + 16 * (slot + 1);
}

/** The job region holds its values, then `key=value` lines in a field of fixed size, then the command and mounts. */
export const jobRegion = { mostBytes: 4096, metadataBytes: 1024 } as const;
