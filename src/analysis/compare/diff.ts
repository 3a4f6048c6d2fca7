/** What changed from one run to another, by function, call path and region. */

import type { Note } from "../../model/profile.ts";
import { partOfRun } from "../../model/regions.ts";
import { formatSeconds, formatShare, formatSigned } from "../../model/units.ts";
import type { CallNode } from "../call-tree.ts";
import { callTree, largerSeconds, pruned } from "../call-tree.ts";
import { bareSite, nameSite, spentIn } from "../names.ts";
import type { Cost, TimeSplit } from "../results.ts";
import { exceedsError, noTime } from "./compute.ts";
import { aboutRegion, comparisonNotes, type Digest, wouldRecord } from "./digest.ts";
import { matchPaths } from "./matching.ts";
import type { Change, CodeChange, CostChange, Diff, PathChange } from "./results.ts";

/** What a function, call path or region cost the mean rank. */
interface Metrics {
  readonly seconds: number | null;
  readonly waitSeconds: number | null;
  readonly count: number | null;
  readonly bytes: number | null;
}

const notCalled: Metrics = { seconds: 0, waitSeconds: 0, count: 0, bytes: 0 };
const notRecorded: Metrics = { seconds: null, waitSeconds: null, count: null, bytes: null };

type Comparer = (name: string, before: Metrics | undefined, after: Metrics | undefined) => CostChange;

export function changeOf(before: number | null, after: number | null): Change {
  const change = before === null || after === null ? null : after - before;
  return { before, after, change, relative: change !== null && before ? change / before : null };
}

function comparerOf(first: Digest, second: Digest): Comparer {
  return (name, inFirst, inSecond) => {
    const before = inFirst ?? (wouldRecord(first, second) ? notCalled : notRecorded);
    const after = inSecond ?? (wouldRecord(second, first) ? notCalled : notRecorded);
    const of = (metric: keyof Metrics): Change => changeOf(before[metric], after[metric]);
    const found = inFirst && inSecond ? "both" : inSecond ? "added" : "removed";
    return {
      name,
      presence: before === notRecorded || after === notRecorded ? "unknown" : found,
      seconds: of("seconds"),
      waitSeconds: of("waitSeconds"),
      count: of("count"),
      bytes: of("bytes"),
    };
  };
}

function scaled(value: number | null, factor: number): number | null {
  return value === null ? null : value * factor;
}

/** The bytes that a call sent or, if it only receives, the bytes that arrived. */
function bytesOf({ sentBytes, receivedBytes }: Cost): number | null {
  return sentBytes === 0 ? receivedBytes : (sentBytes ?? (receivedBytes || null));
}

function metricsOf(cost: Cost, { ranks }: Digest): Metrics {
  return {
    seconds: scaled(cost.totalSeconds, 1 / ranks),
    waitSeconds: scaled(cost.totalWaitSeconds, 1 / ranks),
    count: scaled(cost.count, 1 / ranks),
    bytes: scaled(bytesOf(cost), 1 / ranks),
  };
}

function largestFirst<Row extends { readonly seconds: Change }>(rows: Row[]): Row[] {
  const size = ({ seconds }: Row): number => Math.abs(seconds.change ?? seconds.after ?? seconds.before ?? 0);
  return rows.sort((a, b) => size(b) - size(a));
}

function changesByName(
  first: Digest,
  second: Digest,
  metricsIn: (digest: Digest) => Map<string, Metrics>,
): CostChange[] {
  const [before, after] = [metricsIn(first), metricsIn(second)];
  const costChange = comparerOf(first, second);
  const names = new Set([...after.keys(), ...before.keys()]);
  return largestFirst([...names].map((name) => costChange(name, before.get(name), after.get(name))));
}

function functionMetrics(digest: Digest): Map<string, Metrics> {
  return new Map(digest.functions.map((cost) => [cost.function, metricsOf(cost, digest)]));
}

function regionMetrics({ regions, ranks }: Digest): Map<string, Metrics> {
  const names = new Map<number, string>();
  return new Map(
    regions.map((cost) => {
      const name = cost.parent < 0 ? cost.name : `${names.get(cost.parent)} / ${cost.name}`;
      names.set(cost.region, name);
      const entered = cost.ranks / ranks;
      const metrics = {
        seconds: scaled(cost.seconds?.mean ?? null, entered),
        waitSeconds: scaled(cost.waitSeconds, entered),
        count: scaled(cost.count, entered),
        bytes: scaled(cost.totalSentBytes, 1 / ranks),
      };
      return [name, metrics];
    }),
  );
}

function pathChanges(before: Digest, after: Digest): PathChange[] | null {
  if (!before.paths || !after.paths) return null;
  const pairs = matchPaths(before.paths, after.paths);
  const costChange = comparerOf(before, after);
  const matched = new Set(pairs.values());
  const kept = after.paths.map((path) => {
    const earlier = pairs.get(path);
    const change = costChange(path.function, earlier && metricsOf(earlier, before), metricsOf(path, after));
    return { ...change, site: bareSite(path) };
  });
  const removed = before.paths
    .filter((path) => !matched.has(path))
    .map((path) => ({ ...costChange(path.function, metricsOf(path, before), undefined), site: bareSite(path) }));
  return largestFirst([...kept, ...removed]);
}

function computeChanges({ compute: before }: Digest, { compute: after }: Digest): CodeChange[] | null {
  if (!before || !after) return null;
  const changes = [...new Map([...before, ...after])].map(([key, { code }]) => {
    const [from, to] = [before.get(key) ?? noTime, after.get(key) ?? noTime];
    const significant = exceedsError(to.seconds - from.seconds, from.variance + to.variance);
    return { ...code, seconds: changeOf(from.seconds, to.seconds), significant };
  });
  return largestFirst(changes);
}

/** Samples count only if both runs have them, or all computing would look new or gone. */
function changedTree(before: Digest, after: Digest): CallNode | null {
  if (!before.paths || !after.paths) return null;
  const bothSampled = [before, after].every(({ stacks }) => stacks.some(({ call }) => call === null));
  const [baseline, own] = [before, after].map(({ stacks }) =>
    stacks.filter(({ call }) => bothSampled || call !== null),
  );
  const root = callTree(own, baseline);
  return pruned(root, 0.001 * largerSeconds(root));
}

function diffNotes(before: Digest, after: Digest, paths: readonly PathChange[] | null): Note[] {
  const notes = comparisonNotes([before, after]);
  const [from, to] = [before.summary.run.ranks, after.summary.run.ranks];
  if (from !== to) {
    const message = `The runs have ${from} and ${to} ranks. The numbers are per rank. To compare rank counts, use \`rankscope scaling\`.`;
    notes.push({ kind: "different-ranks", message });
  }
  const unrelated =
    paths && paths.length > 0 && paths.filter(({ presence }) => presence === "both").length < paths.length / 4;
  if (unrelated && !notes.some(({ kind }) => kind === "different-programs")) {
    notes.push({ kind: "different-programs", message: "Few call paths match: these may be different programs." });
  }
  return notes;
}

export function diffOf(before: Digest, after: Digest): Diff {
  const of = (metric: keyof Omit<TimeSplit, "mpiShare">): Change =>
    changeOf(before.summary.time[metric], after.summary.time[metric]);
  const paths = pathChanges(before, after);
  const changes = {
    wallSeconds: of("wallSeconds"),
    computeSeconds: of("computeSeconds"),
    mpiSeconds: of("mpiSeconds"),
    waitSeconds: of("waitSeconds"),
    functions: changesByName(before, after, functionMetrics),
    compute: computeChanges(before, after),
    paths,
    callTree: changedTree(before, after),
    regions: before.regions.length + after.regions.length > 0 ? changesByName(before, after, regionMetrics) : null,
  };
  const whole = [before, after].every(({ summary }) => summary.run.status === "complete");
  return {
    before: before.summary,
    after: after.summary,
    notes: diffNotes(before, after, paths),
    verdict: aboutRegion(
      after.summary,
      whole
        ? verdictOf(changes, before, after)
        : "the wall times cannot be compared, because at least one run is incomplete.",
    ),
    ...changes,
  };
}

/** Two runs of the same thing differ by about this much. */
const noise = 0.02;
/** The verdict names a call or function only if it explains at least this share of the change in or outside MPI. */
const chiefShare = 1 / 3;

function verdictOf(diff: Omit<Diff, "before" | "after" | "notes" | "verdict">, first: Digest, second: Digest): string {
  const { before, after, change, relative } = diff.wallSeconds;
  if (change === null || relative === null) return "the wall times cannot be compared.";
  const from = `from ${formatSeconds(before)} to ${formatSeconds(after)}`;
  if (Math.abs(relative) < noise)
    return `the ${partOfRun(second.summary.run) === null ? "wall time" : "time"} is about the same: ${from}.`;
  const wall = `the second run takes ${formatShare(Math.abs(relative))} ${change > 0 ? "more" : "less"} time, ${from}`;
  const [faster, slower] = change > 0 ? [first, second] : [second, first];
  const [shorter, longer] = [Math.min(before ?? 0, after ?? 0), Math.max(before ?? 0, after ?? 0)];
  // Runs that are slowed by the same factor differ for another reason, although the longer one loses more seconds.
  const slowdownOf = ({ crowding }: Digest, seconds: number): number => seconds / (seconds - (crowding?.seconds ?? 0));
  if (slowdownOf(slower, longer) / slowdownOf(faster, shorter) >= Math.sqrt(longer / shorter))
    return `${wall}, mostly because the ranks of ${slower.summary.label} had to share CPUs.`;
  const along = (part: Change): number => (part.change ?? 0) * Math.sign(change);
  const most = (part: Change, where: string, about = ""): string =>
    along(part) > 0
      ? `${wall}. The main change is in the time spent ${where} (${about}${formatSigned(part.change, formatSeconds)}).`
      : `${wall}.`;
  if (along(diff.computeSeconds) >= along(diff.mpiSeconds)) {
    const code = diff.compute?.find(
      ({ seconds, significant }) => significant && along(seconds) >= chiefShare * along(diff.computeSeconds),
    );
    if (code) return most(code.seconds, spentIn(code), "about ");
    const queued = changeOf(first.summary.time.queuedSeconds, second.summary.time.queuedSeconds);
    const isQueueing = along(queued) > along(diff.computeSeconds) / 2;
    return isQueueing ? most(queued, "queued for a CPU", "about ") : most(diff.computeSeconds, "computing");
  }
  const explains = ({ seconds }: CostChange): boolean => along(seconds) >= chiefShare * along(diff.mpiSeconds);
  const path = diff.paths?.find(explains);
  const chief = path ?? diff.functions.find(explains);
  if (!chief) return most(diff.mpiSeconds, "in MPI");
  const waiting = along(chief.waitSeconds) > along(chief.seconds) / 2 ? "waiting " : "";
  return most(chief.seconds, `${waiting}in ${path ? nameSite(path.site) : chief.name}`);
}
