/** Shares in MPI as colours and bars: a row for each of a few ranks, a map for thousands. */
import { type HeatBlock, heatBlocks, ranksPerBlock } from "../analysis/live/heat.ts";
import { formatCount, formatShare } from "../model/units.ts";
import { bar, pad, paint, type Screen } from "./screen.ts";

/** A bar's height says the same as its colour, so either alone is enough. */
const heights = [..."▁▂▃▄▅▆▇█"];
/** Of the 256-colour palette: blue for computing, through green and yellow, to red for all time in MPI. */
const colours = [33, 38, 43, 113, 185, 214, 208, 203];
const marks = { below: "▼", above: "▲" } as const;
const noData = "·";
const barColumnWidth = 38;

function level(share: number): number {
  return Math.min(heights.length - 1, Math.floor(share * heights.length));
}

function tint(screen: Screen, share: number, text: string): string {
  return screen.colour && share >= 0 ? `\x1b[38;5;${colours[level(share)]}m${text}\x1b[39m` : text;
}

export function gauge(screen: Screen, share: number, width: number): string {
  const filled = bar(share, width);
  return tint(screen, share, filled) + paint(screen, "faint", noData.repeat(width - filled.length));
}

function glyph(screen: Screen, { share, outlier }: HeatBlock): string {
  if (outlier) return paint(screen, "strong", marks[outlier]);
  return Number.isNaN(share) ? paint(screen, "faint", noData) : tint(screen, share, heights[level(share)]);
}

export function sparkline(screen: Screen, shares: readonly number[], width: number): string {
  const blocks = heatBlocks(shares, Math.max(1, Math.ceil(shares.length / width)));
  return blocks.map(({ share }) => glyph(screen, { share, outlier: null })).join("");
}

/** At most `rows` lines, and at least two. */
export function rankLines(screen: Screen, shares: Float32Array, rows: number): string[] {
  const columns = Math.max(1, Math.floor(screen.width / barColumnWidth));
  return shares.length <= columns * rows
    ? rankBars(screen, shares, shares.length <= 4 ? Math.ceil(shares.length / rows) : columns)
    : heatMap(screen, shares, Math.max(1, rows - 1));
}

function rankBars(screen: Screen, shares: Float32Array, columns: number): string[] {
  const rows = Math.ceil(shares.length / columns);
  const labelWidth = String(shares.length - 1).length + 1;
  const width = Math.min(60, Math.floor(screen.width / columns) - labelWidth - 9);
  const lines = Array.from({ length: rows }, (): string[] => []);
  shares.forEach((share, rank) => {
    const label = paint(screen, "faint", pad(String(rank), labelWidth, "right"));
    lines[rank % rows].push(`${label} ${gauge(screen, share, width)} ${pad(formatShare(share), 5, "right")}`);
  });
  return lines.map((blocks) => blocks.join("  "));
}

function heatMap(screen: Screen, shares: Float32Array, rows: number): string[] {
  const labelWidth = String(shares.length - 1).length + 1;
  // Whole tens make the first rank of each row a round number.
  const perRow = 10 * Math.floor((screen.width - labelWidth - 1) / 10);
  const perBlock = ranksPerBlock(shares.length, perRow * rows);
  const blocks = heatBlocks(shares, perBlock);
  const lines: string[] = [];
  for (let start = 0; start < blocks.length; start += perRow) {
    const row = blocks.slice(start, start + perRow).map((block) => glyph(screen, block));
    lines.push(`${paint(screen, "faint", pad(String(start * perBlock), labelWidth, "right"))} ${row.join("")}`);
  }
  const scale = heights.map((height, index) => tint(screen, index / heights.length, height)).join("");
  const keys = [
    perBlock > 1 && `${formatCount(perBlock)} ranks in each block`,
    blocks.some(({ outlier }) => outlier === "below") && `${marks.below} one rank is far lower`,
    blocks.some(({ outlier }) => outlier === "above") && `${marks.above} far higher`,
    blocks.some(({ share }) => Number.isNaN(share)) && `${noData} no data`,
  ].filter((key) => key !== false);
  const space = screen.width - labelWidth - 17;
  while (keys.join("   ").length + 3 > space && keys.length > 0) keys.pop();
  const faint = (text: string): string => paint(screen, "faint", text);
  return [...lines, `${" ".repeat(labelWidth)} ${faint("0%")} ${scale} ${faint(["100%", ...keys].join("   "))}`];
}
