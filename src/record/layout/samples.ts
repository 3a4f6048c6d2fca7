/**
 * The records of the sampler, which sees what threads do outside MPI calls. Their kinds are 56 to 63, and their times
 * are nanoseconds.
 */
import { type LayoutPart, record } from "./struct.ts";

export const samplingLimits = {
  /** Samples of one thread in a second of its CPU time. */
  defaultRate: 100,
  mostRate: 20_000,
  /** Threads beyond so many alive at once are not sampled. */
  threads: 1024,
  /** What a rank's samples and their frames may take of the host file, and what each further thread adds to that. */
  bytes: 700 * 1024,
  bytesPerThread: 80 * 1024,
} as const;

/**
 * What interrupts a running thread. A `timer` on the thread's CPU clock sees system time too, but fires only on the
 * kernel's tick. A `perf` event fires at any moment, but only in user mode. `observer` samples are of blocked threads.
 */
export const sampleSource = { timer: 0, perf: 1, observer: 2 } as const;

/** Why the sampler did not start, or gave way. */
export const samplingRefusal = {
  none: 0,
  turnedOff: 1,
  staticLink: 2,
  signalInUse: 3,
  smallSignalStack: 4,
  sanitizer: 5,
  valgrind: 6,
  oldKernel: 7,
  callRefused: 8,
  noResources: 9,
  cpuTimer: 10,
} as const;

/** A rank has one, which precedes its other sampling records. */
export const samplerRecord = record(56, "sampler", {
  refusal: "u8",
  /** The `sampleSource` that threads start with. */
  source: "u8",
  /** 1 once a thread went unsampled because there were too many. */
  threadOverflow: "u8",
  /** 1 once a sample lost its line or its inner frames for want of space. */
  coarse: "u8",
  periodNanoseconds: "u32",
  /** In ticks: when it gave way. 0 if it did not, or if it never started. */
  gaveWayAt: "u64",
  /** CPU time of the probe's own threads for observing and recording. */
  backgroundNanoseconds: "u64",
});

export const sampleState = { running: 0, blocked: 1, idle: 2 } as const;

/** One thread of the program, from Init to Finalize. A later thread takes the record over and adds to its totals. */
export const sampledThread = record(57, "sampledThread", {
  /** 0 is the thread that called Init. */
  number: "u16",
  /** Which of its samples on a CPU count. Those of the other source served only to check these. */
  source: "u8",
  /** 1 if it cannot be interrupted, so that it has no samples on a CPU. */
  unreachable: "u8",
  /** Its `thread` record, if it has called MPI. */
  calls: "ref",
  /** Its latest sample outside MPI: the innermost frame, the state, and the time in ticks. */
  lastFrame: "ref",
  lastState: "u8",
  lastSampled: "u64",
  cpuNanoseconds: "u64",
  /** Ready to run, but without a CPU. */
  queuedNanoseconds: "u64",
  /** Samples inside MPI calls, running or blocked. */
  mpiNanoseconds: "u64",
  /** Samples in the probe's own code outside the time of MPI calls, but for those in a `probeWork`'s learning. */
  probeNanoseconds: "u64",
  /** The part of `mpiNanoseconds` whose samples found the probe's own code running. */
  probeInMpiNanoseconds: "u64",
  /** The measured time of taking samples. */
  handlerNanoseconds: "u64",
});

export const sampleFlag = {
  /** The innermost frame is the start of its function, since the instruction was not kept. */
  noLine: 1,
  /** The sample came from a perf event. */
  perf: 2,
  /** The observer took it, of a thread that was asleep. */
  asleep: 4,
} as const;

/** The samples of one thread that agree in everything but `count` and `nanoseconds`. */
export const sampleRecord = record(58, "sample", {
  /** The innermost frame, or 0 if the stack is unknown. */
  frame: "ref",
  /** Of the content of `frame`, `region` and `after`, of `state` and `noLine`, and of whether `thread` is 0. */
  hash: "u64",
  nanoseconds: "u64",
  count: "u32",
  region: "ref",
  /** In a traced run, the path of the thread's last MPI call. */
  after: "ref",
  /** The `number` of a `sampledThread` record, which comes earlier. */
  thread: "u16",
  state: "u8",
  flags: "u8",
});

export const sampleLayout: LayoutPart = {
  structs: [samplerRecord, sampledThread, sampleRecord],
  constants: {
    sampling: samplingLimits,
    source: sampleSource,
    refusal: samplingRefusal,
    thread: sampleState,
    sample: sampleFlag,
  },
};
