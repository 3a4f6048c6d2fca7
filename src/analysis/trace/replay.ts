/** Replays a trace for its waiting, the causes of that, its critical path and its time on an ideal network. */
import { sumOf } from "../../model/lists.ts";
import { waitKinds } from "../../model/playback.ts";
import type { Watch } from "../../model/progress.ts";
import type { Trace } from "../../model/trace.ts";
import { idealNetwork } from "./change.ts";
import { describePath } from "./critical-path.ts";
import { Forecast } from "./forecast.ts";
import { Player } from "./player.ts";
import type { Replay, TraceSummary } from "./result.ts";
import { SharedTotals, WaitAnalysis } from "./wait-analysis.ts";

/** How the run ends. Each is the latest or largest of all ranks. */
interface Finish {
  seconds: number;
  /** The same moment on an ideal network. */
  idealSeconds: number;
  /** Time outside MPI. */
  mostUseful: number;
  /** The end of work, which is earlier for a rank that got stuck, and the location that did it. */
  worked: number;
  lastLocation: number;
}

function finishOf(player: Player, analyses: readonly WaitAnalysis[]): Finish {
  const finish = { seconds: 0, idealSeconds: 0, mostUseful: 0, worked: Number.NEGATIVE_INFINITY, lastLocation: 0 };
  for (const location of player.finishRanks()) {
    const { index, thread, reached: end, clock } = location;
    const { mpiSeconds, stuckAt } = analyses[index];
    finish.seconds = Math.max(finish.seconds, end);
    finish.idealSeconds = Math.max(finish.idealSeconds, clock.now);
    finish.mostUseful = Math.max(finish.mostUseful, end - thread.start - mpiSeconds);
    if (Math.min(end, stuckAt) <= finish.worked) continue;
    finish.worked = Math.min(end, stuckAt);
    finish.lastLocation = index;
  }
  return finish;
}

function waitingByKind(waits: Replay["waits"]): TraceSummary["waitSeconds"] {
  const sums = waitKinds.map(() => 0);
  for (let row = 0; row < waits.length; row++) sums[waits.kind[row]] += waits.seconds[row];
  return Object.fromEntries(waitKinds.map((kind, at) => [kind, sums[at]])) as TraceSummary["waitSeconds"];
}

const ratio = (part: number, whole: number): number => (whole > 0 ? Math.min(1, part / whole) : 1);

interface Playing {
  readonly totals: SharedTotals;
  readonly analyses: readonly WaitAnalysis[];
  readonly player: Player;
}

/** Damage is found only by playing, when other threads may be past it. Then it starts again, knowing where that is. */
async function play(trace: Trace, watch: Watch): Promise<Playing> {
  const totals = new SharedTotals(trace);
  const analyses = trace.threads.map((_, location) => new WaitAnalysis(totals, location));
  const player = new Player(trace, analyses, {
    endsAtFirstStop: true,
    forecast: new Forecast(trace, idealNetwork(trace)),
  });
  await player.play(watch, "Replaying the trace");
  const { regularUntil, isSpoiled } = player;
  return isSpoiled ? play({ ...trace, regularUntil }, watch) : { totals, analyses, player };
}

/** The trace must have a thread. Its `regularUntil` is given back with all that the replay found. */
export async function replayTrace(trace: Trace, watch: Watch = {}): Promise<Replay & Pick<Trace, "regularUntil">> {
  const { totals, analyses, player } = await play(trace, watch);
  const { matcher, stop, correctedCalls, largestCorrectionSeconds } = player;
  const { seconds, idealSeconds, mostUseful, worked, lastLocation } = finishOf(player, analyses);
  const firstCalls = analyses.map(({ firstCall }) => firstCall);
  const criticalSpans = totals.releases.walkBack(trace.threads, firstCalls, lastLocation, worked);
  const waits = totals.waits.finish();
  const summary: TraceSummary = {
    seconds,
    calls: sumOf(analyses, ({ calls }) => calls),
    bytes: trace.bytes,
    stop,
    untracedRanks: trace.run.ranks - totals.tracedRanks,
    clock: { ...trace.clock, correctedCalls, largestCorrectionSeconds },
    messages: {
      matched: matcher.matched,
      unmatchedSends: matcher.sends - matcher.matched,
      unmatchedReceives: matcher.unmatchedReceives,
    },
    doubtful: trace.hasGaps && matcher.sends + matcher.unmatchedReceives > matcher.matched,
    waitSeconds: waitingByKind(waits),
    rootCauses: totals.causes.costliest(totals.bursts),
    criticalPath: await describePath(trace, criticalSpans, totals.bursts, watch),
    idealSeconds,
    serialisation: ratio(mostUseful, idealSeconds),
    transfer: ratio(idealSeconds, seconds),
  };
  return { summary, waits, criticalSpans, regularUntil: player.regularUntil };
}
