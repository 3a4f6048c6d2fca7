/** The table of call sites, whose rows open to their call paths, source lines and ranks. */

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { regionName } from "../../../../analysis/names.ts";
import type { SiteCost } from "../../../../analysis/results.ts";
import { rankTimes } from "../../../../analysis/times.ts";
import { siteTable } from "../../../../display/costs.ts";
import type { CallPath, Profile } from "../../../../model/profile.ts";
import { formatShare } from "../../../../model/units.ts";
import { hrefWith } from "../../address.ts";
import { More, searchedFrames, TableCard } from "../../parts/table.tsx";
import { Term } from "../../parts/term.tsx";
import { RankBarsAlone } from "../ranks/bars.tsx";
import { useRankData } from "../ranks/times.ts";
import type { ViewProps } from "../scope.ts";
import { Frames, Source } from "../source.tsx";

const [firstPaths, morePaths] = [3, 20];

function pathsOf(profile: Profile, site: SiteCost): CallPath[] {
  return site.paths.flatMap((id) => profile.paths?.[id] ?? []).filter(({ count, seconds }) => count > 0 || seconds > 0);
}

function SiteDetail({ scope, site, profile }: ViewProps & { site: SiteCost; profile: Profile }): JSX.Element {
  const data = useRankData(scope);
  const paths = pathsOf(profile, site);
  const [shown, setShown] = useState(firstPaths);
  return (
    <div class="site">
      <div>
        <Source page={scope.page} frame={site.place} />
        {paths.slice(0, shown).map((path, at) => (
          <div key={at}>
            <h3>
              <Term name="Call path" />
              {paths.length > 1 && ` with ${formatShare(path.seconds / (site.totalSeconds ?? Number.NaN))} of the time`}
              {path.region >= 0 && `, in region ${regionName(profile, path.region)}`}
            </h3>
            <Frames frames={path.frames} />
          </div>
        ))}
        <More shown={shown} of={paths.length} onMore={() => setShown(shown + morePaths)} />
      </div>
      <div>{data && <RankBarsAlone scope={scope} data={data} mostHeight={150} />}</div>
    </div>
  );
}

export function SiteTable(props: ViewProps & { sites: readonly SiteCost[]; profile: Profile }): JSX.Element {
  const { scope, sites, profile } = props;
  const isOpen = (site: SiteCost): boolean => scope.site !== undefined && site.paths.includes(scope.site.path);
  const opener = (site: SiteCost): JSX.Element => (
    <a class="opens" aria-expanded={isOpen(site)} href={hrefWith({ site: isOpen(site) ? undefined : site.path })}>
      {site.function}
    </a>
  );
  return (
    <TableCard
      table={siteTable(sites, rankTimes(profile).ranks, scope.page.report.functions)}
      cells={{ Function: opener }}
      searchAlso={(site) =>
        pathsOf(profile, site)
          .map((path) => `${searchedFrames(path.frames)} ${regionName(profile, path.region) ?? ""}`)
          .join(" ")
      }
      marked={isOpen}
      detail={(site) => <SiteDetail scope={scope} site={site} profile={profile} />}
    />
  );
}
