import type { JSX } from "preact";
import { timeOutsideWall } from "../../../../display/run.ts";
import { currentAddress, hrefWith } from "../../address.ts";
import { Card, Notes } from "../../parts/card.tsx";
import { RankBarsAlone } from "../ranks/bars.tsx";
import { describeCode, useRankData } from "../ranks/times.ts";
import { RunHeat } from "../ranks/view.tsx";
import { selectsCode, type ViewProps } from "../scope.ts";
import { CostliestCode } from "./costliest.tsx";
import { Findings } from "./findings.tsx";
import { Predictions } from "./predictions.tsx";
import { EfficiencyMeters, TimeSplitChart } from "./time.tsx";

/** With at most this many ranks, the heat map fits under their bars. */
const fewRanks = 6;

export function Overview({ scope }: ViewProps): JSX.Element {
  const { page, selection } = scope;
  const { verdict, notes, time, efficiency, findings, run } = page.report;
  const { hide, focus } = currentAddress();
  const data = useRankData(scope);
  // The costliest calls go into whichever column is shorter.
  const fewFindings = findings.length < 2 && !page.report.trace;
  const costliest = (
    <Card
      title={page.samples ? "Costliest code" : "Costliest calls"}
      about="share of the run"
      tools={<a href={hrefWith({ view: "code" })}>All code</a>}
    >
      <CostliestCode page={page} />
    </Card>
  );
  return (
    <>
      <p class="verdict">{verdict}</p>
      {(selection.ranks || selectsCode(selection)) && (
        <p class="soft">
          The overview shows the whole run. Your selection applies only to Time per rank and to the other views.
        </p>
      )}
      {hide && !focus && findings.length > 0 && (
        <p class="soft">
          The findings still name hidden code. <code>rankscope view --hide</code> hides it there too.
        </p>
      )}
      <Notes notes={notes} />
      <div class="main-and-side">
        <Card
          title="Where the time went"
          about={["averaged over ranks", time.pausedSeconds > 0 && "without pauses", timeOutsideWall(page.report)]
            .filter(Boolean)
            .join(", ")}
        >
          <TimeSplitChart report={page.report} />
        </Card>
        <Card title="Efficiency">
          <EfficiencyMeters efficiency={efficiency} threadUse={page.report.threadUse} />
        </Card>
        <div class="column-of-cards">
          <Card title="Findings" about={findings.length > 1 && "largest first"}>
            <Findings findings={findings} wallSeconds={time.wallSeconds} />
          </Card>
          {page.report.trace && run.status === "complete" && <Predictions page={page} />}
          {fewFindings && costliest}
        </div>
        <div class="column-of-cards">
          {!fewFindings && costliest}
          <Card
            title="Time per rank"
            about={describeCode(scope)}
            tools={<a href={hrefWith({ view: "ranks" })}>All ranks</a>}
          >
            {data && <RankBarsAlone scope={scope} data={data} mostHeight={fewFindings ? 280 : 160} />}
          </Card>
          {run.ranks <= fewRanks && page.parts.activity && (
            <Card title="MPI share over the run">{data && <RunHeat scope={scope} data={data} />}</Card>
          )}
        </div>
      </div>
    </>
  );
}
