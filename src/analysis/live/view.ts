import type { StuckReport } from "../stuck/report.ts";
import type { Pulse } from "./pulse.ts";

/** One look at a run folder. */
export interface LiveView {
  /** The job shown or, while there is none, the folder. */
  readonly path: string;
  /** `null` until a rank has returned from MPI_Init. */
  readonly pulse: Pulse | null;
  /** Only where the job looks stalled, or is gone. */
  readonly stuck: StuckReport | null;
}
