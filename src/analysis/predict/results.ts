/** What `predict` takes and gives. Results follow the conventions of `../results.ts`. */
import type { PopEfficiency } from "../results.ts";

/** Any of these may be combined. With none, the run is replayed as it was. */
export interface Proposal {
  /** By the name of a function, a region, an MPI function or a line such as `halo.c:42`: how many times as fast. */
  readonly faster?: Readonly<Record<string, number>>;
  /** Every rank computes for the mean time in each step. */
  readonly balance?: boolean;
  /** Of another network: the time of an empty message, and what each rank can send. The rate may be infinite. */
  readonly latencySeconds?: number;
  readonly bytesPerSecond?: number;
}

export interface Prediction {
  /** The proposal in words, such as `solve 2× as fast and the load balanced`. */
  readonly change: string;
  /** The wall time before and after the change. */
  readonly measuredSeconds: number;
  readonly predictedSeconds: number;
  /** Where the mean rank's time goes after the change. `callSeconds` is the time in MPI that is not waiting. */
  readonly computeSeconds: number;
  readonly callSeconds: number;
  readonly waitSeconds: number;
  readonly efficiency: PopEfficiency;
  /** What limits the run after the change, in a sentence or two. */
  readonly limit: string;
  /** Why the prediction may be wrong, a sentence or two each. */
  readonly warnings: readonly string[];
}
