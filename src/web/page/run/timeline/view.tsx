import type { JSX } from "preact";
import { burstDescriber } from "../../../../analysis/views/burst-code.ts";
import { type LaneTimeline, sumCalls } from "../../../../analysis/views/lanes.ts";
import { pathMask, rankMask } from "../../../../analysis/views/narrow.ts";
import { pathWord } from "../../../../display/run.ts";
import { timelineNotes } from "../../../../display/timeline.ts";
import { counted, formatSeconds } from "../../../../model/units.ts";
import { load, useLoaded } from "../../blocks.ts";
import { Card, Notes } from "../../parts/card.tsx";
import { describeCode, useRankData } from "../ranks/times.ts";
import { RunHeat } from "../ranks/view.tsx";
import { openProfile, type Scope, type ViewProps } from "../scope.ts";
import { Causes } from "./causes.tsx";
import { LanesCard } from "./lanes.tsx";
import type { Scene } from "./scene.ts";

async function sceneOf({ page, selection }: Scope): Promise<Scene | undefined> {
  if (!page.timeline) return undefined;
  const [timeline, profile] = await Promise.all([
    load(page.timeline),
    openProfile(page, ["paths", "samples", "stackRanks"]),
  ]);
  const chosenPaths = pathMask(profile, selection);
  const chosenRanks = rankMask(profile.run.ranks, selection);
  return {
    timeline,
    profile,
    chosenPaths,
    burstBefore: burstDescriber(profile, timeline),
    chosenLanes: Uint8Array.from(timeline.lanes, ({ rank }) => chosenRanks[rank]),
    sums: sumCalls(timeline.calls, (row) => chosenPaths[timeline.calls.path[row]] !== 0),
  };
}

/** For a page that holds only a part of its trace. */
function WholeRun({ scope, timeline }: ViewProps & { timeline: LaneTimeline }): JSX.Element {
  const data = useRankData(scope);
  const { fromSeconds, toSeconds, traceSeconds, shortened } = timeline;
  const next = toSeconds < traceSeconds ? toSeconds : 0;
  const [from, until] = [next, Math.min(traceSeconds, next + toSeconds - fromSeconds)].map(
    (time) => +time.toPrecision(5),
  );
  return (
    <Card title="The whole run" about={formatSeconds(traceSeconds)}>
      <p class="lead">
        {shortened ? "The trace is too large for one page, so the" : "The"} timeline holds only{" "}
        {formatSeconds(fromSeconds)} to {formatSeconds(toSeconds)}. Pick another window, in seconds, and if you like
        fewer ranks with <code>--ranks</code>:{" "}
        <code class="command">{`rankscope view ${pathWord(scope.page.path)} --from ${from} --until ${until}`}</code>
      </p>
      {data && <RunHeat scope={scope} data={data} />}
    </Card>
  );
}

export function TimelineView({ scope }: ViewProps): JSX.Element | null {
  const scene = useLoaded(() => sceneOf(scope), [scope.selection]);
  if (!scene) return null;
  const { timeline } = scene;
  const { trace } = scope.page.report;
  const isPart = timeline.shortened || timeline.fromSeconds > 0 || timeline.toSeconds < timeline.traceSeconds;
  const code = describeCode(scope);
  const about = `${counted(timeline.calls.length, "call")} and ${counted(timeline.messages.length, "message")}`;
  const ranks = new Set(timeline.lanes.map(({ rank }) => rank)).size;
  const ofSome = ranks < scene.profile.run.ranks ? `, on ${ranks} of ${counted(scene.profile.run.ranks, "rank")}` : "";
  return (
    <>
      <Notes notes={timelineNotes(scope.page.report, scope.page.stuck?.summary)} />
      {isPart && <WholeRun scope={scope} timeline={timeline} />}
      {timeline.lanes.length > 0 && <LanesCard scene={scene} about={(code ? `calls ${code}` : about) + ofSome} />}
      {trace && <Causes profile={scene.profile} summary={trace} />}
    </>
  );
}
