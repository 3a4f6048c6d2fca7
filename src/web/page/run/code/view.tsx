import type { JSX } from "preact";
import { functionCosts, siteCosts } from "../../../../analysis/costs.ts";
import { type RegionReport, regionReport } from "../../../../analysis/regions.ts";
import type { FunctionCost, SiteCost } from "../../../../analysis/results.ts";
import { narrow, type Selection } from "../../../../analysis/views/narrow.ts";
import type { Profile } from "../../../../model/profile.ts";
import type { RunPage } from "../../../page-data.ts";
import { load, useLoaded } from "../../blocks.ts";
import { LeftOut } from "../../parts/card.tsx";
import { lacking, openProfile, type ViewProps } from "../scope.ts";
import { FunctionTable, SiteTable } from "./costs.tsx";
import { FlameGraph } from "./flame.tsx";
import { CounterTable, RegionTable } from "./regions.tsx";

interface CodeData {
  readonly profile: Profile;
  readonly functions: readonly FunctionCost[];
  readonly sites: readonly SiteCost[] | null;
  readonly regions: RegionReport;
}

/** A function is picked out of the report's own rows. Ranks and regions need the figures summed afresh. */
async function codeData(page: RunPage, selection: Selection): Promise<CodeData> {
  const { ranks, region } = selection;
  const afresh = ranks !== undefined || region !== undefined;
  const whole = await openProfile(page, [
    "paths",
    afresh && "calls",
    afresh && "pathRanks",
    ...(ranks ? (["regions", "regionValues", "counters"] as const) : []),
  ]);
  const summed = afresh ? narrow(whole, { ranks, region }) : whole;
  const sites = afresh ? siteCosts(summed) : page.sites && (await load(page.sites));
  return {
    profile: narrow({ ...summed, pathRanks: null }, { function: selection.function }),
    functions: afresh ? functionCosts(summed) : page.report.functions,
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
      {sites ? (
        <>
          <FlameGraph profile={profile} />
          <SiteTable scope={scope} sites={sites} profile={profile} />
        </>
      ) : (
        <LeftOut title="No call sites or flame graph.">
          {lacking(page, page.sites ? "call paths for single ranks" : "call paths")}
        </LeftOut>
      )}
      {selection.ranks && page.report.functions.some(({ spread }) => spread === null) ? (
        <LeftOut title="No functions.">{lacking(page, "calls for single ranks")}</LeftOut>
      ) : (
        <FunctionTable scope={scope} functions={functions} />
      )}
      {regions.tree.length > 0 && <RegionTable scope={scope} tree={regions.tree} />}
      {regions.counters.length > 0 && <CounterTable counters={regions.counters} />}
      {page.regionTree.length === 0 && (
        <LeftOut title="No regions.">
          {page.report.run.tool === "rankscope"
            ? "Mark phases with rankscope_begin and rankscope_end to see them here."
            : lacking(page, "regions")}
        </LeftOut>
      )}
    </>
  );
}
