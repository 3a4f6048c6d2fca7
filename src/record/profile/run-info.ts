import type { RunInfo, RunStatus } from "../../model/profile.ts";
import { shellLine } from "../../model/text.ts";
import { processFlag } from "../layout/host.ts";
import type { Losses } from "./notes.ts";
import type { Ranks } from "./ranks.ts";

/** What the probe adds to a call, over the two readings of the clock that each rank times. From bench/percall.ts. */
const costOverTimer = 1.2;

function statusOf(ranks: Ranks, losses: Losses): RunStatus {
  if (ranks.alive) return "running";
  const intact = losses.damagedRanks.length === 0 && !ranks.flags.some((flags) => flags & processFlag.outOfSpace);
  return intact && ranks.table.columns.finalized.every(Boolean) ? "complete" : "incomplete";
}

export function runInfo(ranks: Ranks, losses: Losses, region: string | null): RunInfo {
  const launch = ranks.job.alone ? ranks.job.launch : null;
  const command = launch?.command ?? ranks.spokesman?.command;
  const timerSeconds = ranks.timerSeconds / ranks.recorded;
  return {
    command: command ? shellLine(command) : null,
    mpi: ranks.spokesman?.library ?? null,
    ranks: ranks.table.length,
    status: statusOf(ranks, losses),
    waitMethod: null,
    tool: "rankscope",
    startedAt: ranks.startedAt,
    exitStatus: launch?.exitStatus ?? null,
    dataAgeSeconds: ranks.dataAge(),
    probeSecondsPerCall: timerSeconds > 0 ? costOverTimer * timerSeconds : null,
    region,
  };
}
