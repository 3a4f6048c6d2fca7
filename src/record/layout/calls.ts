/** The records that say what was called, from where, and at what cost. */
import { type LayoutPart, record } from "./struct.ts";

/** Stated limits, for each rank. RANKSCOPE_LIMIT lowers or raises the first three together. */
export const limits = {
  /** Further call paths overflow: they are counted under their function alone. */
  paths: 65536,
  /** Further counters lose their path and communicator; at twice as many, their peer too. */
  counters: 131072,
  /** Further communicators are counted as "other". */
  communicators: 4096,
  types: 65536,
  /** Further files are counted together. */
  files: 256,
  fileNameBytes: 4096,
  /** Frames in all call paths together. Further paths overflow like those beyond `paths`. */
  pathFrames: 2 ** 19,
  /** A deeper stack keeps its `innerFrames` innermost frames, then a cut, and then its outermost ones. */
  frames: 128,
  innerFrames: 96,
  /** A stack that is deeper still loses its outer end. */
  walkedFrames: 1024,
  /** So many of the innermost frames may be those of MPI's own bindings, which the reader drops. */
  spareFrames: 4,
} as const;

/** `hash` is of the name, so that a reader decodes each name once for the whole job. */
export const functionRecord = record(4, "function", { length: "u32", hash: "u64", name: ["char", 0] });

export const moduleKind = {
  /** `name` is the path of a program or library. */
  binary: 0,
  /** `name` is a source file, NUL, and a function; the offsets of its frames are line numbers. */
  source: 1,
} as const;

export const moduleRecord = record(5, "module", {
  kind: "u8",
  buildIdLength: "u8",
  length: "u16",
  /** Of all the other fields. */
  hash: "u64",
  /** The file's size and time of change in nanoseconds, which stand in for a missing build id. */
  fileBytes: "u64",
  modifiedAt: "u64",
  buildId: ["u8", 32],
  name: ["char", 0],
});

/** The `offset` of a frame without a module that stands for frames which were left out, or for code in no file. */
export const specialFrame = { cut: 1, generated: 2 } as const;

/** A node of the tree of callers. */
export const frame = record(6, "frame", {
  caller: "ref",
  /** 0 for code outside any file. */
  module: "ref",
  /** The return address, as the module's own symbol table numbers it. */
  offset: "u32",
});

export const path = record(7, "path", {
  function: "ref",
  /** The innermost frame; 0 where the path is unknown or past the limit. */
  frame: "ref",
  /** The innermost open region. */
  region: "ref",
  /** Of the content of those three, and so the same on every rank, so a reader need not follow them on each. */
  hash: "u64",
});

/** The meanings are those of `CounterRole`. Roles before `sentMessage` count calls; the others messages or requests. */
export const counterRole = {
  call: 0,
  emptyPoll: 1,
  send: 2,
  receive: 3,
  post: 4,
  transfer: 5,
  sentMessage: 6,
  receivedMessage: 7,
  transferPart: 8,
  completedSend: 9,
  completedOther: 10,
} as const;

export const counterFlag = {
  wildcard: 1,
  failed: 2,
  /** Transfers: `size` was received and `other` sent, in place of the reverse. */
  inward: 4,
  /** `sentMessage`: the persistent request was made by MPI_Ssend_init. */
  synchronous: 8,
  /**
   * `receivedMessage`: the receiver did not learn the size, and `size` is that of its buffer. The receive was freed
   * while active, or was truncated, or was an Isendrecv in an MPI that gives it no status.
   */
  unsized: 16,
} as const;

/** Peers that are no world rank. Only `outside` has messages, but `overflow` stands for messages of any peer. */
export const specialPeer = { none: -1, outside: -2, any: -3, overflow: -4 } as const;

/**
 * The counters. A thread has one counter for each mix of path, role, flags, communicator, peer and size class that it has
 * used. Every call adds to exactly one counter of a call role, and then to one counter for each further message or request.
 */
export const counterRecord = record(8, "counter", {
  role: "u8",
  flags: "u8",
  /** Calls: their path. Messages and requests: the path of the call that started or posted them. */
  path: "ref",
  /** A `communicatorClass` record, a `file` record for calls on a file, or 0 for none or "other". */
  commClass: "ref",
  /** A world rank or a `specialPeer`. The root of a collective, the target of a one-sided call. */
  peer: "i32",
  /**
   * `send` and `sentMessage`: the last tag. Other roles from `receivedMessage` on: the path of the call that completed
   * them, which is `path` again for Sendrecv, and 0 if that call was paused or excluded.
   */
  via: "u32",
  count: "u64",
  /** Messages and requests: their equal share of the time of the call that started (`sentMessage`) or completed them. */
  ticks: "u64",
  /**
   * Bytes of each one counted, except those in the counter's `sizeStatistics`. For Wait and Test calls: the bytes that the rank had
   * pending at entry (receives by their posted size), rounded up to their size class.
   */
  size: "u64",
  /** Transfers: all bytes in the other direction. `send` and `sentMessage`: when the last was sent. */
  other: "u64",
  /** Call roles only. */
  minTicks: "u64",
  maxTicks: "u64",
});

/**
 * The earlier calls or messages of a counter. Whenever the counter's `size` changes, all that it has counted so far
 * move here.
 */
export const sizeStatistics = record(9, "sizeStatistics", {
  counter: "ref",
  count: "u64",
  bytes: "u64",
  minBytes: "u64",
  maxBytes: "u64",
  sumOfSquares: "f64",
});

/** Those of a counter's calls that took `slowTicks` or more, in one record for each power of two of their time. */
export const histogramBin = record(10, "histogramBin", { counter: "ref", count: "u64", ticks: "u64" });

/** With measured waiting: those of a counter's calls that had to wait, and for how long. It is part of the counter's time. */
export const waited = record(11, "waited", { counter: "ref", count: "u64", ticks: "u64" });

/** Communicators with the same members, name and place of making. */
export const communicatorClass = record(12, "communicatorClass", {
  /** The path that made them; 0 for predefined ones and those of unknown origin. */
  madeAt: "ref",
  /** The `id` of the first of them, which is the same on all its members. */
  firstId: "u64",
  made: "u64",
  size: "u32",
  /** 0 unless an intercommunicator. */
  remoteSize: "u32",
  localRanges: "u32",
  remoteRanges: "u32",
  name: ["char", 128],
  /** First world rank, count and stride of each range: local ones, then remote ones. */
  ranges: ["i32", 0],
});

/** The files that were opened under one name, on communicators of one class. An empty name stands for those past the limit. */
export const fileRecord = record(18, "file", { commClass: "ref", length: "u32", name: ["char", 0] });

export const callLayout: LayoutPart = {
  structs: [
    functionRecord,
    moduleRecord,
    frame,
    path,
    counterRecord,
    sizeStatistics,
    histogramBin,
    waited,
    communicatorClass,
    fileRecord,
  ],
  constants: {
    limit: limits,
    frame: specialFrame,
    module: moduleKind,
    role: counterRole,
    counter: counterFlag,
    peer: specialPeer,
  },
};
