/** What the replay of a trace found: who caused the waiting, and what set the length of the run. */
import type { JSX } from "preact";
import { nameSite, siteOf } from "../../../../analysis/names.ts";
import {
  type CostlyStretch,
  mainRanks,
  type Stretch,
  type TraceSummary,
  totalWaiting,
} from "../../../../analysis/trace/result.ts";
import type { Profile } from "../../../../model/profile.ts";
import { formatRanges } from "../../../../model/ranges.ts";
import { formatSeconds, formatShare } from "../../../../model/units.ts";
import { Card } from "../../parts/card.tsx";
import { type Column, DataTable, figureColumn } from "../../parts/table.tsx";
import { Term } from "../../parts/term.tsx";
import { hrefToggling } from "../address.ts";
import { hrefToSite, ranksForAddress } from "../links.tsx";

function MainRanks({ stretch }: { stretch: CostlyStretch }): JSX.Element {
  const ranks = mainRanks(stretch);
  return ranks ? (
    <a href={hrefToggling("ranks", ranksForAddress(ranks))}>{formatRanges(ranks, 4)}</a>
  ) : (
    <span>many</span>
  );
}

function StretchName({ profile, stretch }: { profile: Profile; stretch: Stretch }): JSX.Element {
  const link = (path: number, otherwise: string): JSX.Element | string =>
    profile.paths?.[path] ? <a href={hrefToSite(path)}>{nameSite(siteOf(profile, path))}</a> : otherwise;
  if (stretch.inMpi) return <>inside {link(stretch.before, "an MPI call")}</>;
  return (
    <>
      computing from {link(stretch.after, "the start")} to {link(stretch.before, "the end")}
    </>
  );
}

function stretchColumns(profile: Profile, title: string, whole: number): Column<CostlyStretch>[] {
  return [
    {
      title: "Code",
      kind: "text",
      value: ({ before }) => before,
      cell: (stretch) => <StretchName profile={profile} stretch={stretch} />,
    },
    {
      title: "Mainly on ranks",
      kind: "name",
      value: ({ ranks }) => ranks[0]?.rank,
      cell: (stretch) => <MainRanks stretch={stretch} />,
    },
    figureColumn(title, ({ seconds }) => seconds, formatSeconds),
    figureColumn("Share", ({ seconds }) => seconds / whole, formatShare),
  ];
}

export function Causes({ profile, summary }: { profile: Profile; summary: TraceSummary }): JSX.Element {
  const { rootCauses, criticalPath } = summary;
  const waiting = totalWaiting(summary);
  return (
    <>
      {rootCauses.length > 0 && (
        <Card
          title="Why ranks waited"
          about={
            <>
              <Term name="Root cause">root causes</Term> over the whole trace, with the waiting summed over ranks
            </>
          }
        >
          <DataTable rows={rootCauses} columns={stretchColumns(profile, "Waiting caused", waiting)} limit={5} />
        </Card>
      )}
      {criticalPath.stretches.length > 0 && (
        <Card
          title="What set the run time"
          about={
            <>
              the code on the <Term name="Critical path">critical path</Term>
            </>
          }
        >
          <DataTable
            rows={criticalPath.stretches}
            columns={stretchColumns(profile, "On the path", criticalPath.seconds)}
            limit={5}
          />
        </Card>
      )}
    </>
  );
}
