/** The efficiencies of the POP centre of excellence, from each rank's time outside MPI. */

import type { Profile } from "../model/profile.ts";
import type { Efficiency, PopEfficiency } from "./results.ts";
import { spreadOf } from "./spread.ts";
import { rankTimes } from "./times.ts";
import type { TraceSummary } from "./trace/result.ts";
import { coversRun } from "./waiting/coverage.ts";

/** Ranks whose time is NaN are left out. */
export function popEfficiency(usefulSeconds: ArrayLike<number>, wallSeconds: number): PopEfficiency {
  const useful = spreadOf(usefulSeconds);
  if (!useful || !(wallSeconds > 0)) return { parallel: null, loadBalance: null, communication: null };
  const loadBalance = useful.max > 0 ? Math.min(1, useful.mean / useful.max) : 1;
  const communication = Math.min(1, useful.max / wallSeconds);
  return { parallel: loadBalance * communication, loadBalance, communication };
}

/** The mean over each host's ranks; NaN for a host with no known value. */
function hostMeans(profile: Profile, values: Float64Array): Float64Array {
  const sums = new Float64Array(profile.hosts.length);
  const counts = new Float64Array(profile.hosts.length);
  profile.ranks.host.forEach((host, rank) => {
    if (host < 0 || Number.isNaN(values[rank])) return;
    sums[host] += values[rank];
    counts[host]++;
  });
  return sums.map((sum, host) => sum / counts[host]);
}

export function efficiency(
  profile: Profile,
  trace: TraceSummary | null = null,
  times = rankTimes(profile),
): Efficiency {
  const useful = spreadOf(times.useful);
  const busiestHost = profile.hosts.length > 1 ? spreadOf(hostMeans(profile, times.useful))?.max : undefined;
  const byHost = useful && busiestHost;
  const wholeTrace = trace && coversRun(trace) ? trace : null;
  return {
    ...popEfficiency(times.useful, times.seconds),
    betweenHosts: byHost ? Math.min(1, useful.mean / busiestHost) : null,
    withinHosts: byHost ? Math.min(1, busiestHost / useful.max) : null,
    serialisation: wholeTrace?.serialisation ?? null,
    transfer: wholeTrace?.transfer ?? null,
  };
}
