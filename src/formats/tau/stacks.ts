/**
 * The time outside MPI from TAU's timers, in the tables that samples fill for our own runs.
 *
 * A timer stands for a function, and its exclusive time is that function's own. So `main => solve`, with 6 s exclusive,
 * becomes the stack `solve`, `main` with 6 s. Where the call paths are not whole, a stack is the timer alone.
 */
import { cutFrame } from "../../model/frames.ts";
import type { Stack } from "../../model/samples.ts";
import type { Draft } from "../reading/draft.ts";
import { type MpiTime, microseconds } from "./calls.ts";
import { countsOnce, type Places } from "./places.ts";
import type { Thread, Timer, TimerLine } from "./thread.ts";

/** The timers in which TAU measures a thread's waiting in the OpenMP runtime. */
const idleTimer = /^OpenMP_\w*(barrier|idle|taskwait)/i;

type OpenStack = Stack & { seconds: number };

export class TimerStacks {
  private readonly draft: Draft;
  private readonly places: Places;
  private readonly stacks: OpenStack[] = [];
  /** Indices into `stacks`. A timer has one for each of: whole path or not, main thread or not. */
  private readonly ids = new Map<Timer, number[]>();
  private hasFunctions = false;

  constructor(draft: Draft, places: Places) {
    this.draft = draft;
    this.places = places;
  }

  add({ rank, thread, timers }: Thread, top: TimerLine, time: MpiTime, isTree: boolean): void {
    const sums = { running: 0, idle: 0, blocked: 0 };
    for (const line of timers) {
      const { timer } = line;
      // On other threads than the main one, the time outside all timers is mostly that between parallel regions.
      const isOwn = timer.kind === "user" || (timer.kind === "root" && thread === 0);
      if (!isOwn || !(line.exclusive > 0) || !countsOnce(line, top, isTree)) continue;
      this.hasFunctions ||= timer.kind === "user";
      const [id, seconds] = [this.idOf(timer, isTree, thread === 0), line.exclusive / microseconds];
      this.stacks[id].seconds += seconds;
      sums[this.stacks[id].state] += seconds;
      this.draft.stackRanks.add({ stack: id, rank, seconds });
    }
    const [workSeconds, idleSeconds] = [sums.running, sums.idle || Number.NaN];
    this.draft.threads.add({ rank, thread, workSeconds, idleSeconds, mpiSeconds: time.mpi / microseconds });
  }

  /** A profile with no timers but those of MPI says nothing about computing, and gets no stacks. */
  finish(): void {
    if (!this.hasFunctions) return;
    for (const stack of this.stacks) this.draft.stacks.push(stack);
    this.draft.noteInexact(
      "Time outside MPI is that of TAU's timers. Each includes the functions that had no timer, and time spent blocked.",
    );
  }

  private idOf(timer: Timer, isTree: boolean, mainThread: boolean): number {
    const ids = this.ids.get(timer) ?? [];
    this.ids.set(timer, ids);
    const variant = 2 * Number(isTree) + Number(mainThread);
    ids[variant] ??= this.stacks.push(this.stackOf(timer, isTree, mainThread)) - 1;
    return ids[variant];
  }

  private stackOf(timer: Timer, isTree: boolean, mainThread: boolean): OpenStack {
    const [own, ...callers] = timer.elements.toReversed();
    const frames = [own, ...callers.filter(({ kind }) => kind !== "root")].map(({ frame }) => frame);
    return {
      frames: isTree || own.kind === "root" ? frames : [...frames, cutFrame],
      state: idleTimer.test(own.name) ? "idle" : "running",
      mainThread,
      region: this.places.placeOf(timer, isTree).region,
      after: -1,
      samples: Number.NaN,
      seconds: 0,
    };
  }
}
