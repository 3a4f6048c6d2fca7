/** With a trace, blame for lateness goes to the ranks and the code at which the chains of waiting start. */
import { sumOf } from "../../model/lists.ts";
import { nameRanks } from "../../model/ranges.ts";
import { formatSeconds } from "../../model/units.ts";
import { nameSite, siteOf, spentIn } from "../names.ts";
import type { Finding } from "../results.ts";
import type { RootCause } from "../trace/result.ts";
import { chiefRanks, mostListed } from "../trace/result.ts";
import { coversRun } from "../waiting/coverage.ts";
import { type Facts, inRole } from "./facts.ts";
import type { Load } from "./load.ts";

/** The culprits without those that only passed lateness on: they have no more work, and no large cause is theirs. */
function originators(culprits: readonly number[], causes: readonly RootCause[], load: Load): readonly number[] {
  const blamed = causes.map(chiefRanks);
  // A list that was cut short clears nobody.
  if (blamed.some(({ length }) => length === mostListed)) return culprits;
  const traced = new Set(blamed.flat());
  return culprits.filter((rank) => traced.has(rank) || load.isLate(rank));
}

/** The waiting due to a cause, and to the same ranks in other compute bursts that are mostly in the same code. */
function waitingDueTo(cause: RootCause, all: readonly RootCause[]): number {
  if (!cause.code?.length) return cause.seconds;
  const keyOf = (one: RootCause) => one.code?.length && `${nameRanks(chiefRanks(one))} ${spentIn(one.code[0])}`;
  return sumOf(all, (other) => (!other.inMpi && keyOf(other) === keyOf(cause) ? other.seconds : 0));
}

export function withRootCause(facts: Facts, load: Load, finding: Finding): Finding {
  const { profile, trace } = facts;
  if (!trace || !coversRun(trace)) return finding;
  const causes = trace.rootCauses.filter(({ inMpi, seconds }) => !inMpi && seconds >= finding.seconds / 4);
  const named = new Set(finding.culprits);
  const confirming = causes.find((cause) => chiefRanks(cause).some((rank) => named.has(rank)));
  const cause = confirming ?? causes.at(0);
  if (!cause) return finding;
  const [after, before] = [cause.after, cause.before].map((path) => (path < 0 ? null : siteOf(profile, path)));
  const between = `in the code between ${after ? nameSite(after) : "MPI_Init"} and ${before ? nameSite(before) : "the end"}`;
  const code = cause.code?.length ? `above all ${spentIn(cause.code[0])}` : between;
  const ranks = chiefRanks(cause);
  const traced = `The trace shows where the delay starts: on ${nameRanks(ranks)}, ${code}. The ranks wait ${formatSeconds(waitingDueTo(cause, trace.rootCauses))} in all because of it.`;
  const ends = [after && inRole("late after", after), before && inRole("late to", before)].filter(
    (end) => end !== null,
  );
  const large = causes.filter(({ seconds }) => seconds >= cause.seconds / 4);
  const blamesAll = ranks.length === Math.min(facts.times.ranks, mostListed);
  return {
    ...finding,
    culprits: confirming ? originators(finding.culprits, large, load) : blamesAll ? finding.culprits : ranks,
    evidence: [...finding.evidence, traced],
    sites: [...finding.sites, ...ends.filter((end) => !finding.sites.some(({ path }) => path === end.path))],
  };
}
