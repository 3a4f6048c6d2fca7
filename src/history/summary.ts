/** A job's report as its row in a store. */
import { baseName } from "../analysis/names.ts";
import type { Cost, Report } from "../analysis/results.ts";
import { largestOf, sumOf } from "../model/lists.ts";
import type { Profile } from "../model/profile.ts";
import type { Program } from "./program.ts";
import { fittedJob, mostRows, type StoredJob } from "./schema.ts";
import { shortHash } from "./sources.ts";
import type { PrivatePart } from "./store.ts";

export interface Analysed {
  readonly profile: Profile;
  readonly report: Report;
}

/** What a report does not say about a job. */
export interface Origin {
  readonly run: string;
  readonly stamp: string;
  readonly user: string;
  readonly program: Program;
}

/** A thread that works for less of the wall time than this is a helper, and is not given a core of its own. */
const leastWorkShare = 0.01;
/** The year 2200. Only a damaged run starts later. */
const latestStart = 7.26e9;

/** One core for each rank, and more for its working threads as far as it had CPUs for them. */
function coresOf({ ranks, samples, cpuSets }: Profile): number {
  const working = new Int32Array(ranks.length);
  for (let row = 0; samples && row < samples.threads.length; row++) {
    const rank = samples.threads.rank[row];
    if (samples.threads.workSeconds[row] > leastWorkShare * ranks.wallSeconds[rank]) working[rank]++;
  }
  return sumOf(working.entries(), ([rank, threads]) =>
    Math.max(1, Math.min(threads, cpuSets[ranks.cpuSet[rank]]?.length ?? threads)),
  );
}

/**
 * It is the same for a run's folder, its pack and its JSON. Our start times are in nanoseconds, and so tell jobs apart
 * with the host. Other tools' are in seconds or are missing.
 */
function identityOf({ run, hosts, ranks, calls }: Profile): string {
  const host = hosts[ranks.host.find((id) => id >= 0) ?? -1];
  const isPrecise = run.tool === "rankscope" && run.startedAt !== null;
  const measured = isPrecise ? [] : [ranks.wallSeconds[0], sumOf(calls.seconds, (seconds) => seconds || 0)];
  return shortHash([run.tool, run.startedAt, run.ranks, host, ...measured]);
}

/** Folders are often named after their users, so they go too: `/home/ann/in.ann` becomes `in.USER`. */
function withoutUser(text: string, user: string): string {
  const name = user.replace(/\W/g, "\\$&");
  return text.replace(/[^\s=']*\//g, "").replace(new RegExp(`(?<![a-z\\d])${name}(?![a-z\\d])`, "gi"), "USER");
}

export function summaryOf({ profile, report }: Analysed, origin: Origin, omit: readonly PrivatePart[]): StoredJob {
  const { run, time, efficiency } = report;
  const { program } = origin;
  const shown = (text: string): string => (omit.includes("users") ? withoutUser(text, origin.user) : text);
  const [cores, recorded] = [coresOf(profile), sumOf(profile.ranks.recorded, Number)];
  const perRank = (seconds: number | null): number | null => (seconds === null ? null : seconds / recorded);
  const costOf = ({
    count,
    totalSeconds,
    totalWaitSeconds,
    sentBytes,
    receivedBytes,
  }: Cost): Omit<StoredJob["calls"][number], "function"> => ({
    count,
    seconds: perRank(totalSeconds),
    waitSeconds: perRank(totalWaitSeconds),
    sentBytes,
    receivedBytes,
  });
  const hasStart = run.startedAt !== null && run.startedAt > 0 && run.startedAt < latestStart;
  return fittedJob({
    ...run,
    ...time,
    job: identityOf(profile),
    run: shown(origin.run),
    stamp: origin.stamp,
    user: omit.includes("users") ? null : origin.user,
    program: shown(program.name),
    buildId: program.buildId,
    command: omit.includes("arguments") ? null : run.command && shown(run.command),
    input: shortHash(program.arguments),
    hosts: report.hosts,
    cores,
    startedAt: hasStart ? run.startedAt : null,
    status: run.status === "complete" ? "complete" : "incomplete",
    sampled: report.compute !== null,
    coreSeconds: time.wallSeconds === null ? null : cores * time.wallSeconds,
    // Findings overlap, so their sum could be more than can be saved.
    stakeSeconds: time.wallSeconds === null ? null : cores * largestOf(report.findings, ({ seconds }) => seconds),
    parallelEfficiency: efficiency.parallel,
    loadBalance: efficiency.loadBalance,
    communicationEfficiency: efficiency.communication,
    threadEfficiency: report.threadUse?.efficiency ?? null,
    // A message may name a file, and with it a user or an argument.
    findings: report.findings
      .slice(0, mostRows.findings)
      .map((finding) => ({ ...finding, message: omit.length > 0 ? null : finding.message })),
    calls: report.functions.slice(0, mostRows.calls).map((cost) => ({ function: cost.function, ...costOf(cost) })),
    sites:
      report.sites?.slice(0, mostRows.sites).map(({ place, ...cost }) => ({
        function: cost.function,
        symbol: place?.symbol ?? null,
        file: place?.file ? baseName(place.file) : null,
        line: place?.line ?? null,
        ...costOf(cost),
      })) ?? null,
    compute:
      report.compute?.slice(0, mostRows.compute).map((row) => ({ ...row, file: row.file && baseName(row.file) })) ??
      null,
  });
}
