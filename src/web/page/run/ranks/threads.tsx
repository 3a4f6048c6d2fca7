/** What the threads of the selected ranks did, and the code that left them idle. */

import type { JSX } from "preact";
import { listing } from "../../../../analysis/breakdown.ts";
import { threadRows } from "../../../../analysis/compute/threads.ts";
import { idleCauseTables, threadEfficiencyText, threadTable } from "../../../../display/compute.ts";
import { nameRanks } from "../../../../model/ranges.ts";
import { TableCard } from "../../parts/table.tsx";
import { codeLinks } from "../code/computing.tsx";
import type { ViewProps } from "../scope.ts";
import type { RankData } from "./times.ts";

/** A run without working threads has this card only once ranks are selected. */
export function Threads({ scope: { page, selection }, data }: ViewProps & { data: RankData }): JSX.Element | null {
  const { run, threadUse } = page.report;
  const { samples } = data.profile;
  if (!samples || !(threadUse || selection.ranks)) return null;
  const rows = threadRows({ samples }, data.chosen);
  const shown = { run: { ...run, ranks: selection.ranks?.length ?? run.ranks }, sampling: null };
  const about = selection.ranks
    ? `of ${nameRanks(selection.ranks)}, in the whole run`
    : "select a rank to see its threads";
  return (
    <>
      <TableCard table={threadTable(shown, listing(rows, rows.length))} about={about} limit={16}>
        {threadUse && <p class="legend">All ranks: {threadEfficiencyText(threadUse)}</p>}
      </TableCard>
      {(threadUse ? idleCauseTables(threadUse) : []).map((table) => (
        <TableCard key={table.title} table={table} about="on all ranks" cells={codeLinks(table)} limit={5} />
      ))}
    </>
  );
}
