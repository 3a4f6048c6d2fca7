/** What comparing runs starts from: each run's figures, and the reasons to distrust the comparison. */
import type { Note, Profile } from "../model/profile.ts";
import { functionCosts, pathCosts } from "./costs.ts";
import { efficiency } from "./efficiency.ts";
import { baseName } from "./names.ts";
import { type RegionCost, regionReport } from "./regions.ts";
import type { ComparedRun, FunctionCost, PathCost } from "./results.ts";
import { rankTimes, timeSplit } from "./times.ts";

/** All that a comparison needs of a run. It is small, so that the profiles need not be held together. */
export interface Digest {
  readonly summary: ComparedRun;
  /** Recorded ranks, which divide the totals. */
  readonly ranks: number;
  readonly functions: readonly FunctionCost[];
  readonly paths: readonly PathCost[] | null;
  readonly regions: readonly RegionCost[];
}

export function digestOf(label: string, profile: Profile): Digest {
  const times = rankTimes(profile);
  return {
    summary: { label, run: profile.run, time: timeSplit(profile, times), efficiency: efficiency(profile, null, times) },
    ranks: times.ranks,
    functions: functionCosts(profile, times),
    paths: pathCosts(profile, times),
    regions: regionReport(profile).tree,
  };
}

/** Whether `own` would hold a call that `other` does, had it been made. Other tools record only some functions. */
export function wouldRecord({ summary: own }: Digest, { summary: other }: Digest): boolean {
  return own.run.tool === "rankscope" || own.run.tool === other.run.tool;
}

/** Names that a program goes by: its file, and the source of its main routine. Our own command is the launcher's. */
function namesOf({ summary: { run }, paths }: Digest): string[] {
  const outermost = paths?.slice(0, 20).flatMap(({ frames }) => frames.at(-1) ?? []) ?? [];
  const command = run.tool === "rankscope" ? null : run.command?.split(" ")[0];
  const names = [command, ...outermost.flatMap((frame) => [frame.module, frame.file])];
  return [...new Set(names.flatMap((name) => (name ? baseName(name) : [])))];
}

function programNotes(digests: readonly Digest[]): Note[] {
  const [first, ...others] = digests.map(namesOf).filter((names) => names.length > 0);
  const stranger = others.find((names) => !names.some((name) => first.includes(name)));
  if (!stranger) return [];
  const message = `These are runs of different programs (${first[0]}, ${stranger[0]}). Only what they have in common is matched.`;
  return [{ kind: "different-programs", message }];
}

function differing(
  digests: readonly Digest[],
  kind: string,
  property: (digest: Digest) => string | null,
  message: (values: string) => string,
): Note[] {
  const values = new Set(digests.map(property).filter((value) => value !== null));
  return values.size > 1 ? [{ kind, message: message([...values].join(", ")) }] : [];
}

function notesOn({ summary: { label, run, time }, ranks }: Digest): Note[] {
  const reasons = {
    incomplete:
      run.status !== "complete" &&
      `is ${run.status === "running" ? "still running" : "incomplete"}, so its times cover only part of the work`,
    "missing-ranks": ranks < run.ranks && `holds only ${ranks} of its ${run.ranks} ranks`,
    paused: time.pausedSeconds > 0 && "was paused for a while, which counts in its wall time alone",
    "no-wall-time": time.wallSeconds === null && "holds no wall time",
  };
  return Object.entries(reasons).flatMap(([kind, reason]) => (reason ? { kind, message: `${label} ${reason}.` } : []));
}

export function comparisonNotes(digests: readonly Digest[]): Note[] {
  return [
    ...programNotes(digests),
    ...differing(
      digests,
      "different-tools",
      ({ summary }) => summary.run.tool,
      (names) => `The runs were measured by different tools (${names}), which do not count quite alike.`,
    ),
    ...differing(
      digests,
      "different-methods",
      ({ summary }) => summary.run.waitMethod,
      (names) => `Waiting was found in different ways (${names}), so part of its change is not the program's.`,
    ),
    ...digests.flatMap(notesOn),
  ];
}
