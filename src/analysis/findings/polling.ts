/** Polls that find nothing and keep a rank from its work. Those of a rank that has nothing else to do cost no time. */
import { sumOf } from "../../model/lists.ts";
import { counted, formatCount, formatSeconds } from "../../model/units.ts";
import { nameSite } from "../names.ts";
import type { Finding, SiteCost } from "../results.ts";
import { type Facts, findingOf, functionAt, inRole, overPaths, ranksAbove } from "./facts.ts";
import { manyCalls } from "./overheads.ts";
import { atMost, factorFor, gainOf, stakeOf, sumByRank } from "./stakes.ts";

interface Polling {
  readonly site: SiteCost;
  readonly empty: number;
  readonly found: number;
  /** The part of the site's time that went into polls that found nothing, without the probe's own cost. */
  readonly share: number;
}

function pollingAt(facts: Facts, site: SiteCost): Polling {
  const empty = overPaths(facts, site, (path) => path.emptyCount);
  const measuring = empty * (facts.profile.run.probeSecondsPerCall ?? 0);
  const seconds = Math.max(0, overPaths(facts, site, (path) => path.emptySeconds) - measuring);
  return { site, empty, found: (site.count ?? 0) - empty, share: seconds / (site.totalSeconds ?? 0) };
}

/** Where `lateness` explains the waiting in a poll, the loop around it only waits. */
export function findBusyPolling(facts: Facts, lateness: readonly Finding[]): Finding[] {
  const waits = lateness.flatMap(({ sites }) => sites.filter(({ role }) => role === "waits in"));
  const waitedIn = new Set(waits.map(({ path }) => path));
  const meanSeconds = ({ site, share }: Polling): number => (share * (site.totalSeconds ?? 0)) / facts.times.ranks;
  const busy = facts.sites
    .filter((site) => functionAt(facts, site).kind === "poll" && !waitedIn.has(site.path))
    .map((site) => pollingAt(facts, site))
    .filter((polling) => polling.empty >= Math.max(manyCalls, 10 * polling.found) && meanSeconds(polling) > 0)
    .sort((a, b) => meanSeconds(b) - meanSeconds(a));
  if (!(sumOf(busy, meanSeconds) * facts.times.ranks >= facts.least)) return [];
  const shares = new Map(busy.flatMap(({ site, share }) => site.paths.map((path) => [path, share] as const)));
  const saved = sumByRank(facts, [...shares.keys()], ({ seconds }, path) => seconds * (shares.get(path) ?? 0));
  const estimate = gainOf(facts, saved, true);
  const stake = atMost(
    stakeOf(facts, estimate, () => ({ callFactors: factorFor([...shares.keys()], 0) }), true),
    estimate,
  );
  const [{ site, empty, found, share }] = busy;
  const others =
    busy.length > 1 ? ` The program polls like this at ${counted(busy.length - 1, "other line")} too.` : "";
  return [
    findingOf(facts, {
      kind: "busy-polling",
      ...stake,
      culprits: ranksAbove(facts, saved),
      message: `${nameSite(site)} is called ${formatCount(empty + found)} times, and only ${formatCount(found)} of the calls find anything.${others}`,
      evidence: [
        `Each of the others takes about ${formatSeconds((share * (site.totalSeconds ?? 0)) / empty)}, not counting the cost of measuring it.`,
      ],
      advice: "Do more work between two polls, for instance by polling only in every hundredth pass of the loop.",
      sites: busy.slice(0, 3).map((polling) => inRole("polls in", polling.site)),
    }),
  ];
}
