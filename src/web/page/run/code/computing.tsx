/** The time outside MPI as a table: by hotspot, by function or by library. */

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { sampledResults } from "../../../../analysis/compute/sampling.ts";
import type { Code, Report } from "../../../../analysis/results.ts";
import { codeId } from "../../../../analysis/views/code-ids.ts";
import { narrow } from "../../../../analysis/views/narrow.ts";
import { computeTable, hotspotTable, libraryTable } from "../../../../display/compute.ts";
import type { TableSpec } from "../../../../display/table.ts";
import { hrefWith } from "../../address.ts";
import { load, useLoaded } from "../../blocks.ts";
import { Choice } from "../../parts/card.tsx";
import { TableCard } from "../../parts/table.tsx";
import type { Scope, ViewProps } from "../scope.ts";
import { openProfile } from "../scope.ts";

const groupings = ["Hotspots", "Functions", "Libraries"] as const;

/** Cells that make the names in a table's first column lead to their functions' lines. */
export function codeLinks<Row extends Pick<Code, "symbol" | "module" | "file" | "line">>({
  columns: [first],
}: TableSpec<Row>): Record<string, (row: Row) => JSX.Element> {
  const link = (row: Row): JSX.Element => (
    <a href={hrefWith({ view: "code", code: codeId(row), at: "Function" })}>{first.text(row)}</a>
  );
  return { [first.title]: link };
}

async function resultsOf({ page, selection: { ranks, region } }: Scope): Promise<Pick<Report, "compute" | "sampling">> {
  if (ranks === undefined && region === undefined) return load(page.lists);
  const whole = await openProfile(page, ["paths", "pathRanks", "samples", "stackRanks", "threads"]);
  return sampledResults(narrow(whole, { ranks, region }));
}

export function ComputingCard({ scope }: ViewProps): JSX.Element | null {
  const [grouping, setGrouping] = useState<(typeof groupings)[number]>("Hotspots");
  const results = useLoaded(() => resultsOf(scope), [scope.selection.ranks, scope.selection.region]);
  if (!results?.sampling) return null;
  const report = { ...scope.page.report, ...results };
  const tools = <Choice label="Group by" options={groupings} value={grouping} onChange={setGrouping} />;
  const card = <Row,>(table: TableSpec<Row>, cells?: Record<string, (row: Row) => JSX.Element>): JSX.Element => (
    <TableCard table={table} cells={cells} tools={tools} />
  );
  if (grouping === "Libraries") return card(libraryTable(report));
  const [hotspots, functions] = [hotspotTable(report, results.sampling.hotspots), computeTable(report)];
  return grouping === "Hotspots" ? card(hotspots, codeLinks(hotspots)) : card(functions, codeLinks(functions));
}
