/** The records of Darshan's APMPI module, version 1. Offsets are in bytes. */
import { sizeClassOf } from "../../model/sizes.ts";
import { meaningsOf } from "../reading/bytes.ts";

export const headerRecord = { bytes: 48, magic: 16, hasSync: 24, variance: 32, syncVariance: 40 } as const;
export const rankRecord = { bytes: 5232, rank: 8, totalSeconds: 5088, syncSeconds: 5096, host: 5104 } as const;
export const headerMagic = 0x41504d5049n;
export const moduleVersion = 1;

/** Darshan's hashes of the names that the two kinds of record go by. */
export const recordIds = { "darshan-apmpi-header": 7713204788897956166n, APMPI: 2250748219237254214n } as const;

/** The last size class of each of the first five buckets; the sixth has no upper end. */
export const bucketEnds = [256, 1024, 8192, 262144, 1048576].map(sizeClassOf);

export function bucketOf(sizeClass: number): number {
  return bucketEnds.filter((end) => end < sizeClass).length;
}

export const byteMeanings = meaningsOf({
  sum: "Sendrecv Sendrecv_replace",
  both: "Alltoall",
  received: "Alltoallv Alltoallw",
});

export interface Operation {
  readonly name: string;
  /** The count of calls. If `sized`, the bytes and the six buckets follow it. */
  readonly counters: number;
  readonly sized: boolean;
  /** Total, least and most seconds. */
  readonly times: number;
  /** Seconds in the barrier before the call, for those that have one. */
  readonly sync: number | null;
}

const collectives = `Bcast Gather Gatherv Scatter Scatterv Scan Exscan Allgather Allgatherv Reduce Allreduce
  Reduce_scatter Alltoall Alltoallv Alltoallw`.split(/\s+/);
const synchronised = ["Barrier", ...collectives];

const groups: readonly (readonly [sized: boolean, names: string])[] = [
  [true, "Send Ssend Rsend Bsend Recv Sendrecv Sendrecv_replace Isend Issend Irsend Ibsend Irecv"],
  [false, "Probe Iprobe Test Testany Testall Testsome Wait Waitany Waitall Waitsome Barrier Ibarrier"],
  [true, collectives.join(" ")],
  [true, collectives.map((name) => `I${name.toLowerCase()}`).join(" ")],
  [true, "Put Get Accumulate Get_accumulate"],
  [false, "Fetch_and_op Compare_and_swap Win_fence Win_start Win_complete Win_post Win_wait Win_test Win_lock"],
  [false, "Win_unlock Win_unlock_all Win_flush Win_flush_all Win_flush_local Win_flush_local_all Win_sync"],
];

function listOperations(): Operation[] {
  const [firstCounter, firstTime, firstSync] = [16, 3184, 4960];
  const operations: Operation[] = [];
  let counters = firstCounter;
  for (const [sized, names] of groups) {
    for (const name of names.split(" ")) {
      const sync = synchronised.includes(name) ? firstSync + 8 * synchronised.indexOf(name) : null;
      operations.push({ name: `MPI_${name}`, counters, sized, times: firstTime + 24 * operations.length, sync });
      counters += sized ? 64 : 8;
    }
  }
  return operations;
}

export const operations: readonly Operation[] = listOperations();
