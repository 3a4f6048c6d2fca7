/** What every kind of finding starts from, and the making of a finding. */

import { largestOf, sumOf } from "../../model/lists.ts";
import type { CallPath, Profile } from "../../model/profile.ts";
import { bareSite, regionName } from "../names.ts";
import type { Finding, FindingKind, FindingSite, Site, SiteCost } from "../results.ts";
import { ranksWhere } from "../spread.ts";
import type { RankTimes } from "../times.ts";
import type { Change } from "../trace/change.ts";
import type { TraceSummary } from "../trace/result.ts";

/** Replays a traced run with a change, and gives the wall time that it saves. */
export type ChangeReplay = (change: Change) => number;

export interface Facts {
  readonly profile: Profile;
  readonly times: RankTimes;
  readonly sites: readonly SiteCost[];
  readonly trace: TraceSummary | null;
  /** `null` unless a trace of the whole run is at hand. */
  readonly replay: ChangeReplay | null;
  readonly wallSeconds: number | null;
  /** The least time at stake that is worth a finding. */
  readonly least: number;
}

/** 5% of the run; in runs so short that one hiccup of the machine is that much, 10%; and never under 10 ms. */
export function leastAtStake(runSeconds: number): number {
  return Math.max(0.05 * runSeconds, Math.min(0.1 * runSeconds, 1), 0.01);
}

const titles: Readonly<Record<FindingKind, string>> = {
  "load-imbalance": "Load imbalance",
  "late-sender": "Late sender",
  "late-receiver": "Late receiver",
  "slow-host": "Slow host",
  "small-messages": "Many small messages",
  "frequent-collectives": "Frequent collectives",
  "busy-polling": "Busy polling",
  "root-bottleneck": "Root bottleneck",
  oversubscribed: "Oversubscribed CPUs",
  "bad-binding": "Bad CPU binding",
  "cpu-contention": "CPU contention",
  "idle-threads": "Idle threads",
  "small-io": "Small reads or writes",
  "serial-io": "Serial I/O",
  "leaked-requests": "Leaked requests",
  "leaked-communicators": "Leaked communicators",
  "leaked-types": "Leaked datatypes",
  "unreceived-messages": "Messages never received",
};

type Draft = Pick<Finding, "kind" | "seconds" | "message" | "advice"> &
  Partial<Pick<Finding, "basis" | "code" | "culprits" | "evidence" | "sites" | "regionIndex">>;

/** Without a region of its own, a finding takes that of its chief site. */
export function findingOf({ profile }: Facts, draft: Draft): Finding {
  const { kind, seconds, message, advice, basis = null, code = [], culprits = [], evidence = [], sites = [] } = draft;
  const own = draft.regionIndex ?? -1;
  const regionIndex = own >= 0 ? own : (sites[0]?.regionIndex ?? -1);
  const region = regionName(profile, regionIndex);
  return {
    kind,
    seconds,
    basis,
    predictedSeconds: null,
    paidOnce: false,
    culprits,
    title: titles[kind],
    message,
    code,
    evidence,
    advice,
    sites,
    region,
    regionIndex,
  };
}

export function inRole(role: string, site: Site): FindingSite {
  return { role, ...bareSite(site) };
}

export function functionAt({ profile }: Facts, site: Site): Profile["functions"][number] {
  return profile.functions[profile.paths?.[site.path].function ?? -1];
}

export function meanOver(ranks: readonly number[], values: Float64Array): number {
  return sumOf(ranks, (rank) => values[rank]) / ranks.length;
}

export function overPaths({ profile }: Facts, site: SiteCost, value: (path: CallPath) => number): number {
  return sumOf(site.paths, (path) => (profile.paths ? value(profile.paths[path]) : 0));
}

/** The ranks with over a quarter of the largest value; none if that is all of them. */
export function ranksAbove({ times }: Facts, values: Float64Array): number[] {
  const largest = largestOf(values, (value) => value);
  const ranks = ranksWhere(values, (value) => value > largest / 4);
  return ranks.length === times.ranks ? [] : ranks;
}

/** Visits the rows of `pathRanks` that belong to one rank. */
export function forEachPathOf(profile: Profile, rank: number, visit: (path: number, row: number) => void): void {
  const { pathRanks } = profile;
  if (!pathRanks) return;
  for (let row = pathRanks.rank.indexOf(rank); row >= 0 && pathRanks.rank[row] === rank; row++) {
    visit(pathRanks.path[row], row);
  }
}
