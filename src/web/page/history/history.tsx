import type { JSX } from "preact";
import type { History, Regression } from "../../../analysis/history/results.ts";
import { baseName } from "../../../analysis/names.ts";
import {
  coreTimeOf,
  jobSizeTable,
  mpiUseTable,
  noRegressions,
  programTable,
  regressionTable,
  stakeTable,
} from "../../../display/history.ts";
import { counted, formatSeconds } from "../../../model/units.ts";
import type { Stored } from "../../embed/stored.ts";
import { load, useLoaded } from "../blocks.ts";
import { LinesCard } from "../compare/lines.tsx";
import { LeftOut } from "../parts/card.tsx";
import { Shell } from "../parts/shell.tsx";
import { TableCard } from "../parts/table.tsx";
import { periodsOf } from "./periods.ts";

const mostPlotted = 8;

function SlowdownCard({ regression }: { regression: Regression }): JSX.Element {
  const { wallSecondsBefore: before, wallSecondsAfter: after, beforeSeconds, afterSeconds } = regression;
  const steps = Array.from({ length: before.length + after.length }, (_, at) => at - before.length);
  const points = steps.map((step) => ({
    position: step,
    label: step % (steps.length > 12 ? 10 : 1) === 0 ? `${step}` : null,
    phrase: step === 0 ? `in ${regression.run}` : `${counted(Math.abs(step), "run")} ${step < 0 ? "earlier" : "later"}`,
  }));
  return (
    <LinesCard
      title={`Slowdown of ${regression.program}`}
      axis={{ name: "runs before and after the first slower one", points }}
      format={formatSeconds}
      unit={afterSeconds < 1000 ? 1 : afterSeconds < 7200 ? 60 : 3600}
      series={[
        { name: "Wall time before", values: before },
        { name: "Wall time since", values: steps.map((step) => after[step]) },
        { name: "Mean", values: steps.map((step) => (step < 0 ? beforeSeconds : afterSeconds)), isIdeal: true },
      ]}
    >
      <p>{regression.message}</p>
      <p class="soft">
        The first slower run is <code>{regression.run}</code>
      </p>
    </LinesCard>
  );
}

function UseCard({ history }: { history: History }): JSX.Element | null {
  const { name, periods } = periodsOf(history.days);
  if (periods.length < 2) return null;
  const { title, seconds, format } = coreTimeOf(history);
  const labelEvery = Math.ceil(periods.length / 4);
  const points = periods.map(({ date }, at) => ({
    position: at,
    label: at % labelEvery === 0 ? date : null,
    phrase: `in the ${name} from ${date}`,
  }));
  return (
    <LinesCard
      title={`${title} in each ${name}`}
      axis={{ name: "start of the jobs", points }}
      format={format}
      unit={seconds}
      series={[
        { name: "Used", values: periods.map(({ coreSeconds }) => coreSeconds) },
        { name: "At stake", values: periods.map(({ stakeSeconds }) => stakeSeconds) },
      ]}
    />
  );
}

function HistoryView({ history }: { history: History }): JSX.Element {
  const { regressions } = history;
  const stakes = stakeTable(history);
  return (
    <>
      {regressions.length === 0 && <LeftOut title="Slowdowns.">{noRegressions}</LeftOut>}
      <div class="halves">
        {regressions.slice(0, mostPlotted).map((regression) => (
          <SlowdownCard key={regression.job} regression={regression} />
        ))}
      </div>
      {regressions.length > mostPlotted && <TableCard table={regressionTable(history)} limit={mostPlotted * 2} />}
      <UseCard history={history} />
      <TableCard table={programTable(history)} limit={12} />
      {stakes.rows.length > 0 && <TableCard table={stakes} limit={12} />}
      <TableCard table={mpiUseTable(history)} limit={12} />
      <TableCard table={jobSizeTable(history)} limit={history.sizes.length} />
    </>
  );
}

export function HistoryPage({ stored }: { stored: Stored<History> }): JSX.Element | null {
  const history = useLoaded(() => load(stored), []);
  if (!history) return null;
  const filters = Object.entries(history.filter).map(([name, value]) => `${name} ${value}`);
  return (
    <Shell title={`History of ${baseName(history.store)}`} facts={[counted(history.jobs, "job"), ...filters]}>
      <p class="verdict">{history.verdict}</p>
      {history.jobs > 0 && <HistoryView history={history} />}
    </Shell>
  );
}
