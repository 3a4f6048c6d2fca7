/**
 * Root causes. When one thread waits for another, the two are compared since they were last in step. The wait is
 * shared among whatever the late one spent more time on. Where that is waiting of its own, the blame passes on to what
 * caused it, and so down any chain to the code that began it.
 */
import { History, Sums } from "./history.ts";
import type { Lane, PlayedEvent } from "./lane.ts";
import type { RootCause } from "./result.ts";
import { byRank, byStretch, type Stretches } from "./stretches.ts";

interface Cause {
  readonly stretch: number;
  readonly rank: number;
  seconds: number;
  directSeconds: number;
}

/** Smaller shares of a wait are charged, but passed down a chain as part of the largest. */
const leastInheritedShare = 0.02;

/** Shorter waits are within the jitter of a call, and are laid on whatever the partner did meanwhile. */
const briefSeconds = 1e-6;

/** In histories, even keys are a thread's own stretches, and odd ones the causes for which it waited. */
const ownKey = (stretch: number): number => 2 * stretch;
const causeKey = (cause: number): number => 2 * cause + 1;

class Account {
  readonly history: History;
  /** By stretch, an index into the causes. */
  readonly causes = new Map<number, number>();
  private readonly inStep = new Map<number, { at: number }>();
  readonly rank: number;

  constructor(rank: number, scratch: Sums) {
    this.rank = rank;
    this.history = new History(scratch);
  }

  /** For a lane of a higher index: when one of the two last ended the other's wait. */
  inStepWith(lane: number): { at: number } {
    let moment = this.inStep.get(lane);
    if (moment === undefined) {
      moment = { at: 0 };
      this.inStep.set(lane, moment);
    }
    return moment;
  }
}

export class Blame {
  private readonly accounts: Account[];
  private readonly causes: Cause[] = [];
  private readonly excess = new Sums();

  constructor(ranksOfLanes: readonly number[]) {
    const scratch = new Sums();
    this.accounts = ranksOfLanes.map((rank) => new Account(rank, scratch));
  }

  /** Of the time from `start` to `end`, the lane spent `seconds` in a stretch. */
  work(lane: Lane, start: number, end: number, stretch: number, seconds: number): void {
    this.accounts[lane.index].history.add(start, end, ownKey(stretch), seconds);
  }

  /** The lane has left a collective that brought all ranks into step at this time. */
  meetAll(lane: Lane, time: number): void {
    this.accounts[lane.index].history.meet(time);
  }

  /** `lost` is the time for which the event held the lane up. The two lanes are known to have been in step at `met`. */
  wait(lane: Lane, event: PlayedEvent, lost: number, met: number): void {
    const { excess } = this;
    const { history } = this.accounts[lane.index];
    const late = this.accounts[event.partner];
    const inStep = this.accounts[Math.min(lane.index, event.partner)].inStepWith(Math.max(lane.index, event.partner));
    const brief = event.waitSeconds < briefSeconds;
    const from = brief ? event.start : Math.min(event.start, Math.max(met, history.lastMeeting, inStep.at));
    const until = Math.min(event.partnerAt, event.end);
    inStep.at = until;
    excess.length = 0;
    late.history.sum(from, event.partnerAt, 1, excess);
    if (!brief) history.sum(from, event.start, -1, excess);
    this.share(late, history, event, until, lost);
  }

  rootCauses(stretches: Stretches): RootCause[] {
    return byStretch(this.causes).map(({ stretch, seconds, costs }) => ({
      ...stretches.describe(stretch),
      seconds,
      directSeconds: costs.reduce((sum, cause) => sum + cause.directSeconds, 0),
      ranks: byRank(costs),
    }));
  }

  private share(late: Account, history: History, event: PlayedEvent, until: number, lost: number): void {
    const { keys, values, length } = this.excess;
    let total = 0;
    let largest = 0;
    for (let at = 0; at < length; at++) {
      if (values[at] > 0) total += values[at];
      if (values[at] > values[largest]) largest = at;
    }
    if (total === 0) return;
    let rest = 1;
    let mainCause = 0;
    for (let at = 0; at < length; at++) {
      if (values[at] <= 0) continue;
      const share = values[at] / total;
      const cause = this.charge(late, keys[at], share * event.waitSeconds);
      if (at === largest) mainCause = cause;
      if (at === largest || share < leastInheritedShare) continue;
      history.add(event.start, until, causeKey(cause), share * lost);
      rest -= share;
    }
    history.add(event.start, until, causeKey(mainCause), rest * lost);
  }

  /** Gives the cause's index. */
  private charge(late: Account, key: number, seconds: number): number {
    const inherited = (key & 1) === 1;
    let index = inherited ? key >> 1 : late.causes.get(key >> 1);
    if (index === undefined) {
      index = this.causes.push({ stretch: key >> 1, rank: late.rank, seconds: 0, directSeconds: 0 }) - 1;
      late.causes.set(key >> 1, index);
    }
    this.causes[index].seconds += seconds;
    if (!inherited) this.causes[index].directSeconds += seconds;
    return index;
  }
}
