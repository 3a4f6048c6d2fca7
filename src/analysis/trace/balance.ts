/**
 * Works out how each rank's computing changes when the load is balanced.
 *
 * The run is cut into steps at the calls that all ranks make alike. In each step, every rank's compute bursts are
 * stretched or shrunk until they add up to the mean. With two ranks and a step that ends at each `|`:
 *
 *     measured   A  6 s | 1 s |        factors   A  4/6 | 2 |        balanced   A  4 s | 2 s |
 *                B  2 s | 3 s |                  B  2   | 2/3 |                 B  4 s | 2 s |
 */
import { largestOf, marked } from "../../model/lists.ts";
import { eventKind, none, type Trace, type TraceThread } from "../../model/trace.ts";
import { type Balance, type Change, Pace } from "./change.ts";
import type { Rule } from "./rules.ts";

/**
 * Bursts grow by at most this factor. A rank that hardly computes does the rest of its share while it would have
 * waited.
 */
const mostFactor = 8;

/** By call path, 1 if its calls end a step. */
export type StepEnds = Uint8Array;

/** The computing of one thread in each step. */
function workOf(thread: TraceThread, pace: Pace, rules: readonly Rule[], stepEnds: StepEnds): Float32Array {
  const steps: number[] = [];
  let [seconds, reached] = [0, thread.start];
  for (const event = thread.open(false); event.next(); reached = event.end) {
    const { kind, path } = event;
    seconds += (event.start - reached) * pace.computing;
    pace.pass(event, rules);
    if (kind === eventKind.polls) {
      let between = event.end - event.start;
      for (let index = 0; index < event.partCount; index++) between -= event.parts[index].seconds;
      seconds += Math.max(0, between) * pace.computing;
    } else if (path !== none && rules[path].local) seconds += (event.end - event.start) * pace.computing;
    else if (kind === eventKind.call && stepEnds[path]) {
      steps.push(seconds);
      seconds = 0;
    }
  }
  steps.push(seconds + Math.max(0, thread.end - reached) * pace.computing);
  return new Float32Array(steps);
}

export class BalancePlan {
  readonly stepEnds: StepEnds;
  /** By location and step; only main threads have any. */
  private readonly work: (Float32Array | null)[];
  /** By step: the mean rank's work, or NaN if the step stays as it is. */
  private readonly means: Float64Array;

  constructor(trace: Trace, rules: readonly Rule[], stepEnds: StepEnds, change: Change, balance: Balance) {
    this.stepEnds = stepEnds;
    this.work = trace.threads.map((thread) =>
      thread.thread === 0 ? workOf(thread, new Pace(change, thread), rules, stepEnds) : null,
    );
    this.means = this.meansOf(trace, balance);
  }

  /** For the bursts of a location in one of its steps. */
  factor(location: number, step: number): number {
    const factor = this.means[step] / (this.work[location]?.[step] ?? Number.NaN);
    return Number.isNaN(factor) ? 1 : Math.min(factor, mostFactor);
  }

  /** The work of that step which its bursts cannot take. */
  leftOver(location: number, step: number): number {
    const seconds = this.means[step] - mostFactor * (this.work[location]?.[step] ?? Number.NaN);
    return Math.max(0, seconds) || 0;
  }

  private meansOf({ threads, run }: Trace, { ranks }: Balance): Float64Array {
    const mains = this.work.filter((work) => work !== null);
    const length = largestOf(mains, (work) => work.length);
    const [means, most] = [new Float64Array(length), new Float64Array(length)];
    const busiest = new Int32Array(length);
    for (const [location, work] of this.work.entries()) {
      for (let step = 0; work && step < work.length; step++) {
        means[step] += work[step] / mains.length;
        if (work[step] <= most[step]) continue;
        most[step] = work[step];
        busiest[step] = threads[location].rank;
      }
    }
    const chosen = ranks && marked(run.ranks, ranks);
    return chosen ? means.map((mean, step) => (chosen[busiest[step]] ? mean : Number.NaN)) : means;
  }
}
