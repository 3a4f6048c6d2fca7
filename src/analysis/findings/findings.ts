/** Everything worth changing in a run. Each finder stays silent where the profile lacks what it needs. */
import { largestOf } from "../../model/lists.ts";
import type { Finding } from "../results.ts";
import { findCpuShortage, withoutShortage } from "./cpus.ts";
import { type Facts, leastAtStake } from "./facts.ts";
import { findIdleThreads } from "./idle-threads.ts";
import { findSmallIo } from "./io.ts";
import { findLateness } from "./lateness.ts";
import { findLeaks, findUnreceived } from "./leftovers.ts";
import { findFrequentCollectives, findSmallMessages } from "./overheads.ts";
import { findBusyPolling } from "./polling.ts";
import { findFunnels } from "./root.ts";

/** Largest first, except that contention leads, since it distorts the others. */
export function findAll(facts: Facts): Finding[] {
  const lateness = findLateness(facts);
  const shortages = findCpuShortage(facts, lateness);
  const inProgram = [
    ...lateness,
    ...[findFunnels, findSmallMessages, findFrequentCollectives, findSmallIo, findIdleThreads].flatMap((find) =>
      find(facts),
    ),
    ...findBusyPolling(facts, lateness),
  ];
  // A stake is judged against the run as it would be with enough CPUs, since that is where it applies.
  const least = leastAtStake(facts.times.seconds - largestOf(shortages, ({ seconds }) => seconds));
  const remaining = withoutShortage(facts, shortages, inProgram).filter(({ seconds }) => seconds >= least);
  const leads = ({ kind }: Finding): number => Number(kind === "cpu-contention");
  const ranked = [...shortages, ...remaining].sort((a, b) => leads(b) - leads(a) || b.seconds - a.seconds);
  return [
    ...ranked.filter((finding, index) => !ranked.slice(0, index).some((larger) => haveOneCause(larger, finding))),
    ...findUnreceived(facts),
    ...findLeaks(facts),
  ].map((finding) => ({ ...finding, predictedSeconds: predictedAfter(facts, finding) }));
}

/** One rank's many small writes are both small and serial. */
function haveOneCause(a: Finding, b: Finding): boolean {
  return [a.kind, b.kind].sort().join() === "serial-io,small-io" && a.culprits.join() === b.culprits.join();
}

function predictedAfter({ wallSeconds }: Facts, { seconds }: Finding): number | null {
  return seconds > 0 && wallSeconds !== null ? Math.max(0, wallSeconds - seconds) : null;
}
