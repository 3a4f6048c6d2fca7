/** MPI-IO: the files, the time that each rank spent on them, and the calls that did it. */

import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { siteCosts } from "../../../analysis/costs.ts";
import type { FileReport } from "../../../analysis/files.ts";
import { fileReport } from "../../../analysis/files.ts";
import type { SiteCost } from "../../../analysis/results.ts";
import { rankTimes } from "../../../analysis/times.ts";
import { narrow } from "../../../analysis/views/narrow.ts";
import { fileCallTest } from "../../../display/costs.ts";
import { fileTable } from "../../../display/files.ts";
import type { Profile } from "../../../model/profile.ts";
import { formatCount } from "../../../model/units.ts";
import { load, useLoaded } from "../blocks.ts";
import { Card } from "../parts/card.tsx";
import { TableCard } from "../parts/table.tsx";
import { SiteTable } from "./code/sites.tsx";
import { RankBarsAlone } from "./ranks/bars.tsx";
import { useRankData } from "./ranks/times.ts";
import type { Scope, ViewProps } from "./scope.ts";
import { openProfile, selectsCode } from "./scope.ts";

interface FilesData {
  readonly profile: Profile;
  readonly files: FileReport | null;
  /** Of MPI-IO calls alone. */
  readonly sites: readonly SiteCost[];
}

async function filesData({ page, selection: { ranks } }: Scope): Promise<FilesData> {
  const whole = await openProfile(page, ranks ? ["paths", "pathRanks", "files", "fileNames"] : ["paths"]);
  const profile = narrow(whole, { ranks });
  const sites = ranks ? siteCosts(profile, rankTimes(profile)) : page.sites && (await load(page.sites));
  return {
    profile,
    files: ranks ? fileReport(profile) : (await load(page.lists)).files,
    sites: sites?.filter(fileCallTest(page.report.functions)) ?? [],
  };
}

function TimeOnFiles({ scope, sites }: ViewProps & Pick<FilesData, "sites">): JSX.Element {
  const { ranks } = scope.selection;
  const own = useMemo(() => ({ ...scope, selection: { ranks, paths: sites.flatMap(({ paths }) => paths) } }), [sites]);
  const data = useRankData(own);
  return (
    <Card title="Time per rank" about="in MPI-IO calls">
      {data && <RankBarsAlone scope={own} data={data} mostHeight={200} />}
    </Card>
  );
}

export function FilesView({ scope }: ViewProps): JSX.Element | null {
  const data = useLoaded(() => filesData(scope), [scope.selection.ranks]);
  if (!data?.files) return null;
  const { files, sites, profile } = data;
  const about = [
    selectsCode(scope.selection) && "of all code",
    files.rows.length < files.total && `the ${formatCount(files.rows.length)} costliest of ${formatCount(files.total)}`,
  ];
  return (
    <>
      <TableCard table={fileTable(files)} about={about.filter(Boolean).join("; ")} />
      <TimeOnFiles scope={scope} sites={sites} />
      <SiteTable scope={scope} sites={sites} profile={profile} />
    </>
  );
}
