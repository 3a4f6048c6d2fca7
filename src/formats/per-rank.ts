/** The loop that the exporters of other tools' formats share: one rank after another, with its counters. */
import type { CounterRole, DetailCounter } from "../model/detail.ts";
import { RankscopeError } from "../model/error.ts";
import type { Profile } from "../model/profile.ts";
import { checkpoint } from "../model/progress.ts";
import { type Span, spansByRank } from "./by-rank.ts";
import type { ExportSource } from "./exporter.ts";

export interface RankView {
  readonly rank: number;
  readonly recorded: boolean;
  /** Its rows of the profile's `calls`. */
  readonly calls: Span;
  /** `null` where the source holds nothing finer than the profile. */
  readonly counters: readonly DetailCounter[] | null;
}

const callRoles: ReadonlySet<CounterRole> = new Set(["call", "emptyPoll", "send", "receive", "post", "transfer"]);

/** False for counters of messages and requests. */
export function countsCalls({ role }: DetailCounter): boolean {
  return callRoles.has(role);
}

/** Refuses a source that holds only sums over all ranks. */
export function checkRanks({ profile: { calls, run } }: ExportSource): void {
  if (calls.rank.includes(-1)) {
    throw new RankscopeError(
      `This format needs each rank's calls, and this ${run.tool} profile holds only their sum.`,
      "Export it as json, csv or parquet.",
    );
  }
}

/** Every rank of the job in ascending order, recorded or not. */
export async function* eachRank({ profile, detail, watch }: ExportSource, step: string): AsyncIterable<RankView> {
  const { ranks } = profile.run;
  const callsOf = spansByRank(profile.calls, ranks);
  const details = detail?.()[Symbol.asyncIterator]();
  try {
    let next = await details?.next();
    for (let rank = 0; rank < ranks; rank++) {
      await checkpoint(watch, step, rank, ranks);
      const own = next && !next.done && next.value.rank === rank ? next.value : undefined;
      const recorded = profile.ranks.recorded[rank] === 1;
      yield { rank, recorded, calls: callsOf(rank), counters: details ? (own?.counters ?? []) : null };
      if (own) next = await details?.next();
    }
  } finally {
    await details?.return?.();
  }
}

/** The longest wall time of any rank, or NaN if none is known. */
export function longestWallSeconds({ ranks }: Profile): number {
  return ranks.wallSeconds.reduce((longest, own) => (longest > own || Number.isNaN(own) ? longest : own), Number.NaN);
}
