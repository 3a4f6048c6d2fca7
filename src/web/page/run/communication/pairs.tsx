import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { heaviestPairs, type Matrix, measures, withPeers } from "../../../../analysis/views/matrix.ts";
import { rankMask } from "../../../../analysis/views/narrow.ts";
import { measureStyles, pairTable } from "../../../../display/communication.ts";
import { currentAddress, go, hrefWith } from "../../address.ts";
import { useCamera, ZoomButtons } from "../../canvas/camera.tsx";
import { rankAxis, rankMargin, spanOfRanks } from "../../canvas/rank-axis.ts";
import { Card, Choice } from "../../parts/card.tsx";
import { DataTable } from "../../parts/table.tsx";
import { type OpenProfile, selectsCode, type ViewProps } from "../scope.ts";
import { MatrixPlane } from "./matrix.tsx";

const leastRanksInView = 8;
const ranksAroundSelection = 64;
const [leastSide, cellPixels, mostSide] = [220, 70, 528];
const rowPixels = 29;
const mostPairs = 500;

export function PairsCard({
  scope,
  profile,
  matrix,
}: ViewProps & { profile: OpenProfile; matrix: Matrix }): JSX.Element {
  const { selection } = scope;
  const known = useMemo(() => measures.filter((name) => matrix[name].some((value) => value > 0)), [matrix]);
  const title = currentAddress().measure;
  const measure = known.find((name) => measureStyles[name].title === title) ?? known[0] ?? "sentBytes";
  const chosen = useMemo(() => rankMask(profile.run.ranks, selection), [selection.ranks]);
  const pairs = useMemo(
    () => heaviestPairs(matrix, profile.order, measure, chosen, mostPairs),
    [matrix, measure, chosen],
  );
  const axis = rankAxis(profile.run.ranks, leastRanksInView);
  const start = useMemo(
    () => spanOfRanks(profile.order, selection.ranks && withPeers(matrix, chosen), ranksAroundSelection),
    [chosen],
  );
  const camera = useCamera({ x: axis, y: axis, start: { x: start, y: start }, fields: { x: "columns", y: "rows" } });
  const side = Math.min(mostSide, Math.max(leastSide, profile.run.ranks * cellPixels));
  const direction =
    measure === "waitSeconds"
      ? "the rank of each row waited for the rank of each column"
      : "rows are senders and columns are receivers";
  return (
    <Card
      title="Who talks to whom"
      about={`point-to-point messages${selectsCode(selection) ? " of all calls and regions" : ""}; ${direction}`}
      tools={
        <>
          <Choice
            label="Measure"
            options={known.map((name) => measureStyles[name].title)}
            value={measureStyles[measure].title}
            onChange={(measure) => go(hrefWith({ measure }))}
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
          <DataTable key={measure} table={pairTable(pairs, measure)} limit={Math.floor(side / rowPixels) - 1} />
          {known.includes("waitSeconds") && (
            <p class="legend">
              Waiting covers a pair's messages in both directions, so two rows may show the same time.
            </p>
          )}
        </div>
      </div>
    </Card>
  );
}
