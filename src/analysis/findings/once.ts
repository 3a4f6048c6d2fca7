/** Tells a delay that is paid once, as in set-up or final output, from one that grows with the length of the run. */

import { needsPartner } from "../../model/functions.ts";
import { largestOf, sumOf } from "../../model/lists.ts";
import { nameRanks } from "../../model/ranges.ts";
import { counted } from "../../model/units.ts";
import { agreeing } from "../../model/words.ts";
import type { Finding } from "../results.ts";
import { spreadOf } from "../spread.ts";
import { type Facts, forEachPathOf, meanOver } from "./facts.ts";
import type { Place } from "./places.ts";

/** A rank that depends on others this often through one call path is in its main loop. */
const leastSteps = 10;
/** One call must hold this share of the waiting. */
const leastShare = 0.75;

function stepsOf({ profile }: Facts, rank: number): number {
  const { paths, pathRanks, functions } = profile;
  let steps = 0;
  forEachPathOf(profile, rank, (path, row) => {
    const called = functions[paths?.[path].function ?? -1];
    if (needsPartner(called) && called.kind !== "send") steps = Math.max(steps, pathRanks?.count[row] ?? 0);
  });
  return steps;
}

/** How the waiting came about if it came only once; `null` if it is spread over many calls. */
function occasionOf({ profile, times }: Facts, places: readonly Place[], finding: Finding): string | null {
  const waitedAt = places.filter(({ site }) =>
    finding.sites.some(({ path, role }) => path === site.path && ["waits in", "lags in"].includes(role)),
  );
  const atEnd = meanOver(finding.culprits, times.active) - (spreadOf(times.active)?.min ?? 0);
  const longest = sumOf(waitedAt, ({ site, wait }) => {
    const call = largestOf(site.paths, (path) => profile.paths?.[path].maxSeconds);
    const waited = largestOf(wait, (seconds) => seconds);
    return call >= leastShare * waited ? waited : 0;
  });
  const all = atEnd + sumOf(waitedAt, ({ wait }) => largestOf(wait, (seconds) => seconds));
  if (!(all >= leastShare * finding.seconds && longest + atEnd >= leastShare * all)) return null;
  return atEnd > longest ? "at the end of the run" : "in a single call, as at the start or end of a run";
}

/** A program without a main loop that communicates may do all its work before a single call, so nothing is said of it. */
export function notingOnce(facts: Facts, places: readonly Place[], finding: Finding): Finding {
  const { culprits, kind } = finding;
  const steps = culprits.length > 0 && kind !== "slow-host" ? stepsOf(facts, culprits[0]) : 0;
  const occasion = steps >= leastSteps && occasionOf(facts, places, finding);
  if (!occasion) return finding;
  const once =
    `This cost is paid once, ${occasion}, and not in each of the ${counted(steps, "step")}. ` +
    "It will not grow with a longer run, unless that does the same thing again.";
  const advice =
    `If real runs are much longer, leave it. Otherwise find what ${nameRanks(culprits)} ${agreeing(culprits, "does", "do")} ` +
    "only once, such as setting up, compiling a kernel or writing results. Share that among the ranks or, to gain " +
    "more, do it outside the run.";
  return {
    ...finding,
    paidOnce: true,
    message: `${finding.message} ${once}`,
    advice: kind === "serial-io" ? finding.advice : advice,
  };
}
