/**
 * Root causes. When one thread waits for another, the two are compared since they were last in step. The wait is
 * shared among whatever the late one spent more time on. Where that is waiting of its own, the blame passes on to what
 * caused it, and so down any chain to the code that began it.
 */
import { groupBy, sumOf } from "../../model/lists.ts";
import { TableBuilder } from "../../model/table.ts";
import type { TraceThread } from "../../model/trace.ts";
import { TripleIndex } from "../../model/triples.ts";
import { Archive, History } from "./history.ts";
import type { PlayedEvent } from "./lane.ts";
import type { RootCause } from "./result.ts";
import { costSchema, type Stretches } from "./stretches.ts";
import { Sums } from "./sums.ts";

/** Smaller or brief shares of a wait are charged, but passed down a chain as part of the largest. */
const leastInheritedShare = 0.02;

/** Shorter waits are within the jitter of a call, and are laid on whatever the partner did meanwhile. */
const briefSeconds = 1e-6;

/** A master waits for as many causes as it has workers, and each of them looks through its history. */
const mostCauses = 64;

/** `seconds` is the waiting that a cause led to, and `directSeconds` the part of it that nobody passed on. */
const causeSchema = { ...costSchema, directSeconds: "number" } as const;

/** In histories, even keys are a thread's own stretches, and odd ones the causes for which it waited. */
export function ownKey(stretch: number): number {
  return 2 * stretch;
}

function causeKey(cause: number): number {
  return 2 * cause + 1;
}

/** Gathers the values at some places into `count` equal lots, at places that are drawn by their values. */
function sample(values: Float64Array, places: readonly number[], count: number): void {
  const lot = sumOf(places, (at) => values[at]) / count;
  let pooled = lot / 2;
  for (const at of places) {
    pooled += values[at];
    values[at] = lot * Math.floor(pooled / lot);
    pooled -= values[at];
  }
}

export class Blame {
  /** By lane. */
  readonly ranks: Int32Array;
  readonly histories: readonly History[];
  /** By rank and stretch. */
  private readonly causeIds = new TripleIndex();
  private readonly causes = new TableBuilder(causeSchema);
  /** For pairs of lanes: when one of the two last ended the other's wait. */
  private readonly pairIds = new TripleIndex();
  private readonly inStep: number[] = [];
  private readonly excess = new Sums();

  constructor(threads: readonly TraceThread[]) {
    this.ranks = Int32Array.from(threads, ({ rank }) => rank);
    const archive = new Archive((merged) => this.thin(merged));
    this.histories = threads.map(() => new History(archive));
  }

  /** The event held the lane up for `lost` seconds. It and its partner are known to have been in step at `met`. */
  wait(lane: number, event: PlayedEvent, lost: number, met: number): void {
    const { excess, inStep } = this;
    const { partner } = event;
    const history = this.histories[lane];
    const pair = this.pairIds.idOf(Math.min(lane, partner), Math.max(lane, partner));
    if (pair === inStep.length) inStep.push(0);
    const brief = event.waitSeconds < briefSeconds;
    const from = brief ? event.start : Math.min(event.start, Math.max(met, history.lastMeeting, inStep[pair]));
    const until = Math.min(event.partnerAt, event.end);
    inStep[pair] = until;
    excess.length = 0;
    this.histories[partner].sum(from, event.partnerAt, 1, excess);
    if (!brief) history.sum(from, event.start, -1, excess);
    this.share(this.ranks[partner], history, event, until, lost);
  }

  rootCauses(stretches: Stretches): RootCause[] {
    const causes = this.causes.finish();
    return stretches.costliest(causes).map(({ stretch: { ranks, ...stretch }, rows }) => ({
      ...stretch,
      directSeconds: sumOf(rows, (row) => causes.directSeconds[row]),
      ranks,
    }));
  }

  /** Where causes are too many, a few ranks stand for all that share a stretch, which so keeps its total. */
  private thin({ keys, values, length }: Sums): void {
    if (length <= mostCauses) return;
    const inherited = [...keys.subarray(0, length).keys()].filter((at) => keys[at] & 1);
    if (inherited.length <= mostCauses) return;
    const least = sumOf(inherited, (at) => values[at]) / mostCauses;
    const small = inherited.filter((at) => values[at] < least);
    for (const places of groupBy(small, (at) => this.causes.columns.stretch[keys[at] >> 1]).values()) {
      sample(values, places, Math.ceil(sumOf(places, (at) => values[at]) / least));
    }
  }

  private share(lateRank: number, history: History, event: PlayedEvent, until: number, lost: number): void {
    const { keys, values, length } = this.excess;
    let total = 0;
    let largest = 0;
    for (let at = 0; at < length; at++) {
      if (values[at] > 0) total += values[at];
      if (values[at] > values[largest]) largest = at;
    }
    if (total === 0) return;
    const leastInherited = Math.max(leastInheritedShare * lost, briefSeconds);
    let rest = lost;
    let mainCause = 0;
    for (let at = 0; at < length; at++) {
      if (values[at] <= 0) continue;
      const share = values[at] / total;
      const cause = this.charge(lateRank, keys[at], share * event.waitSeconds);
      if (at === largest) mainCause = cause;
      if (at === largest || share * lost < leastInherited) continue;
      history.add(event.start, until, causeKey(cause), share * lost);
      rest -= share * lost;
    }
    history.add(event.start, until, causeKey(mainCause), rest);
  }

  /** Gives the cause's index. */
  private charge(rank: number, key: number, seconds: number): number {
    const inherited = key & 1;
    const cause = inherited ? key >> 1 : this.causeIds.idOf(rank, key >> 1);
    if (cause === this.causes.length) this.causes.add({ stretch: key >> 1, rank, seconds: 0, directSeconds: 0 });
    const { columns } = this.causes;
    columns.seconds[cause] += seconds;
    if (!inherited) columns.directSeconds[cause] += seconds;
    return cause;
  }
}
