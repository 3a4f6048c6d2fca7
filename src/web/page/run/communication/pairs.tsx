import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { heaviestPairs, type Matrix, type Measure, measures } from "../../../../analysis/views/matrix.ts";
import { rankMask } from "../../../../analysis/views/narrow.ts";
import { largestOf } from "../../../../model/lists.ts";
import { useCamera, ZoomButtons } from "../../canvas/camera.tsx";
import { rankAxis, rankMargin, spanOfRanks } from "../../canvas/rank-axis.ts";
import { StackedBar } from "../../parts/bars.tsx";
import { Card, Choice } from "../../parts/card.tsx";
import { type Column, DataTable, figureColumn } from "../../parts/table.tsx";
import { RankLink } from "../links.tsx";
import { type OpenProfile, selectsCode, type ViewProps } from "../scope.ts";
import { looks, MatrixPlane } from "./matrix.tsx";

const leastRanksInView = 8;
const ranksAroundSelection = 64;
const [leastSide, cellPixels, mostSide] = [220, 70, 528];
const rowPixels = 29;
const mostPairs = 500;

function PairTable(props: { matrix: Matrix; measure: Measure; chosen: Uint8Array; limit: number }): JSX.Element {
  const { matrix, measure, chosen } = props;
  const rows = useMemo(() => heaviestPairs(matrix, measure, chosen, mostPairs), [matrix, measure, chosen]);
  const whole = largestOf(rows, (row) => matrix[measure][row]);
  const rankColumn = (title: string, ranks: Int32Array): Column<number> => ({
    title,
    kind: "name",
    value: (row) => ranks[row],
    cell: (row) => <RankLink rank={ranks[row]} />,
  });
  const columns: Column<number>[] = [
    rankColumn("Rank", matrix.rank),
    rankColumn("Peer", matrix.peer),
    {
      title: rows.length < mostPairs ? "Heaviest first" : `The ${mostPairs} heaviest`,
      kind: "text",
      value: (row) => matrix[measure][row],
      cell: (row) => <StackedBar segments={[[looks[measure].hue, matrix[measure][row]]]} whole={whole} />,
    },
    ...measures.map((name) =>
      figureColumn<number>(
        looks[name].title,
        (row) => matrix[name][row],
        looks[name].format,
        name === "waitSeconds" ? "Waiting" : undefined,
      ),
    ),
  ];
  return <DataTable key={measure} rows={rows} columns={columns} limit={props.limit} />;
}

export function PairsCard({
  scope,
  profile,
  matrix,
}: ViewProps & { profile: OpenProfile; matrix: Matrix }): JSX.Element {
  const { selection } = scope;
  const known = useMemo(() => measures.filter((name) => matrix[name].some((value) => value > 0)), [matrix]);
  const [title, setTitle] = useState("");
  const measure = known.find((name) => looks[name].title === title) ?? known[0] ?? "sentBytes";
  const chosen = useMemo(() => rankMask(profile.run.ranks, selection), [selection.ranks]);
  const axis = rankAxis(profile.run.ranks, leastRanksInView);
  const start = spanOfRanks(profile.order, selection.ranks, ranksAroundSelection);
  const camera = useCamera({ x: axis, y: axis, start: { x: start, y: start } });
  const side = Math.min(mostSide, Math.max(leastSide, profile.run.ranks * cellPixels));
  const direction = measure === "waitSeconds" ? "a row's rank waited for a column's" : "rows send to columns";
  return (
    <Card
      title="Who talks to whom"
      about={`point-to-point messages${selectsCode(selection) ? " of all calls and regions" : ""}; ${direction}`}
      tools={
        <>
          <Choice
            label="Measure"
            options={known.map((name) => looks[name].title)}
            value={looks[measure].title}
            onChange={setTitle}
          />
          <ZoomButtons camera={camera} />
        </>
      }
    >
      <div class="matrix">
        <div style={{ width: `${rankMargin(profile) + side}px` }}>
          <MatrixPlane matrix={matrix} placement={profile} measure={measure} chosen={chosen} camera={camera} />
        </div>
        <div>
          <PairTable matrix={matrix} measure={measure} chosen={chosen} limit={Math.floor(side / rowPixels) - 1} />
        </div>
      </div>
    </Card>
  );
}
