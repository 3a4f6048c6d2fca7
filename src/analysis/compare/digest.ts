/** Reduces each run to what a comparison needs, and lists the reasons to distrust a comparison. */

import { groupBy } from "../../model/lists.ts";
import type { Note, Profile } from "../../model/profile.ts";
import { partOfRun } from "../../model/regions.ts";
import { capitalised, firstFew } from "../../model/words.ts";
import type { TimedStack } from "../call-tree.ts";
import { timedStacks } from "../call-tree.ts";
import { pathCosts } from "../costs.ts";
import { baseName } from "../names.ts";
import { reportOf } from "../report.ts";
import type { Finding, FunctionCost, PathCost, RegionCost } from "../results.ts";
import { rankTimes } from "../times.ts";
import { type CodeTime, codeTimes } from "./compute.ts";
import type { ComparedRun } from "./results.ts";

/** All that a comparison needs of a run. It is small, so that the profiles need not be held together. */
export interface Digest {
  readonly summary: ComparedRun;
  /** The number of recorded ranks, by which totals are divided. */
  readonly ranks: number;
  readonly functions: readonly FunctionCost[];
  readonly paths: readonly PathCost[] | null;
  readonly regions: readonly RegionCost[];
  /** The time outside MPI; `null` without samples. */
  readonly compute: ReadonlyMap<string, CodeTime> | null;
  /** The time of its MPI calls and, if it was sampled, of its main threads. */
  readonly stacks: readonly TimedStack[];
  /** The notes of the run's own report. */
  readonly notes: readonly Note[];
  /** The finding that its ranks had to share CPUs, which makes its other times say little about the program. */
  readonly crowding: Finding | undefined;
}

export function digestOf(label: string, profile: Profile): Digest {
  const times = rankTimes(profile);
  const { run, notes, time, efficiency, functions, regions, findings, sampling } = reportOf(profile);
  return {
    summary: { label, run, time, efficiency },
    ranks: times.ranks,
    functions,
    paths: pathCosts(profile, times),
    regions: regions.tree,
    compute: sampling && codeTimes(sampling.hotspots),
    stacks: timedStacks(profile, "main"),
    notes,
    crowding: findings.find(({ kind }) => ["oversubscribed", "bad-binding", "cpu-contention"].includes(kind)),
  };
}

/** Starts a verdict with the region or function that was compared, if any. `sentence` starts in lower case. */
export function aboutRegion({ run }: ComparedRun, sentence: string): string {
  const part = partOfRun(run);
  return capitalised(part === null ? sentence : `${part}, ${sentence}`);
}

/**
 * Whether the first run's tool records every function that the second run's tool does. Only then does a missing function
 * mean that it was not called, because other tools record only some functions.
 */
export function wouldRecord({ summary: own }: Digest, { summary: other }: Digest): boolean {
  return own.run.tool === "rankscope" || own.run.tool === other.run.tool;
}

/**
 * The names that identify a run's program: its executable and the source file of its main routine. The command of a
 * rankscope run starts with the launcher, so it is not used.
 */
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
    paused: time.pausedSeconds > 0 && "had recording paused for a while; only its wall time includes the pause",
    "no-wall-time": time.wallSeconds === null && "holds no wall time",
  };
  return Object.entries(reasons).flatMap(([kind, reason]) => (reason ? { kind, message: `${label} ${reason}.` } : []));
}

/** The warnings of the runs' own reports. One that several runs share is given once. */
function ownNotes(digests: readonly Digest[]): Note[] {
  const all = digests.flatMap(({ summary: { label }, notes, crowding }) =>
    [...(crowding ? [crowding] : []), ...notes].map(({ kind, message }) => ({ label, kind, message })),
  );
  return [...groupBy(all, ({ message }) => message)].map(([message, sharing]) => ({
    kind: sharing[0].kind,
    message: `${firstFew(sharing.map(({ label }) => label))}: ${message}`,
  }));
}

export function comparisonNotes(digests: readonly Digest[]): Note[] {
  return [
    ...programNotes(digests),
    ...differing(
      digests,
      "different-tools",
      ({ summary }) => summary.run.tool,
      (names) => `The runs were measured by different tools (${names}), which count slightly differently.`,
    ),
    ...differing(
      digests,
      "different-methods",
      ({ summary }) => summary.run.waitMethod,
      (names) =>
        `Waiting was found in different ways (${names}), so part of the difference in waiting comes from the method.`,
    ),
    ...digests.flatMap(notesOn),
    ...ownNotes(digests),
  ];
}
