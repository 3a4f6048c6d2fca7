/** Replays a trace that is written as text, and gives what was found as text too. */
import { replayTrace } from "../../src/analysis/trace/replay.ts";
import type { Burst, CostlyBurst } from "../../src/analysis/trace/result.ts";
import { waitKinds } from "../../src/model/playback.ts";
import { siteIn, type TraceSpec, textTrace } from "./traces.ts";

const round = (seconds: number) => Number(seconds.toFixed(6));

export async function replay(threads: string[][], spec: TraceSpec = {}) {
  const trace = textTrace(threads, spec);
  const { summary, waits, criticalSpans: spans } = await replayTrace(trace);
  const name = ({ after, before, inMpi }: Burst) =>
    inMpi ? `in ${siteIn(trace, before)}` : `${siteIn(trace, after)} to ${siteIn(trace, before)}`;
  const listed = (rows: readonly CostlyBurst[]) =>
    rows.flatMap((row) => row.ranks.map(({ rank, seconds }) => `rank ${rank} ${name(row)}: ${round(seconds)}`));
  return {
    ...summary,
    waits: Array.from(waits.rank, (rank, row) => {
      const peer = waits.peer[row] < 0 ? "" : ` ${waits.peer[row]}`;
      return `rank ${rank} ${siteIn(trace, waits.path[row])} ${waitKinds[waits.kind[row]]}${peer}: ${round(waits.seconds[row])}`;
    }).sort(),
    causes: listed(summary.rootCauses),
    path: listed(summary.criticalPath.stretches),
    spans: Array.from(spans.thread, (location, row) => `${location}: ${spans.start[row]}..${spans.end[row]}`),
  };
}
