/** What was run, where its time went, and what a reader must know beside the numbers. */
import type { Efficiency, Report, TimeSplit } from "../analysis/results.ts";
import { sumOf } from "../model/lists.ts";
import type { WaitMethod } from "../model/profile.ts";
import { printable } from "../model/text.ts";
import { counted, formatSeconds, formatShare } from "../model/units.ts";
import { clip, paint, paragraph, type Screen, type Tone, textWidth } from "./screen.ts";

export function titleSection(screen: Screen, { run, hosts, time }: Report, path: string): string[] {
  const lifecycle = [
    ...(time.initSeconds === null ? [] : [`${formatSeconds(time.initSeconds)} in Init`]),
    ...(time.finalizeSeconds === null ? [] : [`${formatSeconds(time.finalizeSeconds)} in Finalize`]),
  ];
  const plus = lifecycle.length > 0 && run.region === null ? `, plus ${lifecycle.join(" and ")}` : "";
  const during = run.region === null ? "wall time" : `in region ${run.region}`;
  const size = counted(run.ranks, "rank") + (hosts === null ? "" : ` on ${counted(hosts, "host")}`);
  const wall = time.wallSeconds === null ? "" : `, ${formatSeconds(time.wallSeconds)} ${during}${plus}`;
  const source = run.tool === "rankscope" ? "" : `, measured by ${run.tool}`;
  const status = {
    complete: "",
    running: "The job is still running: these are its figures so far.",
    incomplete: "The run is incomplete: see the notes below.",
  }[run.status];
  return [
    paint(screen, "strong", clip(printable(run.command ?? path), screen.clips ? screen.width : 4 * screen.width)),
    ...paragraph(screen, size + wall + source),
    ...paragraph(screen, status, { tone: "warning" }),
  ];
}

interface Part {
  readonly name: string;
  readonly seconds: number;
  readonly mark: string;
  readonly tone: Tone;
}

function partsOf(time: TimeSplit, method: WaitMethod | null): Part[] {
  const { computeSeconds, mpiSeconds, waitSeconds, transferSeconds, fileSeconds } = time;
  if (computeSeconds === null || mpiSeconds === null || computeSeconds + mpiSeconds === 0) return [];
  const inMpi: Part[] =
    waitSeconds === null || transferSeconds === null || method === null
      ? [{ name: "in MPI (waiting unknown)", seconds: mpiSeconds - fileSeconds, mark: "░", tone: "moving" }]
      : [
          { name: `waiting (${method})`, seconds: waitSeconds, mark: "▒", tone: "waiting" },
          { name: "moving data", seconds: transferSeconds, mark: "░", tone: "moving" },
        ];
  const files: Part[] = fileSeconds > 0 ? [{ name: "MPI-IO", seconds: fileSeconds, mark: "▓", tone: "file" }] : [];
  return [{ name: "computing", seconds: computeSeconds, mark: "█", tone: "computing" }, ...inMpi, ...files];
}

const labelWidth = 12;
const legendGap = "   ";
const [leastBarWidth, mostBarWidth] = [20, 66];

function labelled(screen: Screen, label: string, text: string): string[] {
  return paragraph(screen, text, { lead: label.padEnd(labelWidth), leadTone: "strong" });
}

function barOf(screen: Screen, parts: readonly Part[], width: number): string {
  const total = sumOf(parts, (part) => part.seconds);
  let before = 0;
  const stretches = parts.map(({ seconds, mark, tone }) => {
    const start = Math.round((width * before) / total);
    before += seconds;
    return paint(screen, tone, mark.repeat(Math.round((width * before) / total) - start));
  });
  return stretches.join("");
}

/** The lines of the legend, and the width of the last. */
function legendOf(screen: Screen, parts: readonly Part[], room: number): { lines: string[]; used: number } {
  const total = sumOf(parts, (part) => part.seconds);
  const lines: string[] = [];
  let used = room;
  for (const { name, seconds, mark, tone } of parts) {
    const text = ` ${formatShare(seconds / total)} ${name}`;
    const fits = used + 3 + textWidth(text) <= room;
    used = fits ? used + 3 + textWidth(text) : 1 + textWidth(text);
    lines.push(`${fits ? `${lines.pop()}  ` : ""}${paint(screen, tone, mark)}${text}`);
  }
  return { lines, used };
}

/** The legend is beside the bar where there is room. */
function barLines(screen: Screen, parts: readonly Part[]): string[] {
  if (parts.length === 0) return [];
  const room = screen.width - labelWidth;
  const { lines, used } = legendOf(screen, parts, room);
  const left = room - used - legendGap.length;
  const beside = lines.length === 1 && left >= leastBarWidth;
  const bar =
    paint(screen, "strong", "Time".padEnd(labelWidth)) +
    barOf(screen, parts, Math.min(mostBarWidth, beside ? left : room));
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

export function timeSection(screen: Screen, { run, time, efficiency }: Report): string[] {
  const share = time.mpiShare;
  const range =
    share && run.ranks > 1
      ? `, from ${formatShare(share.min)} on rank ${share.minRank} to ${formatShare(share.max)} on rank ${share.maxRank}`
      : "";
  const probe = time.probeShare === null ? "" : `; probe cost ${formatShare(time.probeShare)} (est.)`;
  return [
    ...barLines(screen, partsOf(time, run.waitMethod)),
    ...(share ? labelled(screen, "In MPI", formatShare(share.mean) + range + probe) : []),
    ...(efficiency.parallel === null ? [] : labelled(screen, "Efficiency", efficiencyText(efficiency))),
    ...factorTexts(efficiency).flatMap((text) => labelled(screen, "", text)),
  ];
}
