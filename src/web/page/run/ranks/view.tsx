import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { RankRow } from "../../../../analysis/breakdown.ts";
import { rankDescriber } from "../../../../analysis/breakdown.ts";
import { hostRows, outliersFirst } from "../../../../analysis/views/rank-times.ts";
import { hostTable, rankTable, remarkOnRank } from "../../../../display/ranks.ts";
import { lacking } from "../../../../display/run.ts";
import { nameColumn } from "../../../../display/table.ts";
import { useLoaded } from "../../blocks.ts";
import { ZoomButtons } from "../../canvas/camera.tsx";
import { Card, LeftOut } from "../../parts/card.tsx";
import { TableCard } from "../../parts/table.tsx";
import { openProfile, selectsCode, type ViewProps } from "../scope.ts";
import { RankBars } from "./bars.tsx";
import { HeatMap } from "./heat.tsx";
import { useRows } from "./rows.ts";
import { Threads } from "./threads.tsx";
import { describeCode, type RankData, useRankData } from "./times.ts";

function RankCharts({ scope, data }: ViewProps & { data: RankData }): JSX.Element {
  const { page, selection } = scope;
  const rows = useRows(data, selection.ranks, 448, "rows");
  const activity = useLoaded(async () => (await openProfile(page, ["activity"])).activity, []);
  const zoom = <ZoomButtons camera={rows.camera} />;
  return (
    <>
      <div class={page.parts.activity ? "halves" : undefined}>
        <Card title="Time per rank" about={describeCode(scope)} tools={zoom}>
          <RankBars {...rows} />
        </Card>
        {page.parts.activity && (
          <Card title="MPI share over the run" about={selectsCode(selection) && "of all calls"} tools={zoom}>
            {activity && <HeatMap {...rows} activity={activity} />}
          </Card>
        )}
      </div>
      {!page.parts.activity && <LeftOut title="No heat map.">{lacking(page.report.run, "metrics over time")}</LeftOut>}
    </>
  );
}

/** The heat map where no bars share its rows. */
export function RunHeat({ scope, data }: ViewProps & { data: RankData }): JSX.Element | null {
  const rows = useRows(data, scope.selection.ranks, 160);
  const activity = useLoaded(async () => (await openProfile(scope.page, ["activity"])).activity, []);
  return activity ? <HeatMap {...rows} activity={activity} /> : null;
}

function RankTables({ data }: { data: RankData }): JSX.Element {
  const { profile, times, outliers, chosen } = data;
  const hosts = useMemo(() => hostRows(profile.hosts, profile.order, times, outliers, chosen), [data]);
  const rows = useMemo(() => outliersFirst(outliers, chosen).map(rankDescriber(profile, times)), [data]);
  const remark = ({ rank }: RankRow): string => remarkOnRank(profile, outliers, rank);
  return (
    <>
      {profile.order.blocks.length > 1 && <TableCard table={hostTable(hosts)} limit={6} />}
      <TableCard
        table={rankTable({ rows, total: rows.length }, [nameColumn("Remarks", remark)])}
        about={outliers.excess.some(Boolean) && "outliers first"}
        cells={{ Remarks: (row) => <span class={outliers.excess[row.rank] ? "outlier" : "soft"}>{remark(row)}</span> }}
        limit={12}
      />
    </>
  );
}

export function RanksView({ scope }: ViewProps): JSX.Element | null {
  const data = useRankData(scope);
  if (!data) return null;
  return (
    <>
      <RankCharts scope={scope} data={data} />
      <RankTables data={data} />
      <Threads scope={scope} data={data} />
    </>
  );
}
