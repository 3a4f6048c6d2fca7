/** What the replay of a trace found. */
import { nameSite, placeOf, siteOf } from "../analysis/names.ts";
import { type Burst, type CostlyBurst, mainRanks, type TraceSummary, totalWaiting } from "../analysis/trace/result.ts";
import { functionColumn } from "../display/timeline.ts";
import { type WaitKind, waitKinds } from "../model/playback.ts";
import type { Profile } from "../model/profile.ts";
import { formatRanges } from "../model/ranges.ts";
import { counted, formatBytes, formatSeconds, formatShare } from "../model/units.ts";
import { heading, paragraph, type Screen } from "./screen.ts";
import { type Column, renderTable } from "./table.ts";

const waitNames: Readonly<Record<WaitKind, string>> = {
  lateSender: "for late senders",
  lateReceiver: "for late receivers",
  barrier: "in barriers",
  allToAll: "in all-to-all collectives",
  rooted: "in collectives with a root",
  oneSided: "in one-sided calls",
  unfinished: "in calls that never returned",
};

/** Smaller shares of a total are left out of a brief account. */
const leastShare = 0.01;

/** The most rows in each table, and whether those with small shares are left out. */
interface TraceLimits {
  readonly rows: number;
  readonly brief: boolean;
}

function nameBurst(profile: Profile, { after, before, inMpi }: Burst): string {
  const site = (path: number, otherwise: string): string => (path < 0 ? otherwise : nameSite(siteOf(profile, path)));
  return inMpi ? `inside ${site(before, "")}` : `${site(after, "the start")} → ${site(before, "the end")}`;
}

/** The regions and callers of a burst's ends, which its name leaves out. */
function contextOf(profile: Profile, { after, before }: Burst): string[] {
  return [before, after].flatMap((path) => {
    if (path < 0) return [];
    const { region, frames } = siteOf(profile, path);
    return [...(region === null ? [] : [region]), ...frames.slice(1).map(placeOf)];
  });
}

/** Where two bursts lie between the same lines, each gets the first thing that tells it from the others. */
function nameAmong(profile: Profile, burst: Burst, all: readonly Burst[]): string {
  const name = nameBurst(profile, burst);
  const twins = all.filter((other) => other !== burst && nameBurst(profile, other) === name);
  const contexts = twins.map((twin) => contextOf(profile, twin));
  const own = contextOf(profile, burst).find((place, at) => contexts.some((context) => context[at] !== place));
  return own === undefined ? name : `${name}, under ${own}`;
}

function nameMainRanks(burst: CostlyBurst): string {
  const ranks = mainRanks(burst);
  return ranks ? formatRanges(ranks, 3) : "many";
}

function fact(screen: Screen, label: string, text: string): string[] {
  return paragraph(screen, text, { lead: label.padEnd(15), leadTone: "faint" });
}

function waiting(summary: TraceSummary): string {
  const total = totalWaiting(summary);
  const kinds = waitKinds
    .filter((kind) => summary.waitSeconds[kind] >= leastShare * total)
    .sort((a, b) => summary.waitSeconds[b] - summary.waitSeconds[a])
    .map((kind) => `${formatShare(summary.waitSeconds[kind] / total)} ${waitNames[kind]}`);
  return total > 0 ? `${formatSeconds(total)} summed over ranks: ${kinds.join(", ")}` : "none";
}

function messages({ messages: { matched, unmatchedSends, unmatchedReceives } }: TraceSummary): string {
  return [
    `${counted(matched, "message")} matched`,
    ...(unmatchedSends > 0 ? [`${counted(unmatchedSends, "send")} without a traced receive`] : []),
    ...(unmatchedReceives > 0 ? [`${counted(unmatchedReceives, "receive")} without a traced send`] : []),
  ].join("; ");
}

function clocks({ clock }: TraceSummary): string {
  const within = `the hosts' clocks agree within ${formatSeconds(clock.uncertaintySeconds)}`;
  const how = {
    shared: "",
    measured: `${within}, with drift corrected`,
    initial: `${within} at the start; drift since then is unknown`,
    system: "could not be compared; the hosts' system clocks are assumed to agree",
  }[clock.method];
  if (clock.correctedCalls === 0) return how;
  const moved = `${counted(clock.correctedCalls, "call")} lengthened by up to ${formatSeconds(clock.largestCorrectionSeconds)}`;
  return `${how}; ${moved} so that nothing arrives before it was sent`;
}

function burstTable<R extends CostlyBurst>(
  screen: Screen,
  profile: Profile,
  all: readonly R[],
  total: number,
  { rows, brief }: TraceLimits,
  more: readonly Column<R>[],
): string[] {
  const shown = all.filter((row) => !brief || row.seconds >= leastShare * total).slice(0, rows);
  const columns: Column<R>[] = [
    { title: "Time", text: (row) => formatSeconds(row.seconds) },
    { title: "Share", text: (row) => formatShare(row.seconds / total) },
    ...more,
    { title: "Ranks", text: nameMainRanks },
    ...(shown.some(({ code }) => code?.length) ? [functionColumn] : []),
    {
      title: "Code (from → to)",
      text: (row) => nameAmong(profile, row, shown),
      align: "left",
      cut: "end",
      tone: () => "accent",
    },
  ];
  return shown.length > 0 ? renderTable(screen, columns, shown) : [];
}

function titled(screen: Screen, title: string, remark: string, table: string[]): string[] {
  return table.length > 0 ? ["", ...heading(screen, title, remark), ...table] : [];
}

export function traceSection(
  screen: Screen,
  summary: TraceSummary,
  profile: Profile,
  limits: TraceLimits = { rows: 5, brief: true },
): string[] {
  const { criticalPath, idealSeconds, serialisation, transfer } = summary;
  const covered = summary.stop ? `the first ${formatSeconds(summary.seconds)}: ` : "";
  const factors = `serialisation ${formatShare(serialisation)}, transfer ${formatShare(transfer)}`;
  const busiest = criticalPath.ranks
    .filter(({ seconds }) => seconds >= leastShare * criticalPath.seconds)
    .slice(0, 3)
    .map(({ rank, seconds }) => `${formatShare(seconds / criticalPath.seconds)} on rank ${rank}`);
  const causes = burstTable(screen, profile, summary.rootCauses, totalWaiting(summary), limits, [
    { title: "Indirect", text: (row) => formatShare(Math.max(0, 1 - row.directSeconds / row.seconds)), optional: 1 },
  ]);
  const path = burstTable(screen, profile, criticalPath.stretches, criticalPath.seconds, limits, []);
  return [
    ...heading(screen, "Trace", `${covered}${counted(summary.calls, "call")}, stored in ${formatBytes(summary.bytes)}`),
    ...fact(screen, "waiting", waiting(summary)),
    ...fact(
      screen,
      "ideal network",
      `would take ${formatSeconds(idealSeconds)} instead of ${formatSeconds(summary.seconds)} (efficiency: ${factors})`,
    ),
    ...fact(screen, "messages", messages(summary)),
    ...(summary.clock.method === "shared" ? [] : fact(screen, "clocks", clocks(summary))),
    ...titled(screen, "Root causes", "the code that made other ranks wait, and their total waiting time", causes),
    ...titled(screen, "Critical path", [formatSeconds(criticalPath.seconds), ...busiest].join(", "), path),
  ];
}
