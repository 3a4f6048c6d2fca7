import type { JSX } from "preact";
import { useLoaded } from "../../blocks.ts";
import { ZoomButtons } from "../../canvas/camera.tsx";
import { Card, LeftOut } from "../../parts/card.tsx";
import { lacking, openProfile, selectsCode, type ViewProps } from "../scope.ts";
import { RankBars } from "./bars.tsx";
import { HeatMap } from "./heat.tsx";
import { useRows } from "./rows.ts";
import { HostTable, RankTable } from "./tables.tsx";
import { describeCode, type RankData, useRankData } from "./times.ts";

function RankCharts({ scope, data }: ViewProps & { data: RankData }): JSX.Element {
  const { page, selection } = scope;
  const rows = useRows(data, selection.ranks, 448);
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
      {!page.parts.activity && <LeftOut title="No heat map.">{lacking(page, "figures over time")}</LeftOut>}
    </>
  );
}

/** The heat map where no bars share its rows. */
export function RunHeat({ scope, data }: ViewProps & { data: RankData }): JSX.Element | null {
  const rows = useRows(data, scope.selection.ranks, 160);
  const activity = useLoaded(async () => (await openProfile(scope.page, ["activity"])).activity, []);
  return activity ? <HeatMap {...rows} activity={activity} /> : null;
}

export function RanksView({ scope }: ViewProps): JSX.Element | null {
  const data = useRankData(scope);
  if (!data) return null;
  return (
    <>
      <RankCharts scope={scope} data={data} />
      {data.profile.order.blocks.length > 1 && <HostTable data={data} />}
      <RankTable data={data} />
    </>
  );
}
