/** The tables of call sites and of functions. */
import type { JSX } from "preact";
import { waitShareOf } from "../../../../analysis/costs.ts";
import { placeOf, regionName } from "../../../../analysis/names.ts";
import type { Cost, FunctionCost, SiteCost } from "../../../../analysis/results.ts";
import { largestOf } from "../../../../model/lists.ts";
import type { Profile } from "../../../../model/profile.ts";
import { counted, formatBytes, formatCount, formatSeconds, formatShare } from "../../../../model/units.ts";
import { SpreadBar } from "../../parts/bars.tsx";
import { Card } from "../../parts/card.tsx";
import { Place } from "../../parts/place.tsx";
import { type Column, DataTable, figureColumn, useSearch } from "../../parts/table.tsx";
import { Term } from "../../parts/term.tsx";
import { hrefToggling, hrefWith } from "../address.ts";
import { RankBarsAlone } from "../ranks/bars.tsx";
import { useRankData } from "../ranks/times.ts";
import type { ViewProps } from "../scope.ts";
import { Frames, Source } from "./source.tsx";

const mostPathsShown = 3;

function costColumns<Row extends Cost>(rows: readonly Row[]): Column<Row>[] {
  const whole = largestOf(rows, ({ spread }) => spread?.max);
  const time: Column<Row> = rows.some(({ spread }) => spread)
    ? figureColumn("Per rank", ({ spread }) => spread?.mean, formatSeconds, "Time per rank")
    : figureColumn("Time on all ranks", ({ totalSeconds }) => totalSeconds, formatSeconds);
  return [
    figureColumn("Share", ({ share }) => share, formatShare, "Share"),
    time,
    {
      title: "Spread over ranks",
      term: "Spread",
      kind: "bar",
      value: ({ spread }) => spread && spread.max - spread.min,
      cell: ({ spread }) => <SpreadBar spread={spread} whole={whole} />,
    },
    figureColumn("Waiting", waitShareOf, formatShare, "Waiting"),
    figureColumn("Calls", ({ count }) => count, formatCount, "Calls"),
    figureColumn("Sent", ({ sentBytes }) => sentBytes, formatBytes, "Sent"),
    figureColumn("Received", ({ receivedBytes }) => receivedBytes, formatBytes, "Received"),
  ];
}

function SiteDetail({ scope, site, profile }: ViewProps & { site: SiteCost; profile: Profile }): JSX.Element {
  const data = useRankData(scope);
  const paths = site.paths.flatMap((id) => profile.paths?.[id] ?? []).filter(({ seconds }) => seconds > 0);
  return (
    <div class="site">
      <div>
        <Source page={scope.page} frame={site.frames[0]} />
        {paths.slice(0, mostPathsShown).map((path, at) => (
          <div key={at}>
            <h3>
              <Term name="Call path" />
              {paths.length > 1 && ` with ${formatShare(path.seconds / (site.totalSeconds ?? Number.NaN))} of the time`}
              {path.region >= 0 && `, in region ${regionName(profile, path.region)}`}
            </h3>
            <Frames frames={path.frames} />
          </div>
        ))}
        {paths.length > mostPathsShown && <p class="soft">and {counted(paths.length - mostPathsShown, "more path")}</p>}
      </div>
      <div>{data && <RankBarsAlone scope={scope} data={data} mostHeight={150} />}</div>
    </div>
  );
}

export function SiteTable(props: ViewProps & { sites: readonly SiteCost[]; profile: Profile }): JSX.Element {
  const { scope, sites, profile } = props;
  const textOf = (site: SiteCost): string =>
    `${site.function} ${site.frames.map(placeOf).join(" ")} ${site.region ?? ""}`;
  const [found, search] = useSearch("Search calls, files and callers", sites, textOf);
  const isOpen = (site: SiteCost): boolean => scope.site !== undefined && site.paths.includes(scope.site.path);
  const columns: Column<SiteCost>[] = [
    {
      title: "Call",
      term: "Call site",
      kind: "name",
      value: (site) => site.function,
      cell: (site) => (
        <a class="opens" aria-expanded={isOpen(site)} href={hrefWith({ site: isOpen(site) ? undefined : site.path })}>
          {site.function}
        </a>
      ),
    },
    {
      title: "Place",
      kind: "text",
      value: ({ frames }) => placeOf(frames[0]),
      cell: ({ frames }) => <Place frames={frames} />,
    },
    ...costColumns(sites),
  ];
  return (
    <Card title="Call sites" tools={search}>
      <DataTable
        rows={found}
        columns={columns}
        limit={10}
        marked={isOpen}
        detail={(site) => <SiteDetail scope={scope} site={site} profile={profile} />}
      />
    </Card>
  );
}

export function FunctionTable({ scope, functions }: ViewProps & { functions: readonly FunctionCost[] }): JSX.Element {
  const ignoresRegion = scope.selection.region !== undefined && !scope.page.parts.pathRanks;
  const [found, search] = useSearch("Search functions", functions, (cost) => cost.function);
  const columns: Column<FunctionCost>[] = [
    {
      title: "Function",
      kind: "text",
      value: (cost) => cost.function,
      cell: (cost) => <a href={hrefToggling("function", cost.function)}>{cost.function}</a>,
    },
    ...costColumns(functions),
  ];
  return (
    <Card
      title="Functions"
      about={ignoresRegion && "in all regions, as this profile does not tell them apart"}
      tools={search}
    >
      <DataTable
        rows={found}
        columns={columns}
        limit={10}
        marked={(cost) => cost.function === scope.selection.function}
      />
    </Card>
  );
}
