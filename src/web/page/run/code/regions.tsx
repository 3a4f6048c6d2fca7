import type { JSX } from "preact";
import type { CounterSummary, RegionCost } from "../../../../analysis/regions.ts";
import { largestOf } from "../../../../model/lists.ts";
import { formatCount, formatSeconds, formatShare } from "../../../../model/units.ts";
import { StackedBar } from "../../parts/bars.tsx";
import { Card } from "../../parts/card.tsx";
import { type Column, DataTable, figureColumn, useSearch } from "../../parts/table.tsx";
import { hrefToggling } from "../address.ts";
import { timeSegments } from "../ranks/bars.tsx";
import type { ViewProps } from "../scope.ts";

const indentPixels = 16;
const mostIndents = 12;

function RegionName({ region, name, depth, values }: RegionCost): JSX.Element {
  const carried = values.map(({ name, maximised, value }) => `${name} ${maximised ? "≤ " : ""}${formatCount(value)}`);
  return (
    <span
      style={{ paddingLeft: `${Math.min(mostIndents, depth) * indentPixels}px` }}
      title={[name, ...carried].join("\n")}
    >
      <a href={hrefToggling("region", region)}>{name}</a> <span class="soft">{carried.join(", ")}</span>
    </span>
  );
}

function RegionBar({ cost, whole }: { cost: RegionCost; whole: number }): JSX.Element {
  const [total, mpi, waiting] = [cost.seconds.mean, cost.mpiSeconds ?? Number.NaN, cost.waitSeconds ?? Number.NaN];
  return <StackedBar segments={timeSegments({ total, computing: total - mpi, mpi, waiting })} whole={whole} />;
}

export function RegionTable({ scope, tree }: ViewProps & { tree: readonly RegionCost[] }): JSX.Element {
  const [found, search] = useSearch("Search regions", tree, ({ name }) => name);
  const whole = largestOf(tree, ({ seconds }) => seconds.mean);
  const columns: Column<RegionCost>[] = [
    {
      title: "Region",
      term: "Region",
      kind: "text",
      value: ({ name }) => name,
      cell: (cost) => <RegionName {...cost} />,
    },
    figureColumn("Share", ({ share }) => share, formatShare, "Share"),
    figureColumn("Per rank", ({ seconds }) => seconds.mean, formatSeconds),
    {
      title: "Spent on",
      kind: "bar",
      value: ({ seconds }) => seconds.mean,
      cell: (cost) => <RegionBar cost={cost} whole={whole} />,
    },
    figureColumn("Exclusive", ({ exclusiveSeconds }) => exclusiveSeconds, formatSeconds, "Exclusive"),
    figureColumn("In MPI", ({ mpiSeconds }) => mpiSeconds, formatSeconds, "In MPI"),
    figureColumn("Waiting", ({ waitSeconds }) => waitSeconds, formatSeconds, "Waiting"),
    figureColumn("Balance", ({ efficiency }) => efficiency.loadBalance, formatShare, "Load balance"),
    figureColumn("Entered", ({ count }) => count, formatCount),
  ];
  return (
    <Card title="Regions" about="times are means over the ranks that entered" tools={search}>
      <DataTable
        rows={found}
        columns={columns}
        limit={20}
        unsorted
        marked={({ region }) => region === scope.selection.region}
      />
    </Card>
  );
}

export function CounterTable({ counters }: { counters: readonly CounterSummary[] }): JSX.Element {
  const [found, search] = useSearch("Search counters", counters, ({ name }) => name);
  const columns: Column<CounterSummary>[] = [
    { title: "Counter", term: "Counter", kind: "text", value: ({ name }) => name },
    figureColumn("Ranks", ({ ranks }) => ranks, formatCount),
    figureColumn("Total", ({ total }) => total, formatCount),
    figureColumn("Least on a rank", ({ spread }) => spread?.min, formatCount),
    figureColumn("Mean", ({ spread }) => spread?.mean, formatCount),
    figureColumn("Most on a rank", ({ spread }) => spread?.max, formatCount),
    figureColumn("Highest level", ({ max }) => max, formatCount),
  ];
  return (
    <Card title="Counters" tools={search}>
      <DataTable rows={found} columns={columns} />
    </Card>
  );
}
