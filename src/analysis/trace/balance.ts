/**
 * Works out how each rank's computing changes when the load is balanced.
 *
 * The run is cut into steps at the calls that all ranks make alike. In each step, every rank's compute bursts are
 * stretched or shrunk until they add up to the mean. With two ranks and a step that ends at each `|`:
 *
 *     measured   A  6 s | 1 s |        factors   A  4/6 | 2 |        balanced   A  4 s | 2 s |
 *                B  2 s | 3 s |                  B  2   | 2/3 |                 B  4 s | 2 s |
 */
import { marked } from "../../model/lists.ts";
import { eventKind, none, type Trace, type TraceThread } from "../../model/trace.ts";
import { type Balance, type Change, Pace } from "./change.ts";
import type { Rule } from "./rules.ts";

/** A rank that hardly computes has no bursts that could take the work. It does the rest when it would have waited. */
const mostStretch = 8;

/** By call path, 1 if its calls end a step. */
export type StepEnds = Uint8Array;

/** The computing of one thread in each class of steps. A class is one step, or all that end at one call path. */
function workOf(
  thread: TraceThread,
  pace: Pace,
  { rules, stepEnds }: { rules: readonly Rule[]; stepEnds: StepEnds },
  classOf: (step: number, path: number) => number,
): Float64Array {
  const sums: number[] = [];
  let [step, seconds, reached] = [0, 0, thread.start];
  const endStep = (path: number): void => {
    const index = classOf(step++, path);
    while (sums.length <= index) sums.push(0);
    sums[index] += seconds;
    seconds = 0;
  };
  for (const event = thread.open(false); event.next(); reached = event.end) {
    const { kind, path } = event;
    seconds += (event.start - reached) * pace.computing;
    pace.pass(event, rules);
    if (kind === eventKind.polls) {
      let between = event.end - event.start;
      for (let index = 0; index < event.partCount; index++) between -= event.parts[index].seconds;
      seconds += Math.max(0, between) * pace.computing;
    } else if (path !== none && rules[path].local) seconds += (event.end - event.start) * pace.computing;
    else if (kind === eventKind.call && stepEnds[path]) endStep(path);
  }
  seconds += Math.max(0, thread.end - reached) * pace.computing;
  endStep(none);
  return Float64Array.from(sums);
}

export class BalancePlan {
  readonly stepEnds: StepEnds;
  /** By location; only main threads have any. */
  private readonly work: (Float64Array | null)[];
  /** By step, unless each is a class of its own. */
  private readonly classes: number[] | null;
  /** By class: its steps, and the mean rank's work in all of them, which is NaN if the class stays as it is. */
  private readonly steps: number[] = [];
  private readonly means: Float64Array;

  constructor(trace: Trace, rules: readonly Rule[], stepEnds: StepEnds, change: Change, balance: Balance) {
    this.stepEnds = stepEnds;
    this.classes = balance.eachStep ? null : [];
    const classOfPath = new Map<number, number>();
    const classOf = (step: number, path: number): number => {
      if (step === this.classes?.length) {
        if (!classOfPath.has(path)) classOfPath.set(path, this.steps.push(0) - 1);
        this.classes.push(classOfPath.get(path) ?? 0);
        this.steps[this.classes[step]]++;
      }
      return this.classes?.[step] ?? step;
    };
    this.work = trace.threads.map((thread) =>
      thread.thread === 0 ? workOf(thread, new Pace(change, thread), { rules, stepEnds }, classOf) : null,
    );
    this.means = this.meansOf(trace, balance);
  }

  /** For the bursts of a location in one of its steps. */
  factor(location: number, step: number): number {
    const index = this.classes?.[step] ?? step;
    const factor = this.means[index] / (this.work[location]?.[index] ?? Number.NaN);
    return Number.isNaN(factor) ? 1 : Math.min(factor, mostStretch);
  }

  /** The work of that step which its bursts cannot take. */
  leftOver(location: number, step: number): number {
    const index = this.classes?.[step] ?? step;
    const seconds = this.means[index] - mostStretch * (this.work[location]?.[index] ?? Number.NaN);
    return seconds > 0 ? seconds / (this.steps[index] ?? 1) : 0;
  }

  private meansOf({ threads, run }: Trace, { ranks }: Balance): Float64Array {
    const mains = this.work.filter((work) => work !== null);
    const length = mains.reduce((most, work) => Math.max(most, work.length), 0);
    const [means, most] = [new Float64Array(length), new Float64Array(length)];
    const busiest = new Int32Array(length);
    for (const [location, work] of this.work.entries()) {
      for (let index = 0; work && index < work.length; index++) {
        means[index] += work[index] / mains.length;
        if (work[index] <= most[index]) continue;
        most[index] = work[index];
        busiest[index] = threads[location].rank;
      }
    }
    const chosen = ranks && marked(run.ranks, ranks);
    return chosen ? means.map((mean, index) => (chosen[busiest[index]] ? mean : Number.NaN)) : means;
  }
}
