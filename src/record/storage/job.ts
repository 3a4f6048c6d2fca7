/** A run, and the MPI jobs in it. */
import type { SymbolStore } from "../symbols/store.ts";
import type { Files } from "./files.ts";
import type { RunRecord } from "./run-record.ts";

export const jobsFolder = "jobs";

/** One MPI job, which has one MPI_COMM_WORLD. */
export interface Job {
  /** The name of its folder. */
  readonly name: string;
  /** What to give to a command to open this job: RUN, or among several RUN/1, RUN/2, ... in order of starting. */
  readonly path: string;
  readonly files: Files;
  readonly launch: RunRecord | null;
  /** It is the run's only job, so the launch's command and exit status are its own. */
  readonly alone: boolean;
  /**
   * Set where nothing may be written into the job's folder. What is resolved for the job is then kept here, and serves
   * all jobs that are given the same store.
   */
  readonly sharedSymbols?: SymbolStore;
}

export interface RunFolder {
  readonly path: string;
  readonly files: Files;
  readonly launch: RunRecord | null;
  /** The jobs that have a host file. If the path named one job, this holds only that one. */
  readonly jobs: readonly Job[];
}
