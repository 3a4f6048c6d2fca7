/** The answer to "who waits for whom". Plain data: it is what `stuck --json` prints and what the page draws. */
import type { Frame } from "../../model/profile.ts";
import type { SampleState } from "../../model/samples.ts";
import type { Code } from "../results.ts";

export type Verdict = "deadlock" | "waiting" | "progressing" | "finished";

/** Where a rank is, or was when its job ended. */
export type RankStatus =
  /** In a call that cannot return until another rank acts. */
  | "blocked"
  /** In a call that may return with no further help, such as a matched transfer. */
  | "communicating"
  /** Asking again and again with a Test or Iprobe form; it may be working in between. */
  | "polling"
  /** Outside MPI, or in a function of the program that MPI has called back. */
  | "computing"
  /** Held by a signal such as SIGSTOP, by a scheduler's suspension or by a debugger. */
  | "stopped"
  /** In MPI_Init. */
  | "starting"
  | "finished"
  | "aborted"
  /** Ended without MPI_Finalize. */
  | "exited"
  /** Ended while others lived on, by a crash or a signal; or silent on a host whose processes cannot be seen. */
  | "dead"
  /** Without the probe, or with a damaged record. */
  | "unrecorded";

/** A request that a Wait or Test call has not completed, for all ranks of a group. */
export interface PendingSummary {
  /** The call that started it, such as `MPI_Irecv`; `null` if that was paused or excluded. */
  readonly function: string | null;
  readonly frames: readonly Frame[];
  /** The frame that names the call; `null` where its path is unknown. */
  readonly place: Code | null;
  /** Such as `from rank 3, tag 7, on MPI_COMM_WORLD`. */
  readonly detail: string;
  readonly count: number;
  /** Whether the other side has been started, or it is otherwise not what holds the call up. */
  readonly matched: boolean;
}

/** Ranks outside MPI whose last samples, taken since their last call, are in one function. */
export interface SampledPlace {
  /** Ascending. */
  readonly ranks: readonly number[];
  /** `blocked` is asleep in a system call, and `idle` is waiting for other threads. */
  readonly state: SampleState;
  /** The commonest of their stacks, innermost frame first, and the frame that names it. */
  readonly frames: readonly Frame[];
  readonly place: Code;
}

/** Ranks that are in the same state at the same call path: a node of the wait-for graph. */
export interface StuckGroup {
  /** Ascending. */
  readonly ranks: readonly number[];
  readonly state: RankStatus;
  /** All ranks of a group are culprits, or none is. */
  readonly culprit: boolean;
  /** The call that they are in; `null` outside MPI. */
  readonly function: string | null;
  /** Outside MPI: their last call, if they made one. */
  readonly lastFunction: string | null;
  /** The path of `function`, or else of `lastFunction`; the user's innermost frame first. */
  readonly frames: readonly Frame[];
  /** The one of those frames that names the call; `null` where its path is unknown. */
  readonly place: Code | null;
  /** Outside MPI: where they were last seen, the place with the most ranks first. */
  readonly sampled: readonly SampledPlace[];
  /** The state in a few words, such as `blocked in MPI_Recv` or `outside MPI after MPI_Bcast`. */
  readonly title: string;
  /** Peers, tags and communicator, such as `from rank+1, tag 7, on MPI_COMM_WORLD`; may be empty. */
  readonly detail: string;
  /** How long they have been there: the shortest and the longest. `null` where unknown. */
  readonly minSeconds: number | null;
  readonly maxSeconds: number | null;
  readonly requests: readonly PendingSummary[];
  /** Where their other threads are, a line for each place. */
  readonly otherThreads: readonly string[];
}

/** Some rank of group `from` waits for some rank of group `to`. They are the same group in a ring. */
export interface WaitEdge {
  /** Indices into `groups`. */
  readonly from: number;
  readonly to: number;
  /** `any`: one of several ranks would do, as for a wildcard or Waitany. */
  readonly needs: "all" | "any";
  /** Whether the edge is part of the deadlock itself, and not of the queue behind it. */
  readonly inCycle: boolean;
}

export interface StuckRank {
  readonly rank: number;
  readonly state: RankStatus;
  /** `null` outside MPI. */
  readonly function: string | null;
  /** The lowest `mostWaitsFor` of the ranks that it waits for. */
  readonly waitsFor: readonly number[];
  /** How many it waits for in all. */
  readonly waitsForCount: number;
  /** Of `function`; outside MPI, of the last call. */
  readonly file: string | null;
  readonly line: number | null;
  /** Outside MPI: the stack of its last sample, innermost frame first. `null` inside MPI, and without a sample. */
  readonly frames: readonly Frame[] | null;
  /** How old that sample is, or was when the job ended. It may be from before the rank's last call. */
  readonly sampleAgeSeconds: number | null;
  /** Index into `groups`. */
  readonly group: number;
}

/** Keeps the report linear in the size of the job when half of it waits for the other half. */
export const mostWaitsFor = 64;
/** So many ranks have `frames`, culprits first. A stack for each rank of a large job would take hundreds of megabytes. */
export const mostSampledRanks = 1024;

export interface StuckReport {
  readonly verdict: Verdict;
  /** The fewest ranks that explain a `deadlock` or `waiting`, ascending. Empty if no rank can be blamed. */
  readonly culprits: readonly number[];
  /** The verdict in a sentence or two. */
  readonly summary: string;
  /** Near misses, such as a message sent with another tag, and what to try. */
  readonly hints: readonly string[];
  /** What limits the verdict: the age of the data, ranks without the probe. */
  readonly notes: readonly string[];
  /** `gone`: its ranks ended without finishing, and the report shows their last moment. */
  readonly job: "running" | "gone" | "finished";
  /** Since any rank last entered or left MPI, empty polls aside; for a job that is gone, up to its end. */
  readonly quietSeconds: number;
  /** For a `deadlock`: how long all of its ranks are known to have been in their calls at once. Else `null`. */
  readonly deadlockSeconds: number | null;
  /** Whether a `deadlock` rests on no guess. Only such a one lets `--stop-if-stuck` end a job. */
  readonly proven: boolean;
  /** How long some ranks have been stopped, or have shown no sign of life although nobody saw them end. Else `null`. */
  readonly stoppedSeconds: number | null;
  /** Where counters were staged on their hosts: the most that they lag behind. */
  readonly dataAgeSeconds: number | null;
  /** The rank that aborted or died first, where that is known. */
  readonly firstFailure: number | null;
  /** One cycle of a deadlock: each of these ranks waits for the next, and the last for the first. */
  readonly cycle: readonly number[];
  /** Culprits first, then by size. Every rank is in exactly one. */
  readonly groups: readonly StuckGroup[];
  readonly edges: readonly WaitEdge[];
  /** Row r is rank r. */
  readonly ranks: readonly StuckRank[];
}
