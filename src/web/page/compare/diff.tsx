import type { JSX } from "preact";
import type { Diff } from "../../../analysis/compare/results.ts";
import { changeTables, comparedRunTable, computeChangeTable, totalChangeTable } from "../../../display/diff.ts";
import { regionFact } from "../../../display/run.ts";
import { counted } from "../../../model/units.ts";
import type { Stored } from "../../embed/stored.ts";
import { load, useLoaded } from "../blocks.ts";
import { TimeKeys } from "../parts/bars.tsx";
import { LeftOut, Notes } from "../parts/card.tsx";
import { CallTreeCard } from "../parts/flame.tsx";
import { Shell } from "../parts/shell.tsx";
import { TableCard } from "../parts/table.tsx";

export function DiffPage({ stored }: { stored: Stored<Diff> }): JSX.Element | null {
  const diff = useLoaded(() => load(stored), []);
  if (!diff) return null;
  const { before, after } = diff;
  const compute = computeChangeTable(diff);
  const sizes = new Set([before, after].map(({ run }) => counted(run.ranks, "rank")));
  return (
    <Shell title={`${before.label} → ${after.label}`} facts={[[...sizes].join(" → "), regionFact(after)]}>
      <p class="verdict">{diff.verdict}</p>
      <Notes notes={diff.notes} />
      <TableCard table={comparedRunTable(diff)}>
        <TimeKeys runs={[before, after]} />
      </TableCard>
      <TableCard table={totalChangeTable(diff)} />
      {diff.callTree && (
        <CallTreeCard
          title="Call tree"
          about="where the time per rank changed"
          root={diff.callTree}
          sides={{ own: "After", baseline: "Before" }}
        />
      )}
      {compute && <TableCard table={compute} limit={8} />}
      {changeTables(diff).map((table) => (
        <TableCard key={table.title} table={table} limit={8} />
      ))}
      {!diff.paths && <LeftOut title="No call paths.">At least one of the two profiles lacks them.</LeftOut>}
    </Shell>
  );
}
