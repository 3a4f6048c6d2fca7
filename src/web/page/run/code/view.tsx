import type { JSX } from "preact";
import { functionCosts, siteCosts } from "../../../../analysis/costs.ts";
import { regionReport } from "../../../../analysis/regions.ts";
import type { FunctionCost, RegionReport, SiteCost } from "../../../../analysis/results.ts";
import { rankTimes } from "../../../../analysis/times.ts";
import { fileTimeByRegion } from "../../../../analysis/views/file-time.ts";
import { type Filter, narrow } from "../../../../analysis/views/narrow.ts";
import { whyComputingIsUnknown } from "../../../../display/compute.ts";
import { functionTable } from "../../../../display/costs.ts";
import { counterTable, regionTable } from "../../../../display/regions.ts";
import { lacking } from "../../../../display/run.ts";
import type { Profile } from "../../../../model/profile.ts";
import type { RunPage } from "../../../page-data.ts";
import { load, useLoaded } from "../../blocks.ts";
import { LeftOut, Prose } from "../../parts/card.tsx";
import { TableCard } from "../../parts/table.tsx";
import { openProfile, type ViewProps } from "../scope.ts";
import { ComputingCard } from "./computing.tsx";
import { SiteTable } from "./sites.tsx";
import { RunTree } from "./tree.tsx";

interface CodeData {
  readonly profile: Profile;
  readonly functions: readonly FunctionCost[];
  readonly sites: readonly SiteCost[] | null;
  readonly regions: RegionReport;
  readonly regionFileSeconds: Float64Array;
}

/** Uses the report's own rows, unless ranks or a region are selected: then the costs are summed again. */
async function codeData(page: RunPage, selection: Filter): Promise<CodeData> {
  const { ranks, region } = selection;
  const afresh = ranks !== undefined || region !== undefined;
  const whole = await openProfile(page, [
    "paths",
    afresh && "calls",
    afresh && "pathRanks",
    ...(ranks ? (["regions", "regionValues", "counters"] as const) : []),
  ]);
  const ofRanks = ranks ? narrow(whole, { ranks }) : whole;
  const summed = region === undefined ? ofRanks : narrow(whole, { ranks, region });
  const times = rankTimes(ofRanks);
  const profile = narrow({ ...summed, pathRanks: null }, { function: selection.function });
  const sites = afresh ? siteCosts(summed, times) : page.sites && (await load(page.sites));
  return {
    profile,
    regionFileSeconds: fileTimeByRegion(ofRanks),
    functions: afresh ? functionCosts(summed, times) : page.report.functions,
    sites: sites?.filter((site) => (selection.function ?? site.function) === site.function) ?? null,
    regions: ranks ? regionReport(summed) : page.report.regions,
  };
}

export function CodeView({ scope }: ViewProps): JSX.Element | null {
  const { page, selection } = scope;
  const data = useLoaded(() => codeData(page, selection), [selection.ranks, selection.function, selection.region]);
  if (!data) return null;
  const { profile, functions, sites, regions } = data;
  return (
    <>
      {(sites || page.samples) && <RunTree scope={scope} />}
      {page.samples ? (
        <ComputingCard scope={scope} />
      ) : (
        <LeftOut title="No profile of the time outside MPI.">
          <Prose text={whyComputingIsUnknown(page.report)} />
        </LeftOut>
      )}
      {sites ? (
        <SiteTable scope={scope} sites={sites} profile={profile} />
      ) : (
        <LeftOut title="No call sites.">
          {lacking(page.report.run, page.sites ? "call paths for single ranks" : "call paths")}
        </LeftOut>
      )}
      {selection.ranks && page.report.functions.some(({ spread }) => spread === null) ? (
        <LeftOut title="No functions.">{lacking(page.report.run, "calls for single ranks")}</LeftOut>
      ) : (
        <TableCard
          table={{ ...functionTable(functions, rankTimes(profile).ranks), title: "MPI functions" }}
          about={
            selection.region !== undefined &&
            !page.parts.pathRanks &&
            "in all regions, as this profile does not tell them apart"
          }
          marked={(cost) => cost.function === selection.function}
        />
      )}
      {regions.tree.length > 0 && (
        <TableCard
          table={regionTable(regions.tree, data.regionFileSeconds)}
          limit={20}
          marked={({ region }) => region === selection.region}
        />
      )}
      {regions.counters.length > 0 && <TableCard table={counterTable(regions.counters)} />}
      {page.regionTree.length === 0 && (
        <LeftOut title="No regions.">
          {page.report.run.tool === "rankscope"
            ? "Mark phases with rankscope_begin and rankscope_end to see them here."
            : lacking(page.report.run, "regions")}
        </LeftOut>
      )}
    </>
  );
}
