/** Files and folders that users may take for a profile that rankscope reads: what each is, and what to do instead. */
import { dirname, join } from "node:path";
import { constants, gunzipSync } from "node:zlib";
import { RankscopeError } from "../model/error.ts";

export type Foreign = readonly [marker: RegExp, what: string, cure: string | ((path: string) => string)];

const whatIsRead =
  "rankscope reads its own runs, packed runs and exported JSON, a Darshan log with APMPI, a TAU folder or tauprofile.xml, an mpiP report, an IPM XML log.";
const openWith = (viewer: string): string => `Open it with ${viewer}. ${whatIsRead}`;
const nameTheRun = "Name the run folder that holds it.";
const otf2 = ["an OTF2 trace, which rankscope writes but does not read", openWith("Vampir or otf2-print")] as const;
const nameOne = (path: string): string => `Name one of them, such as ${path}`;

/** Markers are matched against the start of the file, a character to a byte. */
const binaryFiles: readonly Foreign[] = [
  [/^$/, "empty", "The job may have ended before it wrote its profile."],
  [/^(\xff\xfe|\xfe\xff)/, "UTF-16 text", "Save it as UTF-8."],
  [/^RANKSCOP/, "one host's file of a run", nameTheRun],
  [/^\x7fELF/, "a program, a library or a core file", "To profile a program: rankscope run -- mpirun -n 4 ./app"],
  [/^.{2}OTF2\0/s, ...otf2],
  [/^PERFILE2/, "a recording of Linux perf", openWith("perf report")],
  [/^gmon\W/, "a profile of gprof", openWith("gprof")],
  [/^HPC(RUN-|TOOLKIT)/, "a file of HPCToolkit", openWith("hpcviewer")],
  [/^PAR1/, "a Parquet table", "Name the run itself, or export it --to json."],
  [/^SQLite format 3/, "an SQLite database", whatIsRead],
  [/^(?=.{257}ustar)(anchor\.xml|\d+\.(data|index))\0/s, "a Cube profile of Score-P", openWith("Cube")],
  [/^.{257}ustar/s, "a tar archive, and is not a packed run", "Unpack it first, with tar xf."],
  [/^(BZh\d|\xfd7zXZ|\(\xb5\/\xfd|PK[^ -~]{2})/, "compressed, and is not a packed run", "Unpack it first."],
];

/** These markers are matched against the start of what a gzip file holds. */
const gzipFiles: readonly Foreign[] = [
  [
    /^\0P\0P\0K/,
    "a packed profile of TAU (.ppk)",
    "Turn it into profile.N.0.0 files with `paraprof --dump FILE.ppk` in an empty folder, and name that folder.",
  ],
  [/^[12]\.\d\d\0/, "a log of Darshan 2, which holds no MPI metrics", "Record with Darshan 3.3 or later and APMPI."],
  [/^.{257}ustar/s, "compressed, and is not a packed run", "Unpack it first, with tar xzf."],
  [/^/, "compressed, and is not a packed run", "Unpack it first, with gunzip."],
];

/** These count only when the file holds nothing readable. */
const textFiles: readonly Foreign[] = [
  [
    /\d templated_functions/,
    "one thread of a TAU profile",
    (path) => `Name the folder that holds it: ${dirname(path)}`,
  ],
  [/^(NODE \d+;CONTEXT \d|FUNCTION SUMMARY \()/m, "the text that TAU's pprof prints", "Name the folder of profiles."],
  [/^##IPMv/m, "IPM's banner, which has no metrics by rank", "Name the run's XML log, USER.TIME.ipm.xml."],
  [/^# darshan log version/m, "the text that darshan-parser prints", "Name the .darshan log itself."],
  [
    /^Summary counts and timings/m,
    "in the classic MPI_PROFILING_STATS format, which rankscope writes but does not read",
    whatIsRead,
  ],
  [/^\{\s*"format": ?\d+,\s*"(command|modules)"/, "one file of a run", nameTheRun],
  [/^<!doctype html/i, "a web page", "Open it in a browser, or name the run that it was made from."],
  [/^__rec=/m, "a profile of Caliper", openWith("cali-query")],
  [/^#Paraver /, "a Paraver trace", openWith("Paraver")],
  [/"traceEvents"\s*:/, "a trace in Chrome's JSON format", openWith("Perfetto")],
];

/** These markers are matched against the names in a folder. */
const folders: readonly Foreign[] = [
  [/\.rankscope$/, "runs", nameOne],
  [/\.(mpiP|darshan|ipm\.xml|ppk)$/, "profiles that must be opened one at a time", nameOne],
  [/\.cubex$/, "a Cube profile of Score-P", openWith("Cube")],
  [/\.otf2$/, ...otf2],
  [/\.hpcrun$|^meta\.db$/, "measurements of HPCToolkit", openWith("hpcviewer")],
  [/^tautrace\./, "a trace of TAU", "Record a profile, with TAU_PROFILE=1."],
];

export const foreignText = (text: string): Foreign | undefined => textFiles.find(([marker]) => marker.test(text));

export function foreignBinary(head: Buffer): Foreign | undefined {
  const isGzip = head[0] === 0x1f && head[1] === 0x8b;
  const start = (isGzip ? unzippedStart(head) : head).toString("latin1");
  return (isGzip ? gzipFiles : binaryFiles).find(([marker]) => marker.test(start));
}

function unzippedStart(head: Buffer): Buffer {
  try {
    return gunzipSync(head, { finishFlush: constants.Z_SYNC_FLUSH });
  } catch {
    return Buffer.alloc(0);
  }
}

const cureFor = (path: string, cure: Foreign[2]): string => (typeof cure === "string" ? cure : cure(path));

/** The file is something else than a profile that rankscope reads, as opposed to a damaged one. */
export class NotAProfile extends RankscopeError {}

export function refusal(path: string, foreign: Foreign | undefined): RankscopeError {
  const [, what, cure] = foreign ?? [null, "not a run, nor a profile in a format that rankscope knows", whatIsRead];
  return new NotAProfile(`${path} is ${what}.`, cureFor(path, cure));
}

export function folderRefusal(path: string, names: readonly string[]): RankscopeError {
  for (const [marker, what, cure] of folders) {
    const name = names.find((name) => marker.test(name));
    if (name) return new RankscopeError(`The folder ${path} holds ${what}.`, cureFor(join(path, name), cure));
  }
  return new RankscopeError(`The folder ${path} holds neither a run nor TAU's profiles.`, whatIsRead);
}
