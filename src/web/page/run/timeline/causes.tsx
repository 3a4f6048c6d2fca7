/** What the replay of a trace found: who caused the waiting, and what set the length of the run. */

import type { JSX } from "preact";
import { nameSite, siteOf } from "../../../../analysis/names.ts";
import {
  type Burst,
  type CostlyBurst,
  mainRanks,
  type TraceSummary,
  totalWaiting,
} from "../../../../analysis/trace/result.ts";
import type { Column } from "../../../../display/table.ts";
import { nameColumn, numberColumn } from "../../../../display/table.ts";
import { functionColumn, unfinishedShare } from "../../../../display/timeline.ts";
import type { Profile } from "../../../../model/profile.ts";
import { formatRanges } from "../../../../model/ranges.ts";
import { formatSeconds, formatShare } from "../../../../model/units.ts";
import { hrefToCode, hrefToSite } from "../../address.ts";
import { TableCard } from "../../parts/table.tsx";

/** Smaller shares explain nothing, and would pass for the answer where there is no larger one. */
const leastShare = 0.005;

function BurstName({ profile, burst }: { profile: Profile; burst: Burst }): JSX.Element {
  const link = (path: number, otherwise: string): JSX.Element | string =>
    profile.paths?.[path] ? <a href={hrefToSite(path)}>{nameSite(siteOf(profile, path))}</a> : otherwise;
  if (burst.inMpi) return <>inside {link(burst.before, "an MPI call")}</>;
  return (
    <>
      computing from {link(burst.after, "the start")} to {link(burst.before, "the end")}
    </>
  );
}

export function Causes({ profile, summary }: { profile: Profile; summary: TraceSummary }): JSX.Element | null {
  const cells = {
    Code: (burst: Burst) => <BurstName profile={profile} burst={burst} />,
    [functionColumn.title]: (burst: CostlyBurst) =>
      burst.code?.[0] && <a href={hrefToCode(burst.code[0])}>{functionColumn.text(burst)}</a>,
  };
  const card = (title: string, remark: string, all: readonly CostlyBurst[], total: number): JSX.Element | false => {
    const rows = all.filter(({ seconds }) => seconds >= leastShare * total);
    const columns: Column<CostlyBurst>[] = [
      numberColumn("Time", (row) => row.seconds, formatSeconds),
      numberColumn("Share", (row) => row.seconds / total, formatShare),
      nameColumn("Ranks", (row) => formatRanges(mainRanks(row) ?? [], 3) || "many"),
      functionColumn,
      nameColumn("Code", (row) => `${row.before}`),
    ];
    return rows.length > 0 && <TableCard table={{ title, remarks: [remark], columns, rows }} cells={cells} limit={5} />;
  };
  // What set the length of a hung run is the hang.
  if (unfinishedShare(summary) > 0.5) return null;
  return (
    <>
      {card("Root causes", "the code that made other ranks wait", summary.rootCauses, totalWaiting(summary))}
      {card("Critical path", "what set the run time", summary.criticalPath.stretches, summary.criticalPath.seconds)}
    </>
  );
}
