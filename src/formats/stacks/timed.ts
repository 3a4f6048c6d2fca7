/** All of a run's time by call stack, in MPI and outside it, as the formats of sampling profilers hold it. */
import { addressOf } from "../../model/frames.ts";
import type { Frame, Profile } from "../../model/profile.ts";
import type { SampleState } from "../../model/samples.ts";

/** `mpi` is the time in MPI without the `waiting` for a partner. */
export type State = SampleState | "mpi" | "waiting";

export interface TimedStack {
  /** Innermost first. In MPI, the first frame is the MPI function. */
  readonly frames: readonly Frame[];
  readonly state: State;
  /** -1 for the sum over ranks. */
  readonly rank: number;
  /** Index into `regionTree`, or -1. */
  readonly region: number;
  readonly seconds: number;
}

const named = (symbol: string): Frame => ({ symbol, file: null, line: null, module: null, offset: null });
const unknownCode = [named("(unknown code)")];
const notSampled = [named("(outside MPI, not sampled)")];

/** The function's whole name, so that two functions never share one. All addresses of a stripped function share one. */
export function nameOf(frame: Frame): string {
  return frame.symbol ?? addressOf(frame.module, frame.functionOffset ?? frame.offset);
}

function* inMpi({ functions, paths, pathRanks, calls }: Profile, byRank: boolean): Iterable<TimedStack> {
  const callers = paths ?? functions.map((_, called) => ({ function: called, frames: [], region: -1 }));
  const stacks = callers.map((caller) => [named(functions[caller.function].name), ...caller.frames]);
  function* split(id: number, rank: number, seconds: number, waitSeconds: number): Iterable<TimedStack> {
    if (functions[callers[id].function].kind === "lifecycle") return;
    const place = { frames: stacks[id], region: callers[id].region, rank: byRank ? rank : -1 };
    yield { ...place, state: "mpi", seconds: seconds - (waitSeconds || 0) };
    yield { ...place, state: "waiting", seconds: waitSeconds };
  }
  if (paths && !(byRank && pathRanks)) {
    for (const [id, path] of paths.entries()) yield* split(id, -1, path.seconds, path.waitSeconds);
    return;
  }
  const [table, ids] = paths && pathRanks ? [pathRanks, pathRanks.path] : [calls, calls.function];
  for (let row = 0; row < table.length; row++)
    yield* split(ids[row], table.rank[row], table.seconds[row], table.waitSeconds[row]);
}

function* outsideMpi({ samples, ranks }: Profile, byRank: boolean): Iterable<TimedStack> {
  if (!samples) {
    for (let rank = 0; rank < ranks.length; rank++) {
      const seconds = ranks.wallSeconds[rank] - ranks.mpiSeconds[rank] - (ranks.pausedSeconds[rank] || 0);
      yield { frames: notSampled, state: "running", region: -1, rank: byRank ? rank : -1, seconds };
    }
    return;
  }
  const { stacks, stackRanks } = samples;
  const timed = (id: number, rank: number, seconds: number): TimedStack => {
    const { frames, state, region } = stacks[id];
    return { frames: frames.length > 0 ? frames : unknownCode, state, region, rank, seconds };
  };
  if (!byRank) yield* stacks.map(({ seconds }, id) => timed(id, -1, seconds));
  for (let row = 0; byRank && row < stackRanks.length; row++)
    yield timed(stackRanks.stack[row], stackRanks.rank[row], stackRanks.seconds[row]);
}

/**
 * Times are summed over threads, and unless `byRank` over ranks. A stack may come more than once, with the same array
 * of frames. Init and Finalize lie outside the wall time, and are left out.
 */
export function* timedStacks(profile: Profile, byRank: boolean): Iterable<TimedStack> {
  for (const part of [outsideMpi, inMpi]) for (const stack of part(profile, byRank)) if (stack.seconds > 0) yield stack;
}
