import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { binMatrix, type Matrix, type Measure } from "../../../../analysis/views/matrix.ts";
import { binAt, binsOver, type RankBins } from "../../../../analysis/views/rank-bins.ts";
import { measureStyles } from "../../../../display/communication.ts";
import { nameRanks } from "../../../../model/ranges.ts";
import { counted } from "../../../../model/units.ts";
import { capitalised } from "../../../../model/words.ts";
import { go, hrefToggling } from "../../address.ts";
import type { Camera } from "../../canvas/camera.tsx";
import { clipped, drawPixels, fill, label, rampOf, type Sheet, xOf, yOf } from "../../canvas/paint.ts";
import { Plane } from "../../canvas/plane.tsx";
import {
  anyChosen,
  drawHostColumns,
  drawHostRows,
  drawRankAxis,
  drawRankColumns,
  nameSpan,
  type Placement,
  rankMargin,
  ranksAt,
} from "../../canvas/rank-axis.ts";
import { lengthOf, type Span } from "../../canvas/viewport.ts";
import { RampKey } from "../../parts/bars.tsx";
import type { Fact } from "../../parts/tip.tsx";
import { Facts } from "../../parts/tip.tsx";

interface MatrixProps {
  readonly matrix: Matrix;
  readonly placement: Placement;
  readonly measure: Measure;
  readonly chosen: Uint8Array;
  readonly camera: Camera;
}

interface Cells {
  readonly rows: RankBins;
  readonly columns: RankBins;
  readonly values: Float64Array;
  readonly low: number;
  readonly high: number;
  readonly logarithmic: boolean;
}

const mostBins = 176;
/** Values that differ by more than this get a logarithmic scale, of at most `mostRatio`. */
const [linearRatio, mostRatio] = [100, 1e6];
/** Where the ramp starts for the smallest value, so that it can be told from none. */
const faintest = 0.1;
const leastLabelledPixels = 58;
const leastGridPixels = 9;
const fadedAlpha = 0x40ffffff;

function cellsOf({ matrix, measure, camera }: MatrixProps): Cells {
  const [rows, columns] = [binsOver(camera.view.y, mostBins), binsOver(camera.view.x, mostBins)];
  const values = binMatrix(matrix, measure, rows, columns);
  const high = values.reduce((most, value) => Math.max(most, value), 0);
  const least = values.reduce((least, value) => (value > 0 ? Math.min(least, value) : least), high);
  const logarithmic = high > linearRatio * least && measure !== "waitSeconds";
  return { rows, columns, values, low: logarithmic ? Math.max(least, high / mostRatio) : 0, high, logarithmic };
}

function strengthOf({ low, high, logarithmic }: Cells, value: number): number {
  const share = logarithmic ? Math.log(value / low) / Math.log(high / low) : value / high;
  return faintest + (1 - faintest) * Math.max(0, share);
}

function spanOf({ first, size, count }: RankBins): Span {
  return { from: first, to: first + size * count };
}

function pixelsOf(sheet: Sheet, cells: Cells, { chosen, placement, measure }: MatrixProps): Uint32Array<ArrayBuffer> {
  const ramp = rampOf(sheet.palette, measureStyles[measure].hue);
  const [inRows, inColumns] = [cells.rows, cells.columns].map((rankBins) =>
    Array.from({ length: rankBins.count }, (_, at) =>
      anyChosen(chosen, placement.order, binAt(rankBins, rankBins.first + at * rankBins.size, chosen.length)),
    ),
  );
  const pixels = new Uint32Array(cells.values.length);
  for (let cell = 0; cell < pixels.length; cell++) {
    if (cells.values[cell] === 0) continue;
    const isChosen = inRows[Math.floor(cell / inColumns.length)] || inColumns[cell % inColumns.length];
    pixels[cell] = ramp[Math.round(255 * strengthOf(cells, cells.values[cell]))] & (isChosen ? -1 : fadedAlpha);
  }
  return pixels;
}

function drawGrid(sheet: Sheet, { rows, columns }: Cells): void {
  for (let at = 0; at <= Math.max(rows.count, columns.count); at++) {
    fill(sheet, sheet.palette.card, 0, Math.round(yOf(sheet, rows.first + at)), sheet.width, 1);
    fill(sheet, sheet.palette.card, Math.round(xOf(sheet, columns.first + at)), 0, 1, sheet.height);
  }
}

function drawValues(sheet: Sheet, cells: Cells, { measure, chosen, placement }: MatrixProps): void {
  const { rows, columns } = cells;
  cells.values.forEach((value, cell) => {
    const [row, column] = [rows.first + Math.floor(cell / columns.count), columns.first + (cell % columns.count)];
    if (value === 0 || !(chosen[placement.order.rankAt[row]] || chosen[placement.order.rankAt[column]])) return;
    const colour =
      strengthOf(cells, value) > (measure === "waitSeconds" ? 0.72 : 0.5) ? sheet.palette.card : sheet.palette.ink;
    label(
      sheet,
      measureStyles[measure].format(value),
      xOf(sheet, column + 0.5),
      yOf(sheet, row + 0.5),
      "center",
      colour,
    );
  });
}

function draw(sheet: Sheet, cells: Cells, props: MatrixProps): void {
  const { order, hosts } = props.placement;
  const pitch = sheet.width / lengthOf(sheet.x);
  drawRankAxis(sheet, order, hosts);
  drawRankColumns(sheet, order);
  clipped(sheet, () => {
    fill(sheet, sheet.palette.ground, 0, 0, sheet.width, sheet.height);
    drawPixels(sheet, pixelsOf(sheet, cells, props), cells.columns.count, {
      x: spanOf(cells.columns),
      y: spanOf(cells.rows),
    });
    if (pitch >= leastGridPixels) drawGrid(sheet, cells);
    if (pitch >= leastLabelledPixels) drawValues(sheet, cells, props);
    const boundary = order.blocks.length * (lengthOf(sheet.x) / order.rankAt.length) > 16 ? "line" : "rule";
    drawHostRows(sheet, order, sheet.palette[boundary]);
    drawHostColumns(sheet, order, sheet.palette[boundary]);
  });
}

function describe({ matrix, placement, chosen }: MatrixProps, cells: Cells, x: number, y: number): JSX.Element {
  const [row, column] = [binAt(cells.rows, y, chosen.length), binAt(cells.columns, x, chosen.length)];
  const only = (span: Span): RankBins => ({ first: span.from, size: lengthOf(span), count: 1 });
  const fact = (title: string, measure: Measure, from: Span, to: Span): Fact | false =>
    !Number.isNaN(matrix[measure][0]) && [
      title,
      measureStyles[measure].format(binMatrix(matrix, measure, only(from), only(to))[0]),
    ];
  const waiter = (span: Span): string => `${capitalised(nameRanks(ranksAt(placement.order, span)))} waited`;
  const facts = [
    fact("Bytes", "sentBytes", row, column),
    fact("Messages", "sentCount", row, column),
    fact(waiter(column), "waitSeconds", column, row),
    row.from !== column.from && fact(waiter(row), "waitSeconds", row, column),
  ];
  return <Facts title={`${nameSpan(placement, row)} → ${nameSpan(placement, column)}`} facts={facts} />;
}

export function MatrixPlane(props: MatrixProps): JSX.Element {
  const { matrix, placement, measure, camera, chosen } = props;
  const cells = useMemo(() => cellsOf(props), [matrix, measure, camera.view]);
  const { hue, format } = measureStyles[measure];
  const selectRow = (_: number, y: number): void =>
    go(hrefToggling({ ranks: ranksAt(placement.order, binAt(cells.rows, y, chosen.length)) }));
  return (
    <>
      <Plane
        label={`${measureStyles[measure].title} from rank to rank`}
        camera={camera}
        margins={{ left: rankMargin(placement), top: 20 }}
        height={(width) => width}
        draw={(sheet) => draw(sheet, cells, props)}
        describe={(x, y) => x >= camera.view.x.from && describe(props, cells, x, y)}
        pick={selectRow}
        hasColumns
      />
      <p class="legend">
        <RampKey hue={hue} low={format(cells.low)} high={format(cells.high)} />
        {cells.logarithmic && <span>logarithmic</span>}
        {cells.rows.size > 1 && <span>a cell sums {counted(cells.rows.size, "rank")} each way</span>}
      </p>
    </>
  );
}
