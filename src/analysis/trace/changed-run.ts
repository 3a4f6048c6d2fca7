/** Replays a trace for nothing but the times of a changed run. */
import type { Trace } from "../../model/trace.ts";
import type { StepEnds } from "./balance.ts";
import type { BurstLengths, Change } from "./change.ts";
import { Forecast } from "./forecast.ts";
import { Player } from "./player.ts";
import type { ChangedRun } from "./result.ts";

/** Yields now and then with the share that is done, so that the caller can show progress. */
export function* playChange(trace: Trace, stepEnds: StepEnds, change: Change): Generator<number, ChangedRun> {
  const forecast = new Forecast(trace, change, stepEnds);
  const noListener = {};
  const listeners = trace.threads.map(() => noListener);
  const player = new Player(trace, listeners, { endsAtFirstStop: true, forecast });
  yield* player.batches();
  if (player.isSpoiled) return yield* playChange({ ...trace, regularUntil: player.regularUntil }, stepEnds, change);
  const [computeSeconds, callSeconds] = [0, 1].map(() => new Float64Array(trace.run.ranks).fill(Number.NaN));
  let [measuredEnd, changedEnd] = [0, 0];
  const scaledBursts: BurstLengths[] = [];
  for (const { rank, reached, clock } of player.finishRanks()) {
    scaledBursts.push(...clock.pace.scaledBursts.values());
    computeSeconds[rank] = clock.computeSeconds;
    callSeconds[rank] = clock.callSeconds;
    measuredEnd = Math.max(measuredEnd, reached);
    changedEnd = Math.max(changedEnd, clock.now);
  }
  const { unmatchedReceives, wildcardReceives } = player.matcher;
  const savedSeconds = measuredEnd - changedEnd;
  return {
    savedSeconds,
    computeSeconds,
    callSeconds,
    scaledBursts,
    stop: player.stop,
    unmatchedReceives,
    wildcardReceives,
  };
}

export function changedRun(trace: Trace, stepEnds: StepEnds, change: Change): ChangedRun {
  const playing = playChange(trace, stepEnds, change);
  for (;;) {
    const { done, value } = playing.next();
    if (done) return value;
  }
}
