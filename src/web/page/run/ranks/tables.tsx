import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { type MeanTimes, meanTimes } from "../../../../analysis/views/rank-times.ts";
import { formatRanges } from "../../../../model/ranges.ts";
import { formatBytes, formatCount, formatSeconds, formatShare } from "../../../../model/units.ts";
import { anyChosen, ranksAt } from "../../canvas/rank-axis.ts";
import { Card } from "../../parts/card.tsx";
import { type Column, DataTable, figureColumn, useSearch } from "../../parts/table.tsx";
import { hrefToggling } from "../address.ts";
import { RankLink, ranksForAddress } from "../links.tsx";
import type { RankData } from "./times.ts";

function timeColumns<Row>(time: (row: Row, part: keyof MeanTimes) => number): Column<Row>[] {
  const share = (row: Row): number =>
    Number.isNaN(time(row, "computing")) ? Number.NaN : time(row, "mpi") / time(row, "total");
  return [
    figureColumn("Computing", (row) => time(row, "computing"), formatSeconds, "Computing"),
    figureColumn("In MPI", (row) => time(row, "mpi"), formatSeconds, "In MPI"),
    figureColumn("Waiting", (row) => time(row, "waiting"), formatSeconds, "Waiting"),
    figureColumn("MPI share", share, formatShare, "MPI share"),
  ];
}

function remarkOn({ profile, outliers, times }: RankData, rank: number): string {
  if (!profile.ranks.recorded[rank]) return "not recorded";
  const difference = formatSeconds(Math.abs(times[outliers.by][rank] - outliers.median));
  const doing = outliers.by === "computing" ? "computing" : "in MPI";
  const outlier = `${difference} ${outliers.sides[rank] > 0 ? "more" : "less"} ${doing} than the median`;
  const unfinished = profile.run.status === "incomplete" && !profile.ranks.finalized[rank];
  return [outliers.sides[rank] !== 0 && outlier, unfinished && "did not finish"].filter(Boolean).join("; ");
}

export function RankTable({ data }: { data: RankData }): JSX.Element {
  const { profile, times, outliers, chosen } = data;
  const hostOf = (rank: number): string | undefined => profile.hosts[profile.ranks.host[rank]];
  const cpusOf = (rank: number): readonly number[] | undefined => profile.cpuSets[profile.ranks.cpuSet[rank]];
  const ranks = useMemo(() => {
    const distance = (rank: number): number => outliers.sides[rank] * (times[outliers.by][rank] - outliers.median) || 0;
    return [...chosen.keys()].filter((rank) => chosen[rank]).sort((a, b) => distance(b) - distance(a));
  }, [data]);
  const [found, search] = useSearch("Search ranks and hosts", ranks, (rank) => `${rank} ${hostOf(rank) ?? ""}`);
  const columns: Column<number>[] = [
    { title: "Rank", term: "Rank", kind: "name", value: (rank) => rank, cell: (rank) => <RankLink rank={rank} /> },
    { title: "Host", kind: "name", value: hostOf },
    ...timeColumns<number>((rank, part) => times[part][rank]),
    figureColumn("Peak memory", (rank) => profile.ranks.peakBytes[rank], formatBytes, "Peak memory"),
    {
      title: "CPUs",
      kind: "name",
      value: (rank) => cpusOf(rank)?.[0],
      cell: (rank) => formatRanges(cpusOf(rank) ?? []),
    },
    {
      title: "Remarks",
      kind: "text",
      value: (rank) => remarkOn(data, rank),
      cell: (rank) => <span class={outliers.sides[rank] ? "outlier" : "soft"}>{remarkOn(data, rank)}</span>,
    },
  ];
  return (
    <Card title="Ranks" about={outliers.sides.some((side) => side !== 0) && "outliers first"} tools={search}>
      <DataTable rows={found} columns={columns} limit={12} />
    </Card>
  );
}

interface HostRow {
  readonly name: string;
  readonly ranks: readonly number[];
  readonly mean: MeanTimes;
}

export function HostTable({ data }: { data: RankData }): JSX.Element {
  const { order, hosts } = data.profile;
  const rows = useMemo(
    () =>
      order.blocks
        .filter((block) => anyChosen(data.chosen, order, block))
        .map((block) => ({
          name: hosts[block.host] ?? "unknown",
          ranks: ranksAt(order, block),
          mean: meanTimes(data.times, order, block.from, block.to),
        }))
        .sort((a, b) => b.mean[data.outliers.by] - a.mean[data.outliers.by] || 0),
    [data],
  );
  const [found, search] = useSearch("Search hosts", rows, ({ name }) => name);
  const columns: Column<HostRow>[] = [
    {
      title: "Host",
      kind: "name",
      value: ({ name }) => name,
      cell: ({ name, ranks }) => <a href={hrefToggling("ranks", ranksForAddress(ranks))}>{name}</a>,
    },
    ...timeColumns<HostRow>(({ mean }, part) => mean[part]),
    figureColumn(
      "Outliers",
      ({ ranks }) => ranks.filter((rank) => data.outliers.sides[rank]).length,
      formatCount,
      "Outlier",
    ),
    { title: "Ranks", kind: "text", value: ({ ranks }) => ranks[0], cell: ({ ranks }) => formatRanges(ranks) },
  ];
  return (
    <Card title="Hosts" about="the mean rank of each, busiest first" tools={search}>
      <DataTable rows={found} columns={columns} limit={6} />
    </Card>
  );
}
