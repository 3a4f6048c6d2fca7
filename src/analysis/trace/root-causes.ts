/**
 * Finds the code that caused each wait. The waiting location and the late one are compared since they were last
 * synchronized, and the wait is shared among whatever the late one spent more time on. Where that is a wait of its own,
 * the blame passes on to the cause of that wait, and so along any chain to the code that began it.
 *
 * For example, ranks A, B and C leave a barrier at time 0. B receives from A at once, and C from B.
 *
 *     A  | solve 6 s              | send
 *     B  | waits 6 s for A        | pack 2 s | send
 *     C  | waits 8 s for B                   |
 *
 * B's 6 s are charged to A's `solve`, and B's log notes them under that cause. For C's 8 s, B's log holds 6 s of that
 * cause and 2 s of `pack`. So `solve` on A caused 12 s of waiting, of which 6 s were direct, and `pack` on B caused 2 s.
 */
import { groupBy, sumOf } from "../../model/lists.ts";
import { TableBuilder } from "../../model/table.ts";
import type { TraceThread } from "../../model/trace.ts";
import { TripleIndex } from "../../model/triples.ts";
import { type Bursts, costSchema } from "./bursts.ts";
import type { PlayedEvent } from "./location.ts";
import type { RootCause } from "./result.ts";
import { Sums } from "./sums.ts";
import { type Thinning, TimeLog } from "./time-log.ts";

/** A smaller share of a wait is charged to its own cause, but is passed along a chain as part of the largest share. */
const leastInheritedShare = 0.02;

/** Shorter waits are within the jitter of a call, and are laid on whatever the partner did meanwhile. */
const briefSeconds = 1e-6;

/** The most causes that a log keeps apart. A master has one for each worker, and each worker's wait reads its log. */
const mostCauses = 64;

/** `seconds` is the waiting that a cause led to, and `directSeconds` the part of it that nobody passed on. */
const causeSchema = { ...costSchema, directSeconds: "number" } as const;

/** In logs, even keys are a thread's own bursts, and odd ones the causes for which it waited. */
export function ownKey(burst: number): number {
  return 2 * burst;
}

function causeKey(cause: number): number {
  return 2 * cause + 1;
}

/** Systematic sampling: moves the sum of some values onto at most `count` of them, each chosen by its size. */
function sample(values: Float64Array, places: readonly number[], count: number): void {
  const lot = sumOf(places, (at) => values[at]) / count;
  let pooled = lot / 2;
  for (const at of places) {
    pooled += values[at];
    values[at] = lot * Math.floor(pooled / lot);
    pooled -= values[at];
  }
}

export class RootCauses {
  /** By location. */
  readonly ranks: Int32Array;
  readonly logs: readonly TimeLog[];
  /** By rank and burst. */
  private readonly causeIds = new TripleIndex();
  private readonly causes = new TableBuilder(causeSchema);
  /** For pairs of locations: when one of the two last ended the other's wait. */
  private readonly pairIds = new TripleIndex();
  private readonly synchronizedAt: number[] = [];
  private readonly excess = new Sums();

  constructor(threads: readonly TraceThread[]) {
    this.ranks = Int32Array.from(threads, ({ rank }) => rank);
    const thin: Thinning = (merged) => this.thin(merged);
    this.logs = threads.map(() => new TimeLog(thin));
  }

  /** Charges an event's wait, which delayed the location by `lost` seconds. `collectiveAt` is when a collective last synchronized the two. */
  wait(location: number, event: PlayedEvent, lost: number, collectiveAt: number): void {
    const { excess, synchronizedAt } = this;
    const { partner } = event;
    const log = this.logs[location];
    const pair = this.pairIds.idOf(Math.min(location, partner), Math.max(location, partner));
    if (pair === synchronizedAt.length) synchronizedAt.push(0);
    const brief = event.waitSeconds < briefSeconds;
    const from = brief
      ? event.start
      : Math.min(event.start, Math.max(collectiveAt, log.synchronizedAt, synchronizedAt[pair]));
    const until = Math.min(event.partnerAt, event.end);
    synchronizedAt[pair] = until;
    excess.length = 0;
    this.logs[partner].sum(from, event.partnerAt, 1, excess);
    if (!brief) log.sum(from, event.start, -1, excess);
    this.share(this.ranks[partner], log, event, until, lost);
  }

  costliest(bursts: Bursts): RootCause[] {
    const causes = this.causes.finish();
    return bursts.costliest(causes).map(({ burst: { ranks, ...burst }, rows }) => ({
      ...burst,
      directSeconds: sumOf(rows, (row) => causes.directSeconds[row]),
      ranks,
    }));
  }

  /** Where a log has too many causes, a few ranks stand for all that share a burst. The burst keeps its total. */
  private thin({ keys, values, length }: Sums): void {
    if (length <= mostCauses) return;
    const inherited = [...keys.subarray(0, length).keys()].filter((at) => keys[at] & 1);
    if (inherited.length <= mostCauses) return;
    const least = sumOf(inherited, (at) => values[at]) / mostCauses;
    const small = inherited.filter((at) => values[at] < least);
    for (const places of groupBy(small, (at) => this.causes.columns.burst[keys[at] >> 1]).values()) {
      sample(values, places, Math.ceil(sumOf(places, (at) => values[at]) / least));
    }
  }

  /** Shares the wait among the keys in `excess`, and logs on the waiting location what caused it. */
  private share(lateRank: number, log: TimeLog, event: PlayedEvent, until: number, lost: number): void {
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
      log.add(event.start, until, causeKey(cause), share * lost);
      rest -= share * lost;
    }
    log.add(event.start, until, causeKey(mainCause), rest);
  }

  /** Adds waiting to the cause that a key of `rank`'s log stands for, and gives that cause's index. */
  private charge(rank: number, key: number, seconds: number): number {
    const inherited = key & 1;
    const cause = inherited ? key >> 1 : this.causeIds.idOf(rank, key >> 1);
    if (cause === this.causes.length) this.causes.add({ burst: key >> 1, rank, seconds: 0, directSeconds: 0 });
    const { columns } = this.causes;
    columns.seconds[cause] += seconds;
    if (!inherited) columns.directSeconds[cause] += seconds;
    return cause;
  }
}
