/** One screen of `top`. */
import type { CodePulse, SitePulse } from "../analysis/live/places.ts";
import type { Pulse } from "../analysis/live/pulse.ts";
import type { LiveView } from "../analysis/live/view.ts";
import { placeOfSite } from "../analysis/names.ts";
import { spreadOf } from "../analysis/spread.ts";
import { nameOfCode, placeOfCode } from "../display/compute.ts";
import { printable } from "../model/text.ts";
import { counted, formatBytes, formatCount, formatSeconds, formatShare } from "../model/units.ts";
import { clip, heading, pad, paint, paragraph, type Screen, type Tone, textWidth } from "./screen.ts";
import { verdictLabel, verdictTones } from "./stuck.ts";
import { type Column, renderTable } from "./table.ts";
import { gauge, rankLines, sparkline } from "./top-heat.ts";

/** The lines of a snapshot that goes to a pipe. */
const pipeHeight = 36;
const mostVerdictLines = 3;
const labelWidth = 8;
/** A table takes a blank line, a heading and its column titles. */
const linesAroundTable = 3;
/** Code with less of the time has only a sample or two in a window. */
const leastCodeShare = 0.01;

const states: Record<Pulse["status"], readonly [string, Tone]> = {
  running: ["running for", "good"],
  complete: ["finished after", "accent"],
  incomplete: ["ended early after", "bad"],
};

export function waitingText(path: string): string {
  return `Waiting for a job to start in ${path}: no rank has returned from MPI_Init yet.`;
}

/** At most `height` lines. */
export function renderTop(view: LiveView, screen: Screen, height = pipeHeight): string[] {
  const { pulse } = view;
  if (!pulse) return paragraph(screen, waitingText(view.path)).slice(0, height);
  const head = [...titleLines(screen, view, pulse), "", ...verdictLines(screen, view), ...rateLines(screen, pulse)];
  const period = pulse.windowSeconds === null ? "whole run" : `last ${formatSeconds(pulse.windowSeconds)}`;
  const code = pulse.compute.filter(({ share, most }) => Math.max(share, (most?.share ?? 0) / 10) >= leastCodeShare);
  const space = height - head.length - 2 - linesAroundTable * (code.length > 0 ? 2 : 1);
  const forTables = Math.min(pulse.sites.length + code.length, Math.floor(space / 2));
  const ranks = rankLines(screen, pulse.rankShares, Math.max(2, space - forTables));
  // The two tables share the rows that are left equally, unless one of them needs fewer.
  const rows = Math.max(0, space - ranks.length);
  const codeRows = Math.min(code.length, Math.max(Math.ceil(rows / 2), rows - pulse.sites.length));
  const table = <Row>(title: string, remark: string, columns: readonly Column<Row>[], shown: readonly Row[]) =>
    shown.length > 0 ? ["", ...heading(screen, title, remark), ...renderTable(screen, columns, shown)] : [];
  return [
    ...head,
    "",
    ...heading(screen, "Share of time in MPI, by rank", period),
    ...ranks,
    ...table("Outside MPI", `${period}, from samples`, codeColumns, code.slice(0, codeRows)),
    ...table("Busiest call sites", period, siteColumns, pulse.sites.slice(0, rows - codeRows)),
  ].slice(0, height);
}

function titleLines(screen: Screen, { path, stuck }: LiveView, pulse: Pulse): string[] {
  const stopped = stuck?.groups.every(({ state }) => state === "stopped");
  const [word, tone] = stopped ? (["stopped after", "warning"] as const) : states[pulse.status];
  const state = `${word} ${formatSeconds(pulse.wallSeconds)}`;
  const name = clip(printable(path), screen.width - state.length - 2, "start");
  const facts = [
    `${counted(pulse.rankShares.length, "rank")} on ${counted(pulse.hosts, "host")}`,
    ...(pulse.dataAgeSeconds === null ? [] : [`data up to ${formatSeconds(pulse.dataAgeSeconds)} old`]),
    ...(pulse.command === null ? [] : [printable(pulse.command)]),
  ];
  return [
    paint(screen, "strong", name) +
      " ".repeat(screen.width - textWidth(name) - state.length) +
      paint(screen, tone, state),
    paint(screen, "faint", clip(facts.join(" · "), screen.width)),
  ];
}

function verdictLines(screen: Screen, { stuck }: LiveView): string[] {
  if (!stuck || (stuck.job === "running" && stuck.verdict === "progressing")) return [];
  const lead = verdictLabel(stuck);
  return [
    ...paragraph(screen, stuck.summary, { lead, leadTone: verdictTones[stuck.verdict] }).slice(0, mostVerdictLines),
    "",
  ];
}

function rateLines(screen: Screen, pulse: Pulse): string[] {
  const { mpiShare, rankShares, course, fileBytesPerSecond } = pulse;
  const space = screen.width - labelWidth;
  const line = (label: string, text: string): string => paint(screen, "faint", pad(label, labelWidth)) + text;
  const ends = spreadOf(rankShares);
  const at = (rank: number): string => `${formatShare(rankShares[rank])} (rank ${rank})`;
  const spread = ends && rankShares.length > 1 ? `  least ${at(ends.minRank)}, most ${at(ends.maxRank)}` : "";
  const gaugeWidth = 16;
  const fits = gaugeWidth + 6 + spread.length <= space;
  const rates = [
    `${formatCount(pulse.callsPerSecond)} calls/s`,
    `sent ${formatBytes(pulse.sentBytesPerSecond)}/s`,
    `received ${formatBytes(pulse.receivedBytesPerSecond)}/s`,
    ...(fileBytesPerSecond > 0 ? [`files ${formatBytes(fileBytesPerSecond)}/s`] : []),
  ];
  const share = paint(screen, "strong", pad(formatShare(mpiShare), 5, "right"));
  return [
    line("In MPI", `${gauge(screen, mpiShare, gaugeWidth)} ${share}${fits ? paint(screen, "faint", spread) : ""}`),
    ...(course.length > 1 ? [line("So far", sparkline(screen, course, space))] : []),
    line("Rates", clip(rates.join("   "), space)),
  ];
}

const codeColumns: readonly Column<CodePulse>[] = [
  { title: "Time", text: (code) => pad(formatShare(code.share), 5, "right"), tone: () => "strong" },
  { title: "Most", text: ({ most }) => (most ? `${formatShare(most.share)} (rank ${most.rank})` : ""), optional: 1 },
  { title: "Function", text: nameOfCode, align: "left", cut: "middle" },
  { title: "Where", text: (code) => placeOfCode(code) ?? "", align: "left", cut: "end", tone: () => "accent" },
];

const siteColumns: readonly Column<SitePulse>[] = [
  { title: "Time", text: (site) => pad(formatShare(site.share), 5, "right"), tone: () => "strong" },
  { title: "Calls/s", text: (site) => formatCount(site.callsPerSecond), optional: 1 },
  { title: "Bytes/s", text: (site) => pad(formatBytes(site.bytesPerSecond), 8, "right"), optional: 2 },
  { title: "Call", text: (site) => site.function, align: "left", cut: "end" },
  { title: "Where", text: placeOfSite, align: "left", cut: "end", tone: () => "accent" },
];
