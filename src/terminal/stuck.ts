/** Who waits for whom, as text. */

import { functionOf, nameSite, placeOf } from "../analysis/names.ts";
import type { PendingSummary, StuckGroup, StuckReport, Verdict } from "../analysis/stuck/report.ts";
import { isNamed } from "../analysis/telling.ts";
import { sumOf } from "../model/lists.ts";
import { nameRanks } from "../model/ranges.ts";
import { printable, shellWord } from "../model/text.ts";
import { counted, formatCount, formatSeconds } from "../model/units.ts";
import { capitalised } from "../model/words.ts";
import { joinSections, noteLines, paint, paragraph, type Screen, type Tone } from "./screen.ts";

export const verdictTones: Record<Verdict, Tone> = {
  deadlock: "bad",
  waiting: "warning",
  progressing: "good",
  finished: "good",
};

const brief = { groups: 8, frames: 4, samples: 2, requests: 4, cycle: 10 };
const whole = {
  groups: Number.POSITIVE_INFINITY,
  frames: Number.POSITIVE_INFINITY,
  samples: Number.POSITIVE_INFINITY,
  requests: Number.POSITIVE_INFINITY,
  cycle: 64,
};
type Limits = typeof brief;

export function renderStuck(report: StuckReport, screen: Screen, { all = false } = {}): string {
  const limits = all ? whole : brief;
  const groups = report.verdict === "finished" ? [] : report.groups;
  const hidden = groups.slice(limits.groups);
  const hiddenRanks = sumOf(hidden, (group) => group.ranks.length);
  const rest = `${counted(hiddenRanks, "more rank")} in ${counted(hidden.length, "place")}; see them with rankscope stuck --all.`;
  return joinSections([
    verdictLines(screen, report, limits),
    report.hints.flatMap((hint) => paragraph(screen, hint, { lead: "→ ", leadTone: "accent" })),
    ...groups.slice(0, limits.groups).map((group) => groupLines(screen, report, group, limits)),
    hidden.length > 0 ? paragraph(screen, rest, { tone: "faint" }) : [],
    report.notes.flatMap((note) => noteLines(screen, note)),
  ]);
}

/** For the stderr of a job that is still running. */
export function stallWarning(report: StuckReport, folder: string): string {
  const what = stallText(report);
  if (report.job === "gone") {
    const silence = `no rank has shown a sign of life for ${formatSeconds(report.stoppedSeconds)}`;
    return `rankscope: ${silence}. The job is suspended, or its hosts cannot be reached.\n`;
  }
  return `rankscope: ${what}. ${printable(report.summary)}\n  For more: rankscope stuck ${printable(shellWord(folder))}\n`;
}

function stallText({ deadlockSeconds, proven, stoppedSeconds, quietSeconds }: StuckReport): string {
  if (deadlockSeconds !== null)
    return `the job ${proven ? "has" : "seems to have"} been deadlocked for ${formatSeconds(deadlockSeconds)}`;
  if (stoppedSeconds !== null) return "some or all ranks of the job are not running";
  return `the job has made no MPI progress for ${formatSeconds(quietSeconds)}`;
}

/** The verdict as a heading. A job that is gone is not progressing, and one that is stopped waits for nothing. */
export function verdictLabel({ verdict, proven, job, culprits, groups }: StuckReport): string {
  if (verdict === "deadlock") return proven ? "Deadlock: " : "Likely deadlock: ";
  if (job === "gone" && culprits.length === 0) return "No culprit found: ";
  return groups[0]?.culprit && groups[0].state === "stopped" ? "Stopped: " : `${capitalised(verdict)}: `;
}

function verdictLines(screen: Screen, report: StuckReport, limits: Limits): string[] {
  const { verdict, job, culprits, cycle } = report;
  const steps = cycle.length > limits.cycle ? [...cycle.slice(0, limits.cycle - 1), "…", cycle.at(-1)] : cycle;
  const fact = (lead: string, text: string): string[] => paragraph(screen, text, { lead, leadTone: "faint" });
  return [
    ...(job === "gone"
      ? paragraph(screen, "The job ended before it had finished. This is its last recorded state.", {
          tone: "faint",
        })
      : []),
    ...paragraph(screen, report.summary, { lead: verdictLabel(report), leadTone: verdictTones[verdict] }),
    ...(culprits.length > 0 ? fact("Culprits: ", `${nameRanks(culprits)} of ${formatCount(report.ranks.length)}`) : []),
    ...(cycle.length > 1 ? fact("Cycle:    ", [...steps, cycle[0]].join(" → ")) : []),
  ];
}

function groupLines(screen: Screen, report: StuckReport, group: StuckGroup, limits: Limits): string[] {
  const { ranks, sampled, requests, culprit } = group;
  const item = (text: string, tone?: Tone): string[] => paragraph(screen, text, { lead: "    ", tone });
  const more = (count: number, noun: string): string[] =>
    count > 0 ? item(`and ${counted(count, noun)}`, "faint") : [];
  const many = ranks.length > 8 ? ` (${formatCount(ranks.length)})` : "";
  const title = `${nameRanks(ranks)}${many}: ${group.title}${durationOf(group)}`;
  const awaited = awaitedBy(report, group);
  return [
    ...paragraph(screen, title, { lead: culprit ? "* " : "  ", leadTone: "bad", tone: culprit ? "bad" : "strong" }),
    ...(group.detail ? item(group.detail) : []),
    ...frameLines(screen, group, group.lastFunction === null ? "at" : "last call at", limits.frames),
    ...sampled.slice(0, limits.samples).flatMap((seen) => {
      const who = seen.ranks.length < ranks.length ? `${nameRanks(seen.ranks)} ` : "";
      return frameLines(screen, seen, `${who}last seen ${seen.state} in`, limits.frames);
    }),
    ...more(sampled.length - limits.samples, "more sampled location"),
    ...requests.slice(0, limits.requests).flatMap((request) => requestLines(screen, request, ranks.length)),
    ...more(requests.length - limits.requests, "more call site"),
    ...group.otherThreads.flatMap((place) => item(`another thread: ${place}`)),
    ...(awaited ? [`    ${paint(screen, "faint", "waiting for")} ${awaited}`] : []),
  ];
}

/**
 * Shows at most `most` frames of a stack. Where it has more, those without a name go first. If the frame that names the
 * stack would still be cut off, the frames between the innermost and the one that it calls go too.
 */
function frameLines(
  screen: Screen,
  stack: Pick<StuckGroup, "frames" | "place">,
  first: string,
  most: number,
): string[] {
  const { frames, place } = stack;
  const named = frames.length > most && frames.some(isNamed) ? frames.filter(isNamed) : frames;
  const telling = named.findIndex((frame) => frame.line === place?.line && functionOf(frame) === place.symbol);
  const skipped = telling < most ? 0 : telling - 2;
  const shown = [...named.slice(0, 1), ...named.slice(1 + skipped)].slice(0, most);
  const lines = shown.flatMap((frame, depth) => {
    const lead = depth === 0 ? first : depth === 1 && skipped > 0 ? "  reached from" : "  called from";
    const tone = depth === 0 || frame === named[telling] ? "accent" : "faint";
    return paragraph(screen, placeOf(frame), { lead: `    ${lead} `, leadTone: "faint", tone });
  });
  const left = named.length - shown.length;
  return left > 0
    ? [...lines, ...paragraph(screen, `and ${counted(left, "more caller")}`, { lead: "      ", tone: "faint" })]
    : lines;
}

function durationOf({ minSeconds, maxSeconds, state }: StuckGroup): string {
  if (!maxSeconds || state === "dead" || state === "exited") return "";
  const [least, most] = [formatSeconds(minSeconds), formatSeconds(maxSeconds)];
  return ` for ${(minSeconds ?? 0) > 0.9 * maxSeconds ? most : `${least} to ${most}`}`;
}

function requestLines(screen: Screen, request: PendingSummary, ranks: number): string[] {
  const { count, detail, matched } = request;
  const site = nameSite({ function: request.function ?? "a request", frames: request.frames, place: request.place });
  const text = `${count > ranks ? `${formatCount(count)} × ` : ""}${site}${detail && `: ${detail}`}`;
  return matched
    ? paragraph(screen, text, { lead: "    under way: ", leadTone: "faint", tone: "faint" })
    : paragraph(screen, text, { lead: "    pending: ", leadTone: "warning" });
}

/** Whom a group waits for, where its peers do not say so already. */
function awaitedBy({ ranks }: StuckReport, group: StuckGroup): string {
  if (/^(to|from) (?!any)/.test(group.detail)) return "";
  const listed = new Set<number>();
  let most = 0;
  for (const rank of group.ranks) {
    for (const other of ranks[rank].waitsFor) listed.add(other);
    most = Math.max(most, ranks[rank].waitsForCount);
  }
  if (listed.size === 0) return "";
  return most > listed.size ? `${counted(most, "rank")}, such as ${nameRanks([...listed])}` : nameRanks([...listed]);
}
