import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { nameMembers } from "../../../../analysis/members.ts";
import { nameSite, siteOf } from "../../../../analysis/names.ts";
import type { Communicator, Profile, RankRange } from "../../../../model/profile.ts";
import { formatCount, formatSeconds } from "../../../../model/units.ts";
import { Card } from "../../parts/card.tsx";
import { type Column, DataTable, figureColumn, useSearch } from "../../parts/table.tsx";
import type { ViewProps } from "../scope.ts";

/** A communicator that the program did not name is named after its origin already. */
function originOf(profile: Profile, { name, madeAt }: Communicator): string | null {
  const site = profile.paths?.[madeAt] && siteOf(profile, madeAt);
  return site && !name.startsWith(site.function) ? nameSite(site) : null;
}

function holdsAny({ members }: Communicator, ranks: ReadonlySet<number>): boolean {
  const holds = ({ first, count, stride }: RankRange): boolean => {
    for (let at = 0; at < count; at++) if (ranks.has(first + at * stride)) return true;
    return false;
  };
  return members?.some(holds) ?? true;
}

export function CommunicatorTable({ scope, profile }: ViewProps & { profile: Profile }): JSX.Element {
  const { ranks } = scope.selection;
  const rows = useMemo(() => {
    const selected = ranks && new Set(ranks);
    const kept = profile.communicators?.filter((communicator) => !selected || holdsAny(communicator, selected)) ?? [];
    return kept.sort((a, b) => b.seconds - a.seconds);
  }, [profile, ranks]);
  const [found, search] = useSearch(
    "Search communicators",
    rows,
    (row) => `${row.name} ${originOf(profile, row) ?? ""}`,
  );
  const columns: Column<Communicator>[] = [
    { title: "Name", term: "Communicator", kind: "text", value: ({ name }) => name },
    { title: "Made by", kind: "text", value: (row) => originOf(profile, row) },
    { title: "Members", kind: "name", value: nameMembers },
    figureColumn("Size", ({ size }) => size, formatCount),
    figureColumn("Calls", ({ count }) => count, formatCount, "Calls"),
    figureColumn("Time on all ranks", ({ seconds }) => seconds, formatSeconds),
  ];
  return (
    <Card
      title="Communicators"
      about={ranks && "those with a selected rank; figures are of all members"}
      tools={search}
    >
      <DataTable rows={found} columns={columns} limit={8} />
    </Card>
  );
}
