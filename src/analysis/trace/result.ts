/** What a replay finds. Paths are indices into the profile's `paths`. */
import { ascending, sumOf } from "../../model/lists.ts";
import type { WaitKind } from "../../model/playback.ts";
import type { Table } from "../../model/table.ts";
import type { Stop, TraceClock } from "../../model/trace.ts";
import type { waitTableSchema } from "../../model/waits.ts";
import type { BurstFunction } from "../compute/results.ts";
import type { BurstLengths } from "./change.ts";

/** A compute burst, which is the code between two MPI calls that are not local, or the part of one MPI call that was not waiting. */
export interface Burst {
  /** The call before it, or -1 for the return of Init. */
  readonly after: number;
  /** The call that ended it, or -1 for the end of the run. */
  readonly before: number;
  /** The time was spent inside the call, which is then both `after` and `before`. */
  readonly inMpi: boolean;
}

export interface RankShare {
  readonly rank: number;
  readonly seconds: number;
}

export interface CostlyBurst extends Burst {
  readonly seconds: number;
  /** Who ran the code, with each one's part of `seconds`, largest first. */
  readonly ranks: readonly RankShare[];
  /** The functions that run in it, largest first. Only the largest bursts in a report of a sampled run have them. */
  readonly code?: readonly BurstFunction[];
}

/** Code in which some ranks took longer than those who then waited for them. `seconds` is that waiting, in all. */
export interface RootCause extends CostlyBurst {
  /** The part of it in ranks that waited for the culprit itself, and not for another of its victims. */
  readonly directSeconds: number;
}

/** The chain of work and messages, free of waiting, that set the length of the run. Lists are largest first. */
export interface CriticalPath {
  readonly seconds: number;
  readonly ranks: readonly RankShare[];
  /** The compute bursts and calls that lie on it. */
  readonly stretches: readonly CostlyBurst[];
}

/** Plain data, fit for JSON. Lists hold at most `mostListed` entries. */
export interface TraceSummary {
  /** The time from the start of the run that these metrics cover. */
  readonly seconds: number;
  /** Calls in that time, with each poll counted. */
  readonly calls: number;
  readonly bytes: number;
  /** Where events first end early, or too many messages lack their other half. The metrics cover the run up to then. */
  readonly stop: {
    readonly rank: number;
    readonly seconds: number;
    readonly reason: Stop["reason"] | "backlog";
  } | null;
  /** Ranks without a trace. Waiting for them is not counted. */
  readonly untracedRanks: number;
  readonly clock: TraceClock & {
    /** Calls whose end was moved so that nothing arrives before it was sent, and the largest such move. */
    readonly correctedCalls: number;
    readonly largestCorrectionSeconds: number;
  };
  readonly messages: { readonly matched: number; readonly unmatchedSends: number; readonly unmatchedReceives: number };
  /** Gaps in the trace left messages unmatched, so later ones in the same channels may be paired wrongly. */
  readonly doubtful: boolean;
  /** Summed over ranks. */
  readonly waitSeconds: Readonly<Record<WaitKind, number>>;
  /** Largest first. */
  readonly rootCauses: readonly RootCause[];
  readonly criticalPath: CriticalPath;
  /** The run time if every MPI call took no longer than its partners make it wait. */
  readonly idealSeconds: number;
  /** POP's factors of communication efficiency: the most time that a rank computed over `idealSeconds`, ... */
  readonly serialisation: number;
  /** ... and `idealSeconds` over `seconds`. */
  readonly transfer: number;
}

export const mostListed = 100;

export function totalWaiting({ waitSeconds }: TraceSummary): number {
  return sumOf(Object.values(waitSeconds), (seconds) => seconds);
}

/** The ranks with at least a quarter as much of a burst's time as the first, ascending. */
export function chiefRanks({ ranks }: CostlyBurst): number[] {
  return ascending(ranks.filter(({ seconds }) => seconds >= ranks[0].seconds / 4).map(({ rank }) => rank));
}

/** Those ranks, if they make up half of the time; `null` if it is spread over more ranks than that or than are listed. */
export function mainRanks(burst: CostlyBurst): number[] | null {
  const chief = chiefRanks(burst);
  const held = sumOf(burst.ranks.slice(0, chief.length), ({ seconds }) => seconds);
  if (held >= (chief.length === mostListed ? 0.9 : 0.5) * burst.seconds) return chief;
  return null;
}

/** Where the critical path runs, in order of time. `thread` is an index into the trace's `threads`. */
export const criticalSpanSchema = { thread: "index", start: "number", end: "number" } as const;

export interface Replay {
  readonly summary: TraceSummary;
  readonly waits: Table<typeof waitTableSchema>;
  readonly criticalSpans: Table<typeof criticalSpanSchema>;
}

/** The times of a run after a change. */
export interface ChangedRun {
  /** How much sooner it ends; negative if later. */
  readonly savedSeconds: number;
  /** By rank: its computing, and its time in MPI without waiting. */
  readonly computeSeconds: Float64Array;
  readonly callSeconds: Float64Array;
  /** The bursts that `burstFactors` changed, for each rank and call path. */
  readonly scaledBursts: readonly BurstLengths[];
  /** What limits the trust in it. `wildcardReceives` counts those of ranks that got them from several senders. */
  readonly stop: TraceSummary["stop"];
  readonly unmatchedReceives: number;
  readonly wildcardReceives: number;
}
