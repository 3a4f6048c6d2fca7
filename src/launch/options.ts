/** What the probe is to record. This one table gives the flags of `run` and `env`, their help and the variables. */
import { RankscopeError } from "../model/error.ts";
import { functionGroups } from "../mpi/functions.ts";
import { samplingLimits } from "../record/layout/samples.ts";
import { probeVariables } from "../record/layout/settings.ts";
import { parseByteSize, parseCount } from "./quantities.ts";

export interface RecordingOptions {
  /** Record every call with its time. */
  readonly trace?: boolean;
  /** The most bytes of trace for each rank, as a number or as `"64M"`. Implies `trace`. */
  readonly traceLimit?: number | string;
  /** Measure waiting by probing before receives and synchronising before collectives. */
  readonly probeWaits?: boolean;
  /** `false` leaves out the samples that show where the program computes. */
  readonly sampling?: boolean;
  /** Samples of a thread in each second of its CPU time; 100 by default. */
  readonly samplingRate?: number | string;
  /** `false` keeps the annotations of Kokkos and NVTX from becoming regions. */
  readonly annotations?: boolean;
  /** Record nothing until the program calls `MPI_Pcontrol(1)`. */
  readonly paused?: boolean;
  /** Functions, or groups of them, to leave untimed. */
  readonly exclude?: readonly string[];
  /** MPI_T performance variables to record as counters. */
  readonly pvars?: readonly string[];
  /** The most call paths, counters and communicators that are kept apart before further ones are merged. */
  readonly limit?: number | string;
  /** Whether counters live in host memory and are copied out. With `auto`, on network file systems. */
  readonly stage?: "auto" | "always" | "never";
}

type Key = keyof RecordingOptions;

export interface Setting<Value = never> {
  readonly flags: string;
  readonly help: string;
  /** Takes names joined by commas, and may be given again. */
  readonly isList?: boolean;
  /** The value of its variable. Empty leaves the variable unset. */
  readonly encode: (value: Value) => string;
}

const groupNames = Object.keys(functionGroups);
const onOrOff = (on: boolean): string => (on ? "1" : "");

export const recordingSettings: { readonly [K in Key]-?: Setting<NonNullable<RecordingOptions[K]>> } = {
  trace: { flags: "--trace", help: "record every call, for a timeline and the critical path", encode: onOrOff },
  traceLimit: {
    flags: "--trace-limit <size>",
    help: "the largest size of each rank's trace, such as 64M; implies --trace",
    encode: (size) => String(parseByteSize(size, "--trace-limit")),
  },
  probeWaits: {
    flags: "--probe-waits",
    help: "measure waiting rather than estimate it; adds a barrier before collectives",
    encode: onOrOff,
  },
  sampling: {
    flags: "--no-sampling",
    help: "record MPI calls only, and not where the program computes",
    encode: (on) => (on ? "" : "0"),
  },
  samplingRate: {
    flags: "--sampling-rate <hertz>",
    help: `how often to sample each thread, per second of CPU time (default: ${samplingLimits.defaultRate})`,
    encode: encodeRate,
  },
  annotations: {
    flags: "--no-annotations",
    help: "do not turn the annotations of Kokkos and NVTX into regions",
    encode: (on) => (on ? "" : "0"),
  },
  paused: { flags: "--paused", help: "record nothing until MPI_Pcontrol(1)", encode: onOrOff },
  exclude: {
    flags: "--exclude <names>",
    help: `do not record these MPI functions (such as MPI_Iprobe) or groups (${groupNames.join(", ")})`,
    isList: true,
    encode: (names) => names.join(","),
  },
  pvars: {
    flags: "--pvars <names>",
    help: "MPI_T performance variables to record; `rankscope doctor` lists them",
    isList: true,
    encode: (names) => names.join(","),
  },
  limit: {
    flags: "--limit <count>",
    help: "how many call paths, call statistics and communicators to record separately; further ones are merged",
    encode: (count) => String(parseCount(count, "--limit")),
  },
  stage: {
    flags: "--stage <when>",
    help: "keep measurements in memory and save them at intervals: auto (on network file systems), always or never",
    encode: encodeStage,
  },
};

function encodeRate(hertz: number | string): string {
  const rate = parseCount(hertz, "--sampling-rate");
  if (rate <= samplingLimits.mostRate) return String(rate);
  throw new RankscopeError(`--sampling-rate cannot be ${hertz}.`, `Give at most ${samplingLimits.mostRate}.`);
}

function encodeStage(when: string): string {
  if (when === "always" || when === "never") return when;
  if (when === "auto") return "";
  throw new RankscopeError(`--stage cannot be "${when}".`, "Give auto, always or never.");
}

/** Lists, as `NAME=VALUE` joined by spaces, the variables that a site has set for the jobs that it records. */
export const siteSettingsVariable = "RANKSCOPE_SITE_SETTINGS";

/**
 * The probe's variables for these options. Where an option is not given, a variable already in `env` stands, unless it
 * is the site's choice and not the user's.
 */
export function recordingVariables(options: RecordingOptions, env: NodeJS.ProcessEnv): Record<string, string> {
  const wanted = { ...options, trace: options.trace ?? (options.traceLimit === undefined ? undefined : true) };
  const variables: Record<string, string> = {};
  const bySite = env[siteSettingsVariable]?.split(" ") ?? [];
  for (const [key, setting] of Object.entries(recordingSettings) as [Key, Setting<unknown>][]) {
    const name = probeVariables[key];
    const standing = bySite.includes(`${name}=${env[name]}`) ? "" : env[name];
    const value = wanted[key] === undefined ? standing : setting.encode(wanted[key]);
    if (value || env[name]) variables[name] = value ?? "";
  }
  return variables;
}

/** A misspelt name would silently exclude nothing. `functions` are those that the probes wrap. */
export function checkExcluded(names: readonly string[], functions: readonly string[]): void {
  const known = new Set([...groupNames, ...functions].map((name) => name.toLowerCase()));
  const unknown = names.find((name) => !known.has(name.toLowerCase()));
  if (unknown === undefined) return;
  const meant = functions.find((name) => name.toLowerCase() === `mpi_${unknown.toLowerCase()}`);
  throw new RankscopeError(
    `--exclude: "${unknown}" is not an MPI function that rankscope records with this MPI, nor a group of them.`,
    meant ? `Write ${meant}.` : `Name functions as in C, such as MPI_Iprobe. The groups are ${groupNames.join(", ")}.`,
  );
}
