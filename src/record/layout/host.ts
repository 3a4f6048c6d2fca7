/**
 * The outline of a host file, RUN/jobs/JOB/HOST.host: a header, then chunks. Each chunk belongs to one process and holds
 * its records in the order in which they were made, so a `ref` that is set at creation points backwards. Records are
 * updated in place while the job runs, and belong to the file only once the chunk's `used` covers them.
 */
import { type LayoutPart, record, struct } from "./struct.ts";

export const hostFile = {
  /** "RANKSCOP" */
  magic: 0x504f43534b4e4152n,
  /** "RS-CHUNK" */
  chunkMagic: 0x4b4e5548432d5352n,
  version: 1,
  /** Chunks start at multiples of this, where a reader looks for them after damage. */
  alignment: 4096,
  recordKinds: 64,
  /** A process's next chunk is this fraction of those that it has, so that little of a file is unused. */
  chunkDivisor: 4,
  mostChunkBytes: 2 ** 20,
} as const;

export const header = struct("header", {
  magic: "u64",
  version: "u32",
  /** The first chunk starts here. */
  headerBytes: "u32",
  /** Bytes handed out to chunks so far. A chunk that was handed out may not have been written yet. */
  chunkBytes: "u64",
  /** Processes that have opened the file, and those of them that have returned from Init. */
  attached: "u32",
  initialised: "u32",
  onlineCpus: "u32",
  /** Not 0 when the counters live in host memory and this file is a copy. */
  staged: "u32",
  /** Staged only, in nanoseconds: when this copy was made (since 1970) and how long until the next. */
  copiedAt: "u64",
  copyInterval: "u64",
  /** Private to the ranks: when the next copy is due, and the outputs that the user has been warned about. */
  copyDue: "u64",
  warned: "u32",
  /** Private to the ranks: those that have answered the roll call. */
  answered: "u32",
  /** Private to the ranks: blocks handed out in the host's trace file, and whether one compares the host's clock. */
  traceBlocks: "u32",
  hasTimekeeper: "u32",
  host: ["char", 256],
  /** Size of each record kind as the writer knew it, without trailing arrays. */
  recordBytes: ["u16", hostFile.recordKinds],
  /** Processes that have entered Finalize, and those that have returned from it. */
  finalizing: "u32",
  finished: "u32",
  /** Staged only: 1 where a copier process is to make one more copy if the ranks do not all finish. */
  hasCopier: "u32",
  /** 1 in that copy. It was made after every process had gone, so it is as good as a file that was not staged. */
  finalCopy: "u32",
  /** Private to the ranks: the modes that they ask for, and how many of their answers the roll call has yet to get. */
  askedModes: "u32",
  unreported: "u32",
});

export const chunk = struct("chunk", {
  magic: "u64",
  /** The owner's `process` record, which is the first record of its first chunk. */
  process: "ref",
  bytes: "u32",
  /** Bytes that hold whole records, this structure included. */
  used: "u32",
  /** 0 for a process's first chunk. */
  ordinal: "u32",
});

export const processState = { starting: 0, running: 1, finalizing: 2, finished: 3, aborted: 4, exited: 5 } as const;

/** Bits of `process.flags`. */
export const processFlag = {
  threadMultiple: 1 << 0,
  /** Started by MPI_Comm_spawn. */
  spawned: 1 << 1,
  /** Receives had an MPI_Probe before them, and collectives a barrier. */
  probedReceives: 1 << 2,
  probedCollectives: 1 << 3,
  /** A mode that must communicate was asked for, but not every rank answered the roll call. */
  notAllPresent: 1 << 4,
  /** A table reached its limit: further detail was left out, but totals are exact. */
  pathOverflow: 1 << 5,
  counterOverflow: 1 << 6,
  peerOverflow: 1 << 7,
  communicatorOverflow: 1 << 8,
  /** Types beyond the limit are not followed, so leaked ones may be undercounted. */
  typeOverflow: 1 << 9,
  /** The file could not grow or memory ran out, so recording stopped. */
  outOfSpace: 1 << 10,
  /** An active receive was freed and its message not counted. Only in runs from before `unsizedReceive`. */
  freedReceive: 1 << 11,
  /** This MPI gives no status for Isendrecv, so the posted size counted. Only in runs from before `unsizedReceive`. */
  postedExchange: 1 << 12,
  /** Some counter is `unsized`. */
  unsizedReceive: 1 << 24,
  /** One of those was from MPI_ANY_SOURCE, and its source is unknown too. */
  unknownSource: 1 << 25,
  /** The program gave MPI more different callbacks than the probe can watch, so any call may be running one. */
  callbackOverflow: 1 << 20,
} as const;

/** Times are ticks of the host's clock, and 0 until they happen. */
export const processRecord = record(1, "process", {
  /** -1 and 0 until Init has returned. */
  rank: "i32",
  size: "i32",
  /** What the launcher's variables say, or -1. A launcher of another MPI family starts many jobs of one rank each. */
  launcherRank: "i32",
  launcherSize: "i32",
  pid: "i32",
  state: "u32",
  flags: "u32",
  abortCode: "i32",
  chunks: "u32",
  /** The most threads that had called MPI and were alive at once. */
  threads: "u32",
  /** The program's own threads at the last heartbeat, leaving out those that Init started. 0 if unknown. */
  programThreads: "u32",
  /** Size of an MPI_Request in `requestList` records. */
  handleBytes: "u32",
  /** This MPI's values of MPI_ANY_SOURCE, MPI_PROC_NULL, MPI_ROOT and MPI_ANY_TAG, for reading `thread` records. */
  anySource: "i32",
  procNull: "i32",
  root: "i32",
  anyTag: "i32",
  /** The `errno` that stopped the profile (see `outOfSpace`), and the one that stopped the trace; else 0. */
  profileError: "u16",
  traceError: "u16",
  /** One moment on three clocks: ticks, nanoseconds since 1970, and CLOCK_MONOTONIC nanoseconds. */
  originTicks: "u64",
  originRealtime: "u64",
  originMonotonic: "u64",
  secondsPerTick: "f64",
  /** Stamped every `heartbeatMilliseconds` from the start of Init until Finalize returns or the process ends. */
  heartbeat: "u64",
  initEntered: "u64",
  initLeft: "u64",
  finalizeEntered: "u64",
  finalizeLeft: "u64",
  /** When the process called MPI_Abort, or exited without Finalize. */
  ended: "u64",
  /** Pauses that have ended, and the start of the one that has not. */
  pausedTicks: "u64",
  pausedSince: "u64",
  /** CPU time since `initLeft`, up to `finalizeEntered`. */
  cpuNanoseconds: "u64",
  peakBytes: "u64",
  probeBytes: "u64",
  /** What two readings of the clock cost. */
  timerTicks: "f64",
  /** Calls at least this long are also counted in `histogramBin` records. */
  slowTicks: "u64",
  /**
   * Under MPI_THREAD_MULTIPLE: in the low `insideBits` the threads now in MPI, and above them the ticks since
   * `originTicks` up to which their time has been added to some thread's `busyTicks`.
   */
  inside: "u64",
});

export const processConstants = { heartbeatMilliseconds: 250, insideBits: 10 } as const;

export const textTopic = {
  /** The process's arguments, each ended by NUL. */
  command: 1,
  /** From MPI_Get_library_version. */
  library: 2,
  /** Names of the functions left untimed, joined by commas. */
  excluded: 3,
  /** A bit for each CPU that the rank may run on. */
  cpuSet: 4,
  /** Something that the report must pass on as a note. */
  warning: 5,
} as const;

export const text = record(2, "text", { topic: "u32", length: "u32", bytes: ["char", 0] });

/** Fills space, so that threads do not share cache lines. */
const padding = record(3, "padding", {});

export const hostLayout: LayoutPart = {
  structs: [header, chunk, processRecord, text, padding],
  constants: { file: hostFile, state: processState, flag: processFlag, process: processConstants, topic: textTopic },
};
