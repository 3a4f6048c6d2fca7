/** What was run, where its time went, and what a reader must know beside the numbers. */

import type { Efficiency, Report } from "../analysis/results.ts";
import type { TimePart } from "../display/run.ts";
import { mpiShareText, runFacts, timeOutsideWall, timeParts } from "../display/run.ts";
import { printable } from "../model/text.ts";
import { formatShare } from "../model/units.ts";
import { clip, paint, paragraph, type Screen, textWidth } from "./screen.ts";

export function titleSection(screen: Screen, report: Report, path: string): string[] {
  const { run } = report;
  const status = {
    complete: "",
    running: "The job is still running: these are the measurements so far.",
    incomplete: "The run is incomplete: see the notes below.",
  }[run.status];
  return [
    paint(screen, "strong", clip(printable(run.command ?? path), screen.clips ? screen.width : 4 * screen.width)),
    ...paragraph(screen, [...runFacts(report), timeOutsideWall(report)].filter(Boolean).join(", ")),
    ...paragraph(screen, status, { tone: "warning" }),
  ];
}

const marks = {
  computing: "█",
  waiting: "▒",
  moving: "░",
  file: "▓",
  blocked: "▄",
  idle: "_",
  queued: "·",
  overhead: "+",
};
const labelWidth = 12;
const legendGap = "   ";
const [leastBarWidth, mostBarWidth] = [20, 66];

export function labelled(screen: Screen, label: string, text: string): string[] {
  return paragraph(screen, text, { lead: label.padEnd(labelWidth), leadTone: "strong" });
}

function barOf(screen: Screen, parts: readonly TimePart[], width: number): string {
  let before = 0;
  const segments = parts.map(({ share, colour }) => {
    const start = Math.round(width * before);
    before += share;
    return paint(screen, colour, marks[colour].repeat(Math.round(width * before) - start));
  });
  return segments.join("");
}

/** The lines of the legend, and the width of the last. */
function legendOf(screen: Screen, parts: readonly TimePart[], available: number): { lines: string[]; used: number } {
  const lines: string[] = [];
  let used = available;
  for (const { name, share, colour } of parts) {
    const text = ` ${formatShare(share)} ${name}`;
    const fits = used + 3 + textWidth(text) <= available;
    used = fits ? used + 3 + textWidth(text) : 1 + textWidth(text);
    lines.push(`${fits ? `${lines.pop()}  ` : ""}${paint(screen, colour, marks[colour])}${text}`);
  }
  return { lines, used };
}

/** The legend is beside the bar where it fits. */
function barLines(screen: Screen, parts: readonly TimePart[]): string[] {
  if (!(parts[0]?.share >= 0)) return [];
  const available = screen.width - labelWidth;
  const { lines, used } = legendOf(screen, parts, available);
  const left = available - used - legendGap.length;
  const beside = lines.length === 1 && left >= leastBarWidth;
  const bar =
    paint(screen, "strong", "Time".padEnd(labelWidth)) +
    barOf(screen, parts, Math.min(mostBarWidth, beside ? left : available));
  return beside ? [bar + legendGap + lines[0]] : [bar, ...lines.map((line) => " ".repeat(labelWidth) + line)];
}

function efficiencyText({ parallel, loadBalance, communication }: Efficiency): string {
  return `${formatShare(parallel)} = load balance ${formatShare(loadBalance)} × communication ${formatShare(communication)}`;
}

function factorTexts({ betweenHosts, withinHosts, serialisation, transfer }: Efficiency): string[] {
  const hosts = `load balance = ${formatShare(betweenHosts)} between hosts × ${formatShare(withinHosts)} within them`;
  const traced = `communication = serialisation ${formatShare(serialisation)} × transfer ${formatShare(transfer)}`;
  return [...(betweenHosts === null ? [] : [hosts]), ...(serialisation === null ? [] : [traced])];
}

export function timeSection(screen: Screen, report: Report): string[] {
  const { efficiency } = report;
  return [
    ...barLines(screen, timeParts(report)),
    ...labelled(screen, "In MPI", mpiShareText(report)),
    ...(efficiency.parallel === null ? [] : labelled(screen, "Efficiency", efficiencyText(efficiency))),
    ...factorTexts(efficiency).flatMap((text) => labelled(screen, "", text)),
  ];
}
