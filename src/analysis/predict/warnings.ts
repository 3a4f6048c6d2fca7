/** Where a replay cannot be trusted. It keeps the order of the measured run, and the work that was measured. */
import { sumOf } from "../../model/lists.ts";
import { eagerLimitBytes } from "../../model/network.ts";
import type { Profile } from "../../model/profile.ts";
import { counted, formatSeconds, formatShare } from "../../model/units.ts";
import { firstFew } from "../../model/words.ts";
import { type RankTimes, sumOfCalls } from "../times.ts";
import type { ChangedRun } from "../trace/result.ts";
import type { Speedups } from "./faster.ts";
import type { Proposal } from "./results.ts";

/** Calls with less of the run than this cannot mislead by much. */
const leastShare = 0.02;
/** Ranks that queued for a CPU for more of their time did not run as they would on their own. */
const mostQueuedShare = 0.1;

/** The names of the functions that pass a test, if together they take enough time to matter. */
function costly(profile: Profile, times: RankTimes, test: (called: Profile["functions"][number]) => unknown): string {
  const { calls, functions } = profile;
  const chosen = functions.map((called) => Boolean(test(called)));
  let seconds = 0;
  for (let row = 0; row < calls.length; row++) if (chosen[calls.function[row]]) seconds += calls.seconds[row];
  return seconds > leastShare * times.totalSeconds ? firstFew(functions.filter(test).map(({ name }) => name)) : "";
}

/** Polls that are far apart take little time, and still decide how long their loop runs. */
function pollsMuch(profile: Profile, times: RankTimes): boolean {
  const empty = (profile.paths ?? []).reduce((sum, path) => sum + (path.emptyCount || 0), 0);
  const inPolls = sumOfCalls(profile, profile.calls.seconds, (kind) => kind === "poll");
  return empty >= 20 * times.ranks || inPolls > leastShare * times.totalSeconds;
}

function queuedShareOf({ samples }: Profile, times: RankTimes): number {
  const { thread = [], queuedSeconds = [] } = samples?.threads ?? {};
  let queued = 0;
  for (let row = 0; row < thread.length; row++) if (thread[row] === 0) queued += queuedSeconds[row] || 0;
  return queued / times.totalSeconds;
}

function hasLargeCollectives({ paths, functions }: Profile): boolean {
  return (paths ?? []).some((path) => functions[path.function].shape && path.sentBytes >= path.count * eagerLimitBytes);
}

/**
 * Whether the faster code shares its bursts with other code, and those differ in length by over half their mean. It may
 * then run only in the long ones, as output does every so many steps, while the replay shortens them all.
 */
function sharesUnevenBursts({ samples }: Profile, { scaledBursts }: ChangedRun, { stackFactors }: Speedups): boolean {
  const all = sumOf(scaledBursts, ({ sum }) => sum);
  const uneven = sumOf(scaledBursts, ({ count, sum, sumOfSquares }) =>
    count * sumOfSquares > 1.25 * sum ** 2 ? sum : 0,
  );
  const faster = (samples?.stacks ?? []).filter(({ mainThread }, id) => mainThread && stackFactors[id] !== 1);
  return uneven > all / 3 && sumOf(faster, ({ seconds }) => seconds) < 0.9 * all;
}

export function warningsOf(
  profile: Profile,
  times: RankTimes,
  changed: ChangedRun,
  speedups: Speedups,
  { bytesPerSecond }: Proposal,
): string[] {
  const { wildcardReceives, stop, unmatchedReceives } = changed;
  const inAnyOrder = costly(profile, times, ({ completes }) => completes === "any" || completes === "some");
  const unnamed = costly(profile, times, ({ hidesWaiting, epoch }) => hidesWaiting || epoch);
  const queued = queuedShareOf(profile, times);
  return [
    ...speedups.warnings,
    sharesUnevenBursts(profile, changed, speedups) &&
      "The faster code runs in steps of very different lengths. The replay shortens them all alike, which may be far " +
        "off if it runs only in some. Mark it as a region to have it timed exactly.",
    stop && `The trace ends after ${formatSeconds(stop.seconds)}. The rest of the run is taken to stay as it was.`,
    profile.run.status !== "complete" && "The run is not complete, so the prediction is of the part that was recorded.",
    unmatchedReceives > 0 &&
      `The trace lacks the send for ${counted(unmatchedReceives, "receive")}, whose time the replay leaves as it was.`,
    pollsMuch(profile, times) &&
      "The program polls with MPI_Test, MPI_Iprobe or similar calls. The replay keeps all that ran between the polls, " +
        "although a real run would poll more or less often.",
    wildcardReceives > 0 &&
      `${counted(wildcardReceives, "wildcard receive")} (MPI_ANY_SOURCE) had a choice of senders. The replay keeps the ` +
        "order in which their messages came, although a real run may differ and hand out its work differently.",
    inAnyOrder &&
      `${inAnyOrder} may complete requests in another order after the change, which the replay cannot foresee.`,
    unnamed &&
      `The trace does not name the ranks for which ${unnamed} waited, so the replay infers them from the times.`,
    Number.isFinite(bytesPerSecond) &&
      hasLargeCollectives(profile) &&
      "Large collectives are timed as if each link sent and received at once. An MPI that does one after the other needs up to twice as long for them.",
    profile.ranks.threads.some((threads) => threads > 1) &&
      "Several threads of a rank call MPI. The replay does not know how they wait for each other.",
    queued > mostQueuedShare &&
      `The ranks queued for a CPU for ${formatShare(queued)} of their time, which the prediction counts as computing. ` +
        "Record the run on idle hosts.",
  ].filter((warning): warning is string => Boolean(warning));
}
