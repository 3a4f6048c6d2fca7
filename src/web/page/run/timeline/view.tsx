import type { JSX } from "preact";
import { burstDescriber } from "../../../../analysis/views/burst-code.ts";
import { type IndexedTimeline, sumCalls } from "../../../../analysis/views/locations.ts";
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
import { TimelineChart } from "./chart.tsx";
import type { TimelineData } from "./layout.ts";

async function timelineData({ page, selection }: Scope): Promise<TimelineData | undefined> {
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
    chosenLocations: Uint8Array.from(timeline.locations, ({ rank }) => chosenRanks[rank]),
    sums: sumCalls(timeline.calls, (row) => chosenPaths[timeline.calls.path[row]] !== 0),
  };
}

/** For a page that holds only a part of its trace. */
function WholeRun({ scope, timeline }: ViewProps & { timeline: IndexedTimeline }): JSX.Element {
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
  const data = useLoaded(() => timelineData(scope), [scope.selection]);
  if (!data) return null;
  const { timeline } = data;
  const { trace } = scope.page.report;
  const isPart = timeline.shortened || timeline.fromSeconds > 0 || timeline.toSeconds < timeline.traceSeconds;
  const code = describeCode(scope);
  const about = `${counted(timeline.calls.length, "call")} and ${counted(timeline.messages.length, "message")}`;
  const ranks = new Set(timeline.locations.map(({ rank }) => rank)).size;
  const ofSome = ranks < data.profile.run.ranks ? `, on ${ranks} of ${counted(data.profile.run.ranks, "rank")}` : "";
  return (
    <>
      <Notes notes={timelineNotes(scope.page.report, scope.page.stuck?.summary)} />
      {isPart && <WholeRun scope={scope} timeline={timeline} />}
      {timeline.locations.length > 0 && <TimelineChart data={data} about={(code ? `calls ${code}` : about) + ofSome} />}
      {trace && <Causes profile={data.profile} summary={trace} />}
    </>
  );
}
