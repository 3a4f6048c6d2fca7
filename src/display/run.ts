/** The phrases that describe a run as a whole: its size, its time, its efficiency, and what it does not hold. */

import type { TimeKind } from "../analysis/call-tree.ts";
import type { Efficiency, Report } from "../analysis/results.ts";
import { sumOf } from "../model/lists.ts";
import type { RunInfo } from "../model/profile.ts";
import { partOfRun } from "../model/regions.ts";
import { shellWord } from "../model/text.ts";
import { counted, formatSeconds, formatShare } from "../model/units.ts";
import type { Column } from "./table.ts";
import { barColumn, numberColumn } from "./table.ts";
import type { TermName } from "./terms.ts";

/** `4 ranks on 1 host`, `10.0 s wall time` and, for another tool's profile, `measured by TAU`. */
export function runFacts({ run, hosts, time }: Pick<Report, "run" | "hosts" | "time">): string[] {
  return [
    counted(run.ranks, "rank") + (hosts === null ? "" : ` on ${counted(hosts, "host")}`),
    time.wallSeconds !== null && `${formatSeconds(time.wallSeconds)} ${regionFact({ run }) ?? "wall time"}`,
    time.wallSeconds === null && regionFact({ run }),
    time.pausedSeconds > 0 && `${formatSeconds(time.pausedSeconds)} of it paused`,
    run.tool !== "rankscope" && `measured by ${run.tool}`,
  ].filter((fact) => typeof fact === "string");
}

/** `plus 210 ms in Init and 40.0 ms in Finalize`, or "" if these are unknown or the report is of a region. */
export function timeOutsideWall({ run, time }: Pick<Report, "run" | "time">): string {
  const parts = [
    time.initSeconds !== null && `${formatSeconds(time.initSeconds)} in Init`,
    time.finalizeSeconds !== null && `${formatSeconds(time.finalizeSeconds)} in Finalize`,
  ].filter(Boolean);
  return parts.length > 0 && partOfRun(run) === null ? `plus ${parts.join(" and ")}` : "";
}

export interface TimePart {
  /** Its name within a sentence, and its glossary entry. */
  readonly name: string;
  readonly term: TermName;
  readonly colour: TimeKind | "overhead";
  readonly seconds: number;
  /** Its share of the recorded time, without pauses. It is NaN if the computing time is unknown. */
  readonly share: number;
}

/** Parts that only samples show are left out below this share, where they are as much noise as fact. */
const leastSampledShare = 0.005;

/**
 * The known parts of the mean rank's recorded time, in the order in which bars show them. Time queued for a CPU is taken
 * out of the other parts, also of those in MPI.
 */
export function timeParts({ run, time }: Pick<Report, "run" | "time">): TimePart[] {
  const { computeSeconds, mpiSeconds, waitSeconds, transferSeconds, fileSeconds } = time;
  const { blockedSeconds, gpuSeconds, idleSeconds, queuedSeconds, queuedInMpiSeconds, probeSeconds } = time;
  const whole = (computeSeconds ?? Number.NaN) + (mpiSeconds ?? Number.NaN);
  const split = waitSeconds !== null && transferSeconds !== null && run.waitMethod !== null;
  const notComputing = sumOf(
    [blockedSeconds, gpuSeconds, idleSeconds, queuedSeconds, probeSeconds],
    (seconds) => seconds ?? 0,
  );
  const queuedInMpi = Math.min(queuedInMpiSeconds ?? 0, mpiSeconds ?? 0);
  const onCpu = (seconds: number | null): number | null =>
    seconds && seconds * (1 - (queuedInMpi / (mpiSeconds ?? 0) || 0));
  const ifLarge = (seconds: number | null): number | null =>
    seconds && seconds >= leastSampledShare * whole ? seconds : null;
  const parts: [string, TermName, TimePart["colour"], number | null][] = [
    ["computing", "Computing", "computing", computeSeconds && Math.max(0, computeSeconds - notComputing)],
    ["blocked", "Blocked", "blocked", ifLarge(blockedSeconds)],
    ["waiting for the GPU", "Waiting for the GPU", "blocked", ifLarge(gpuSeconds)],
    ["waiting for threads", "Idle", "idle", ifLarge(idleSeconds)],
    ["queued for a CPU", "Queued", "queued", ifLarge((queuedSeconds ?? 0) + queuedInMpi)],
    ["profiler overhead", "Profiler overhead", "overhead", ifLarge(probeSeconds)],
    [`waiting (${run.waitMethod})`, "Waiting", "waiting", split ? onCpu(waitSeconds) : null],
    ["moving data", "Moving data", "moving", split ? onCpu(transferSeconds) : null],
    [
      "in MPI (waiting unknown)",
      "In MPI",
      "moving",
      split || mpiSeconds === null ? null : onCpu(mpiSeconds - fileSeconds),
    ],
    ["MPI-IO", "File I/O", "file", onCpu(fileSeconds) || null],
  ];
  return parts.flatMap(([name, term, colour, seconds]) =>
    seconds === null ? [] : { name, term, colour, seconds, share: seconds / whole },
  );
}

export const timeBarColumn = barColumn<Pick<Report, "run" | "time">>(
  "Where the time went",
  (row) => timeParts(row).map(({ colour, seconds }) => [colour, seconds]),
  { pageOnly: true },
);

/** `36%, from 6.0% on rank 2 to 46% on rank 0; profiler overhead <0.1% (est.)`, or "" if the share in MPI is unknown. */
export function mpiShareText({ run, time: { mpiShare: share, probeShare } }: Pick<Report, "run" | "time">): string {
  if (!share) return "";
  const range = `, from ${formatShare(share.min)} on rank ${share.minRank} to ${formatShare(share.max)} on rank ${share.maxRank}`;
  const probe = probeShare === null ? "" : `; profiler overhead ${formatShare(probeShare)} (est.)`;
  const isEven = formatShare(share.min) === formatShare(share.max);
  return formatShare(share.mean) + (run.ranks > 1 ? (isEven ? " on every rank" : range) : "") + probe;
}

/** The efficiencies as a tree: each is the product of the deeper ones that follow it. */
export const efficiencyFactors: readonly { key: keyof Efficiency; term: TermName; depth: number }[] = [
  { key: "parallel", term: "Parallel efficiency", depth: 0 },
  { key: "loadBalance", term: "Load balance", depth: 1 },
  { key: "betweenHosts", term: "Between hosts", depth: 2 },
  { key: "withinHosts", term: "Within hosts", depth: 2 },
  { key: "communication", term: "Communication", depth: 1 },
  { key: "serialisation", term: "Serialisation", depth: 2 },
  { key: "transfer", term: "Transfer", depth: 2 },
];

/** Says that a run does not hold something, such as `call paths`. */
export function lacking(run: RunInfo, what: string): string {
  const { tool } = run;
  if (partOfRun(run) !== null) return `The part of the run ${partOfRun(run)} holds no ${what}.`;
  return tool === "rankscope" ? `This run holds no ${what}.` : `This ${tool} profile holds no ${what}.`;
}

/** A run's path as one word of a command, where it cannot be taken for an option. */
export function pathWord(path: string): string {
  return shellWord(path.startsWith("-") ? `./${path}` : path);
}

/** `in region halo` or `under solve` for a report of a part of a run, and otherwise `null`. */
export function regionFact({ run }: Pick<Report, "run">): string | null {
  return partOfRun(run);
}

/** What the wall time stands for, which under --region is the time in that region. */
export function wallName(report: Pick<Report, "run">): string {
  return regionFact(report) === null ? "wall time" : `time ${regionFact(report)}`;
}

/** A column of the wall times of runs like `first`. */
export function wallColumn<Row extends Pick<Report, "run" | "time">>(first: Row): Column<Row> {
  const [title, hints] =
    regionFact(first) === null
      ? ["Wall", { term: "Wall time" } as const]
      : [first.run.focus === null ? "In region" : "In focus", {}];
  return numberColumn(title, (row) => row.time.wallSeconds, formatSeconds, hints);
}
