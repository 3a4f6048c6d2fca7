/** What the replay needs to know about the function at the end of each call path. */
import { isRooted, needsPartner } from "../../model/functions.ts";
import { collectiveWaitKind, type WaitKind, waitKinds } from "../../model/playback.ts";
import type { MpiFunction } from "../../model/profile.ts";
import type { Trace } from "../../model/trace.ts";

export const waitKind = Object.fromEntries(waitKinds.map((kind, index) => [kind, index])) as Record<WaitKind, number>;

export interface Rule {
  /** It does not return before a partner has come. */
  readonly blocks: boolean;
  /** It involves no other rank, so it counts as part of the compute burst around it. */
  readonly local: boolean;
  readonly isFile: boolean;
  readonly isOneSided: boolean;
  readonly epoch: NonNullable<MpiFunction["epoch"]> | null;
  /** It does not return before its one-sided transfers have arrived. */
  readonly confirms: boolean;
  readonly readiesPartition: boolean;
  /** It may end a loop of polls, which then waited for the same thing. */
  readonly endsPolling: boolean;
  readonly synchronous: boolean;
  /** Collectives: an index into `waitKinds`. */
  readonly waitKind: number;
  /** Collectives: whose data a member needs. With `rootNeedsAll` the others need nobody's. */
  readonly needs: "all" | "root" | "rootNeedsAll";
  /** A member that receives any bytes cannot have left before all of those had come, whatever the clocks say. */
  readonly strict: boolean;
  readonly isBarrier: boolean;
  /** Collectives: how often the usual algorithm for large data moves it. Allreduce scatters sums, and then gathers them. */
  readonly passes: number;
  /** Each member needs all, and receives bytes if any does. */
  readonly synchronizes: boolean;
  /** `prepares` a persistent collective, `starts` persistent requests, or receives what MPI_Mprobe `claimed`. */
  readonly stage: "prepares" | "starts" | "claimed" | null;
}

function stageOf({ does, mode }: MpiFunction): Rule["stage"] {
  if (mode === "persistent") return "prepares";
  if (does === "start") return "starts";
  return does === "receiveMatched" && mode === "immediate" ? "claimed" : null;
}

function ruleOf(called: MpiFunction): Rule {
  const { kind, shape, vector, synchronizes = false, epoch = null, operation = "" } = called;
  const isBarrier = synchronizes && shape === "barrier";
  return {
    blocks: needsPartner(called),
    local: called.local === true,
    isFile: kind === "file",
    isOneSided: kind === "oneSided" && !called.collective,
    epoch,
    confirms: epoch === "complete" || epoch === "unlock" || epoch === "flush",
    readiesPartition: called.readiesPartition === true,
    endsPolling: kind === "poll" || kind === "wait",
    synchronous: called.sendMode === "synchronous",
    waitKind: waitKind[collectiveWaitKind(called)],
    needs: shape === "oneToAll" ? "root" : shape === "allToOne" ? "rootNeedsAll" : "all",
    strict: isBarrier || (!vector && (isRooted(called) || shape === "allToAll")),
    isBarrier,
    passes: ["Allreduce", "Bcast", "Reduce", "Scan", "Exscan"].includes(operation) ? 2 : 1,
    synchronizes,
    stage: stageOf(called),
  };
}

/** By call path. */
export function rulesOf(trace: Trace): Rule[] {
  const byFunction = trace.functions.map(ruleOf);
  return trace.paths.map((path) => byFunction[path.function]);
}
