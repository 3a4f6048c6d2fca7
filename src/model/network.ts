/** What the analyses assume about MPI's protocols and about networks. */

/** Every common MPI sends a message of up to this size eagerly, on every transport: the send needs no receiver. */
export const alwaysEagerBytes = 4000;
/**
 * From this size on, a send is taken to wait until its receive is posted (the rendezvous protocol). Real limits lie
 * between `alwaysEagerBytes` and 64 KiB. This is the one that POP's ideal network uses.
 */
export const eagerLimitBytes = 32 * 1024;

/**
 * About what a network moves during its own latency. The cost of a message is counted in units: one for its latency, and
 * one more for each `unitBytes` of its size.
 */
export const unitBytes = 4096;
/** 16 GB/s. What seems faster was moved in the background, and says nothing about the cost of moving it. */
export const fastestUnitSeconds = 0.25e-6;
/** 1 ms of latency, or 4 MB/s. No network is slower. */
export const slowestUnitSeconds = 1e-3;

/** The most that latency is taken to explain of one call. More than this is waiting for a late rank. */
export const messageLatencySeconds = 5e-6;
export const collectiveLatencySeconds = 20e-6;

export function unitsOf(messages: number, bytes: number): number {
  return messages + bytes / unitBytes;
}
