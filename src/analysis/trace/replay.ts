/** Replays a trace for its waiting, the causes of that, its critical path and its time on an ideal network. */
import { sumOf } from "../../model/lists.ts";
import { waitKinds } from "../../model/playback.ts";
import type { Watch } from "../../model/progress.ts";
import type { Trace } from "../../model/trace.ts";
import { Analyst, Ledger } from "./analyst.ts";
import { describePath } from "./critical.ts";
import type { Lane } from "./lane.ts";
import { Player } from "./player.ts";
import type { Replay, TraceSummary } from "./result.ts";

/** How the run ends. Each is the latest or largest of all ranks. */
interface Finish {
  seconds: number;
  /** The same moment on an ideal network. */
  idealSeconds: number;
  /** Time outside MPI. */
  mostUseful: number;
  /** The end of work, which is earlier for a rank that got stuck, and the lane that did it. */
  worked: number;
  lastLane: number;
}

/** For each rank, the thread that made its last call. */
function leadingLanes(lanes: readonly Lane[], analysts: readonly Analyst[]): Lane[] {
  const leading: Lane[] = [];
  for (const lane of lanes) {
    const rival = leading.at(-1);
    if (rival?.rank !== lane.rank) leading.push(lane);
    else if (analysts[lane.index].lastCall > analysts[rival.index].lastCall) leading[leading.length - 1] = lane;
  }
  return leading;
}

function finishOf({ lanes, stop }: Player, analysts: readonly Analyst[]): Finish {
  const finish = { seconds: 0, idealSeconds: 0, mostUseful: 0, worked: Number.NEGATIVE_INFINITY, lastLane: 0 };
  for (const { index, thread, reached, ideal } of leadingLanes(lanes, analysts)) {
    const end = Math.max(reached, Math.min(thread.end, stop?.seconds ?? thread.end));
    const { mpiSeconds, stuckAt } = analysts[index];
    finish.seconds = Math.max(finish.seconds, end);
    finish.idealSeconds = Math.max(finish.idealSeconds, ideal + end - reached);
    finish.mostUseful = Math.max(finish.mostUseful, end - thread.start - mpiSeconds);
    if (Math.min(end, stuckAt) <= finish.worked) continue;
    finish.worked = Math.min(end, stuckAt);
    finish.lastLane = index;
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
  readonly ledger: Ledger;
  readonly analysts: readonly Analyst[];
  readonly player: Player;
}

/** Damage is found only by playing, when other threads may be past it. Then it starts again, knowing where that is. */
async function play(trace: Trace, watch: Watch): Promise<Playing> {
  const ledger = new Ledger(trace);
  const analysts = trace.threads.map((_, lane) => new Analyst(ledger, lane));
  const player = new Player(trace, analysts, { wary: true, eager: true });
  await player.play(watch, "Replaying the trace");
  const { regularUntil, isSpoiled } = player;
  return isSpoiled ? play({ ...trace, regularUntil }, watch) : { ledger, analysts, player };
}

/** The trace must have a thread. Its `regularUntil` is given back with all that the replay found. */
export async function replayTrace(trace: Trace, watch: Watch = {}): Promise<Replay & Pick<Trace, "regularUntil">> {
  const { ledger, analysts, player } = await play(trace, watch);
  const { matcher, stop, correctedCalls, largestCorrectionSeconds } = player;
  const { seconds, idealSeconds, mostUseful, worked, lastLane } = finishOf(player, analysts);
  const firstCalls = analysts.map(({ firstCall }) => firstCall);
  const criticalSpans = ledger.hops.walkBack(trace.threads, firstCalls, lastLane, worked);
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
  return { summary, waits, criticalSpans, regularUntil: player.regularUntil };
}
