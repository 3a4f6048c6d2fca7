/** Reads what every rank of a job is doing. It only reads files, so the job is neither locked nor signalled. */
import { constants } from "node:os";
import { largestOf } from "../../model/lists.ts";
import type { Watch } from "../../model/progress.ts";
import { leftByItself, type RankState, type Snapshot } from "../../model/snapshot.ts";
import type { HostProcess } from "../host/host-file.ts";
import { copySeconds, mayLag } from "../host/liveness.ts";
import { scanHosts } from "../host/scan.ts";
import { mostRanks, SizeVote } from "../host/survey.ts";
import type { Job } from "../storage/job.ts";
import type { RunRecord } from "../storage/run-record.ts";
import { resolveFrames } from "../symbols/frames.ts";
import { StateReader } from "./ranks.ts";

const faults = ["SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL", "SIGABRT"] as const;

export async function readSnapshot(job: Job, watch: Watch = {}): Promise<Snapshot> {
  const reader = new StateReader(job);
  const states = new Map<number, RankState>();
  const votes = new SizeVote();
  const copies: { copiedAt: number; seconds: number }[] = [];
  let host = 0;
  for await (const file of scanHosts(job.files, watch)) {
    const now = Date.now() / 1000;
    let unfinished = false;
    for (const process of file.processes) {
      const { rank, size } = identityOf(process);
      if (!(rank >= 0 && rank < size && size <= mostRanks)) continue;
      // Before Init the size is the launcher's, which cannot confirm itself.
      votes.add(size, process.info.size > 0 ? process.info.launcherSize : 0);
      if (process.damaged || states.has(rank)) continue;
      const state = reader.read(process, host, now);
      states.set(rank, state);
      unfinished ||= state.stage !== "finished";
    }
    if (unfinished && file.header && mayLag(file))
      copies.push({ copiedAt: file.header.copiedAt / 1e9, seconds: copySeconds(file) });
    host++;
  }
  const ranks = Array.from({ length: votes.winner() }, (_, rank) => states.get(rank) ?? null);
  const { lists, traffic } = reader;
  const { catalog } = lists;
  const sampled = [...lists.stacks.keys()];
  const { frames, stacks } = await resolveFrames(job, catalog, lists.paths, watch, sampled);
  const running = ranks.some((state) => state?.alive);
  const ages = copies.map(({ copiedAt, seconds }) => (running ? Math.max(0, Date.now() / 1000 - copiedAt) : seconds));
  return {
    readAt: Date.now() / 1000,
    ranks,
    operations: reader.operations.finish(),
    functions: catalog.functions,
    paths: frames.map((found, path) => ({ function: catalog.functionOf(lists.paths[path]), frames: found })),
    stacks: sampled.map((stack) => stacks.get(stack) ?? []),
    communicators: lists.communicators,
    sends: traffic.sends.finish(),
    receipts: traffic.receipts.finish(),
    collectiveCalls: traffic.collectiveCalls.finish(),
    copySeconds: largestOf(copies, ({ seconds }) => seconds),
    dataAgeSeconds: ages.length > 0 ? largestOf(ages, (age) => age) : null,
    // A rank that aborts or exits chooses the status, which may then equal the number of a signal.
    crashSignal: ranks.some((state) => state && leftByItself(state)) ? null : crashSignalOf(job.launch),
  };
}

/** Until Init returns, only the launcher knows a process's rank. */
function identityOf({ info }: HostProcess): { rank: number; size: number } {
  return info.size > 0 ? info : { rank: info.launcherRank, size: info.launcherSize };
}

/** Shells and Open MPI report a signal as 128 plus its number, and MPICH as the number alone. */
function crashSignalOf(launch: RunRecord | null): string | null {
  const status = launch?.exitStatus;
  return (
    faults.find((name) => [constants.signals[name], 128 + constants.signals[name]].includes(status ?? 0)) ??
    faults.find((name) => name === launch?.signal) ??
    null
  );
}
