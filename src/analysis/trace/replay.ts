/** Replays a trace for its waiting, the causes of that, its critical path and its time on an ideal network. */
import { largestOf, sumOf } from "../../model/lists.ts";
import { waitKinds } from "../../model/playback.ts";
import type { Watch } from "../../model/progress.ts";
import type { Trace } from "../../model/trace.ts";
import { Analyst, Ledger } from "./analyst.ts";
import { describePath } from "./critical.ts";
import type { Lane } from "./lane.ts";
import { Player } from "./player.ts";
import type { Replay, TraceSummary } from "./result.ts";

interface Finish {
  readonly lane: number;
  readonly end: number;
  /** The same moment on an ideal network. */
  readonly ideal: number;
  /** The end of its work, which is earlier if it got stuck. */
  readonly worked: number;
  /** Its time outside MPI. */
  readonly useful: number;
}

/** How each rank ends, judged by the thread that made its last call. */
function finishes(player: Player, analysts: readonly Analyst[]): Finish[] {
  const leading = new Map<number, Lane>();
  for (const lane of player.lanes) {
    const rival = leading.get(lane.rank);
    if (!rival || analysts[lane.index].lastCall > analysts[rival.index].lastCall) leading.set(lane.rank, lane);
  }
  return [...leading.values()].map(({ index, thread, reached, ideal }) => {
    const end = Math.max(reached, Math.min(thread.end, player.stop?.seconds ?? thread.end));
    const { mpiSeconds, stuckAt } = analysts[index];
    const useful = end - thread.start - mpiSeconds;
    return { lane: index, end, ideal: ideal + end - reached, worked: Math.min(end, stuckAt), useful };
  });
}

function waitingByKind(waits: Replay["waits"]): TraceSummary["waitSeconds"] {
  const sums = waitKinds.map(() => 0);
  for (let row = 0; row < waits.length; row++) sums[waits.kind[row]] += waits.seconds[row];
  return Object.fromEntries(waitKinds.map((kind, at) => [kind, sums[at]])) as TraceSummary["waitSeconds"];
}

const ratio = (part: number, whole: number): number => (whole > 0 ? Math.min(1, part / whole) : 1);

interface Playing {
  readonly ledger: Ledger;
  readonly analysts: readonly Analyst[];
  readonly player: Player;
}

/** Damage is found only by playing, when other threads may be past it. Then it starts again, knowing where that is. */
async function play(trace: Trace, shortcutsUntil: number, watch: Watch): Promise<Playing> {
  const ledger = new Ledger(trace);
  const analysts = trace.threads.map((_, lane) => new Analyst(ledger, lane));
  const player = new Player(trace, analysts, { wary: true, shortcutsUntil });
  await player.play(watch, "Replaying the trace");
  const { spoiledAt } = player;
  return spoiledAt === null ? { ledger, analysts, player } : play(trace, spoiledAt, watch);
}

/** The trace must have a thread. */
export async function replayTrace(trace: Trace, watch: Watch = {}): Promise<Replay> {
  const { ledger, analysts, player } = await play(trace, trace.stopsAt, watch);
  const { matcher, stop, correctedCalls, largestCorrectionSeconds } = player;
  const ends = finishes(player, analysts);
  const last = ends.reduce((latest, finish) => (finish.worked > latest.worked ? finish : latest));
  const seconds = largestOf(ends, ({ end }) => end);
  const idealSeconds = largestOf(ends, ({ ideal }) => ideal);
  const mostUseful = largestOf(ends, ({ useful }) => useful);
  const firstCalls = analysts.map(({ firstCall }) => firstCall);
  const criticalSpans = ledger.hops.walkBack(trace.threads, firstCalls, last.lane, last.worked);
  const waits = ledger.waits.finish();
  const summary: TraceSummary = {
    seconds,
    calls: sumOf(analysts, ({ calls }) => calls),
    bytes: trace.bytes,
    stop,
    untracedRanks: trace.run.ranks - ledger.tracedRanks,
    clock: { ...trace.clock, correctedCalls, largestCorrectionSeconds },
    messages: {
      matched: matcher.matched,
      unmatchedSends: matcher.sends - matcher.matched,
      unmatchedReceives: matcher.unmatchedReceives,
    },
    doubtful: trace.hasGaps && matcher.sends + matcher.unmatchedReceives > matcher.matched,
    waitSeconds: waitingByKind(waits),
    rootCauses: ledger.blame.rootCauses(ledger.stretches),
    criticalPath: await describePath(trace, criticalSpans, ledger.stretches, watch),
    idealSeconds,
    serialisation: ratio(mostUseful, idealSeconds),
    transfer: ratio(idealSeconds, seconds),
  };
  return { summary, waits, criticalSpans };
}
