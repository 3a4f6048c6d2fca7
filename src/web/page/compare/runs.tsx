/** The runs that are compared, a row each. */
import type { JSX } from "preact";
import type { ComparedRun } from "../../../analysis/results.ts";
import { largestOf } from "../../../model/lists.ts";
import { formatCount, formatSeconds, formatShare } from "../../../model/units.ts";
import { StackedBar, TermKey } from "../parts/bars.tsx";
import { Card } from "../parts/card.tsx";
import { type Column, DataTable, figureColumn } from "../parts/table.tsx";
import { timeParts } from "../parts/time-parts.ts";

export function RunsCard<Run extends ComparedRun>(props: { runs: readonly Run[]; more?: Column<Run>[] }): JSX.Element {
  const { runs, more = [] } = props;
  const whole = largestOf(runs, ({ time }) => time.wallSeconds ?? time.mpiSeconds);
  const keys = new Map(runs.flatMap(({ time }) => timeParts(time)).map(({ term, colour }) => [term, colour]));
  const columns: Column<Run>[] = [
    {
      title: "Run",
      kind: "name",
      value: ({ label }) => label,
      cell: ({ label, run }) => <span title={run.command ?? label}>{label}</span>,
    },
    figureColumn("Ranks", ({ run }) => run.ranks, formatCount),
    figureColumn("Wall time", ({ time }) => time.wallSeconds, formatSeconds, "Wall time"),
    {
      title: "Where the time went",
      kind: "text",
      value: ({ time }) => time.mpiSeconds,
      cell: ({ time }) => (
        <StackedBar segments={timeParts(time).map(({ colour, seconds }) => [colour, seconds])} whole={whole} />
      ),
    },
    ...more,
    figureColumn("Parallel efficiency", ({ efficiency }) => efficiency.parallel, formatShare, "Parallel efficiency"),
    figureColumn("Load balance", ({ efficiency }) => efficiency.loadBalance, formatShare, "Load balance"),
    figureColumn("Communication", ({ efficiency }) => efficiency.communication, formatShare, "Communication"),
  ];
  return (
    <Card title="Runs">
      <DataTable rows={runs} columns={columns} limit={runs.length} unsorted />
      <p class="legend">
        {[...keys].map(([term, colour]) => (
          <TermKey key={term} colour={colour} term={term} />
        ))}
      </p>
    </Card>
  );
}
