/** The records that say what each rank is doing now. They are reused when their thread or object is gone. */
import { type LayoutPart, record } from "./struct.ts";

export const activityConstants = { bins: 128 } as const;

export const addedCall = { barrier: 1, messageProbe: 2 } as const;

/**
 * A thread is inside a call when `entered` is later than both `left` and `polled`; else the fields describe its last
 * call. `entered` is written after the other fields of a call. Which of them a call sets follows from its function.
 */
export const thread = record(13, "thread", {
  /** 0 once the thread has ended. A later thread takes the record over and adds to its totals. */
  tid: "i32",
  path: "ref",
  /** As the program gave it: the source, destination or root in its communicator. */
  peer: "i32",
  /** The call's communicator, or the request of a call that takes one. */
  handle: "u64",
  tag: "i32",
  /** The send side of Sendrecv. */
  sendPeer: "i32",
  sendTag: "i32",
  /** Wait and Test calls on arrays: how many requests, and the `requestList` record that lists them. */
  requestCount: "u32",
  requestList: "ref",
  /** 1 for the second record of a thread, which takes the calls made by its attribute callbacks. */
  nested: "u8",
  /** An `addedCall` while the thread is inside a call that measured waiting put before the program's own; else 0. */
  addedCall: "u8",
  entered: "u64",
  /** When the last call returned, leaving out polls that found nothing; those set `polled`. */
  left: "u64",
  polled: "u64",
  /** Time in calls that have returned, between Init and Finalize. Summed over threads, it counts no moment twice. */
  busyTicks: "u64",
  /** Private to the rank: when the bin that is being filled ends. */
  binEnd: "u64",
  /**
   * How `busyTicks` grew. The low 8 bits are s, and the others n: with bins of 2^s ticks from `initLeft`, the first
   * n values of half s % 2 of `activity` are what `busyTicks` was at the end of each bin.
   */
  activityShape: "u64",
  activity: ["f32", 2 * activityConstants.bins],
});

/** Says whether a thread is running a function of the program that MPI has called back, such as an error handler. */
export const callback = record(17, "callback", {
  thread: "ref",
  /**
   * While a callback runs, this equals the thread's `entered`. It stays so if the callback leaves the call by a jump or
   * an exception, until the thread's next call.
   */
  call: "u64",
  /** When a callback last returned. */
  returned: "u64",
});

/** What one thread knows of the probe's cost. */
export const probeWork = record(24, "probeWork", {
  thread: "ref",
  /** The time spent unwinding stacks and making paths and counters. It is no part of any call's time. */
  learningTicks: "u64",
  /** The calls that were given an estimated time, in those series of untimed calls that have ended. */
  untimedCalls: "u64",
});

/** Requests as the program passed them, each of the process's `handleBytes`. */
export const requestList = record(14, "requestList", { capacity: "u32", values: ["u64", 0] });

export const communicator = record(15, "communicator", {
  commClass: "ref",
  /** 0 once freed. */
  handle: "u64",
  /** The same on all members, and on no other communicator of the job. */
  id: "u64",
  /** Blocking collectives that have returned and nonblocking ones that have started, on this rank. */
  collectives: "u64",
  /** This process's rank in it. */
  rank: "i32",
  /** The path that made it, or 0. */
  madeAt: "ref",
});

export const objectKind = {
  free: 0,
  send: 1,
  receive: 2,
  collective: 3,
  fileRead: 4,
  /** One-sided, file-write and generalised requests, and those to or from MPI_PROC_NULL. */
  otherRequest: 5,
  /** Found by a matched probe and not yet received. */
  message: 6,
  type: 7,
} as const;

export const objectFlag = {
  active: 1,
  persistent: 2,
  /** MPI_Cancel was called on it. */
  cancelling: 4,
  /** Partitioned, so matched only with its like. */
  partitioned: 8,
  /** The receive of an Isendrecv, whose status says nothing reliable in some MPIs. */
  exchange: 16,
  /** A persistent collective whose `bytes` are received and `otherBytes` sent. */
  inward: 32,
  /** A receive from MPI_ANY_SOURCE. */
  wildcard: 64,
  /** Made by MPI_Ssend_init. */
  synchronous: 128,
} as const;

/** A request, matched message or derived type that the program holds. */
export const object = record(16, "object", {
  kind: "u8",
  flags: "u8",
  /** The path that posted or last started it; 0 if that call was paused or excluded. */
  path: "ref",
  /** The path that made it. */
  madeAt: "ref",
  /** The `id` of its communicator. */
  communicator: "u64",
  commClass: "ref",
  /** A world rank or a `specialPeer`. */
  peer: "i32",
  bytes: "u64",
  /** The communicator of a wildcard receive. */
  link: "pointer",
  /** Several small sends may share one handle. */
  handle: "u64",
  /** As the program gave it. For a collective, its number on the communicator. */
  tag: "i32",
  /** Counts the rank's requests, in the order in which they were posted or started. */
  serial: "u32",
  next: "pointer",
  /** Persistent collectives: the bytes in the other direction. Others: which of the communicator's, from 1. */
  otherBytes: "u64",
});

export const stateLayout: LayoutPart = {
  structs: [thread, callback, probeWork, requestList, communicator, object],
  constants: { activity: activityConstants, added: addedCall, object: objectKind, request: objectFlag },
};
