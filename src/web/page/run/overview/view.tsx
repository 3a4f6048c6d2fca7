import type { JSX } from "preact";
import type { FunctionCost, SiteCost } from "../../../../analysis/results.ts";
import { fileCallTest } from "../../../../display/costs.ts";
import { timeOutsideWall } from "../../../../display/run.ts";
import { mpiSegments } from "../../../../display/segments.ts";
import { largestOf } from "../../../../model/lists.ts";
import { formatSeconds, formatShare } from "../../../../model/units.ts";
import type { RunPage } from "../../../page-data.ts";
import { hrefTo, hrefToSite, hrefWith } from "../../address.ts";
import { StackedBar } from "../../parts/bars.tsx";
import { Card, Notes } from "../../parts/card.tsx";
import { Place } from "../../parts/place.tsx";
import { RankBarsAlone } from "../ranks/bars.tsx";
import { describeCode, useRankData } from "../ranks/times.ts";
import { RunHeat } from "../ranks/view.tsx";
import { selectsCode, type ViewProps } from "../scope.ts";
import { Findings } from "./findings.tsx";
import { EfficiencyMeters, TimeSplitChart } from "./time.tsx";

/** With at most this many ranks, the heat map fits under their bars. */
const fewRanks = 6;

function CostliestCalls({ page }: { page: RunPage }): JSX.Element {
  const costs: readonly (SiteCost | FunctionCost)[] = page.topSites ?? page.report.functions.slice(0, 6);
  const whole = largestOf(costs, (cost) => cost.totalSeconds);
  const usesFile = fileCallTest(page.report.functions);
  if (costs.length === 0) return <p class="empty">No MPI calls are recorded.</p>;
  return (
    <ol class="costliest">
      {costs.map((cost, at) => (
        <li key={at}>
          <span>
            <a href={"path" in cost ? hrefToSite(cost.path) : hrefTo({ view: "code", function: cost.function })}>
              {cost.function}
            </a>{" "}
            {"path" in cost && <Place frames={cost.frames} />}
          </span>
          <StackedBar
            segments={mpiSegments(cost.totalSeconds, cost.totalWaitSeconds, usesFile(cost) ? cost.totalSeconds : 0)}
            whole={whole}
          />
          <span>{cost.share === null ? formatSeconds(cost.totalSeconds) : formatShare(cost.share)}</span>
        </li>
      ))}
    </ol>
  );
}

export function Overview({ scope }: ViewProps): JSX.Element {
  const { page, selection } = scope;
  const { verdict, notes, time, efficiency, findings, run } = page.report;
  const data = useRankData(scope);
  // The costliest calls go into whichever column is shorter.
  const fewFindings = findings.length < 2;
  const costliest = (
    <Card title="Costliest calls" about="share of the run" tools={<a href={hrefWith({ view: "code" })}>All calls</a>}>
      <CostliestCalls page={page} />
    </Card>
  );
  return (
    <>
      <p class="verdict">{verdict}</p>
      {(selection.ranks || selectsCode(selection)) && (
        <p class="soft">
          The overview is of the whole run. The selection narrows the time per rank and the other views.
        </p>
      )}
      <Notes notes={notes} />
      <div class="main-and-side">
        <Card
          title="Where the time went"
          about={["on the mean rank", time.pausedSeconds > 0 && "without pauses", timeOutsideWall(page.report)]
            .filter(Boolean)
            .join(", ")}
        >
          <TimeSplitChart report={page.report} />
        </Card>
        <Card title="Efficiency">
          <EfficiencyMeters efficiency={efficiency} />
        </Card>
        <div class="column-of-cards">
          <Card title="Findings" about={findings.length > 1 && "largest first"}>
            <Findings findings={findings} wallSeconds={time.wallSeconds} />
          </Card>
          {fewFindings && costliest}
        </div>
        <div class="column-of-cards">
          <Card
            title="Time per rank"
            about={describeCode(scope)}
            tools={<a href={hrefWith({ view: "ranks" })}>All ranks</a>}
          >
            {data && <RankBarsAlone scope={scope} data={data} mostHeight={fewFindings ? 280 : 128} />}
          </Card>
          {!fewFindings && costliest}
          {fewFindings && run.ranks <= fewRanks && page.parts.activity && (
            <Card title="MPI share over the run">{data && <RunHeat scope={scope} data={data} />}</Card>
          )}
        </div>
      </div>
    </>
  );
}
