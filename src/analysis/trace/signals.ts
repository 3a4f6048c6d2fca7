/**
 * The partners of one-sided synchronization and of partitioned receives, which no message in the trace names.
 *
 * A long call is taken to have waited for the last signal that could have held it up and that came while it lasted:
 *
 *     Win_start                          a Win_post
 *     Win_wait, Win_test                 the Win_complete of a rank that has accessed this one
 *     Win_lock                           a Win_unlock, or the return of a rank to MPI
 *     Put, Get, Win_complete, flushes    the target's Win_post, its return to MPI, or another rank's unlock of it
 *     Wait for a partitioned receive     the sender's Pready
 *
 * Signals keep only their latest moment, so the trace must be played in the order of time.
 */
import { partKind, type Trace } from "../../model/trace.ts";
import type { Location } from "./location.ts";
import { Moment } from "./moment.ts";
import type { Rule } from "./rules.ts";

/** A call or an absence that is shorter than this may have coincided with a signal by chance. */
const leastSeconds = 20e-6;

/** The signals that concern one rank, or any rank. */
class RankSignals {
  readonly posted = new Moment();
  readonly returned = new Moment();
  readonly readied = new Moment();
  /** These two are what other ranks did to it. */
  readonly completed = new Moment();
  readonly unlocked = new Moment();
  /** The ranks that it has accessed in its current epoch, or else in its last. */
  readonly targets = new Set<number>();
  epochEnded = false;
}

export function needsSignals(functions: Trace["functions"]): boolean {
  return functions.some(({ epoch, readiesPartition }) => epoch || readiesPartition);
}

export class Signals {
  private readonly ranks: RankSignals[] = [];
  private readonly anyRank = new RankSignals();
  private readonly rules: readonly Rule[];

  constructor(rules: readonly Rule[]) {
    this.rules = rules;
  }

  /** The location begins a call or a run of polls, in which MPI `progresses` or not. */
  begin(location: Location, progresses: boolean): void {
    const { event } = location;
    const { epoch, readiesPartition, isOneSided, confirms } = this.rules[event.path];
    const own = this.of(location.rank);
    if (progresses && event.start - location.progressedAt > leastSeconds)
      this.give(location, "returned", [location.rank]);
    if (readiesPartition) own.readied.set(location);
    if (epoch === "post") this.give(location, "posted", [location.rank]);
    if (epoch === "complete" || epoch === "unlock") {
      this.give(location, epoch === "complete" ? "completed" : "unlocked", own.targets);
    }
    if (confirms) own.epochEnded = true;
    if (isOneSided && event.partCount > 0 && event.parts[0].kind === partKind.transfer && event.parts[0].peer >= 0) {
      if (own.epochEnded) own.targets.clear();
      own.epochEnded = false;
      own.targets.add(event.parts[0].peer);
    }
  }

  /** The last Pready of a rank. */
  readiedBy(rank: number): Moment {
    return this.of(rank).readied;
  }

  /** The signals that the location's one-sided call may have waited for. */
  awaitedBy(location: Location): Moment[] {
    const { event, polls } = location;
    const span = { start: (polls ?? event).start, end: event.end };
    if (span.end - span.start < leastSeconds) return [];
    const { anyRank } = this;
    const ofTarget = ({ posted, unlocked, returned }: RankSignals): Moment[] =>
      returned.endsAbsenceIn(span) ? [posted, unlocked, returned] : [posted, unlocked];
    const own = this.of(location.rank);
    const candidates = (): Moment[] => {
      switch (this.rules[event.path].epoch) {
        case "post":
          return [];
        case "start":
          return [anyRank.posted];
        case "wait":
          return [own.completed.at > span.start ? own.completed : anyRank.completed];
        case "lock":
          return ofTarget(anyRank);
        case null:
          return event.partCount > 0 && event.parts[0].kind === partKind.transfer && event.parts[0].peer >= 0
            ? ofTarget(this.of(event.parts[0].peer))
            : [];
        default:
          return [...own.targets].flatMap((rank) => ofTarget(this.of(rank)));
      }
    };
    return candidates().filter((signal) => signal.at > span.start && signal.location !== location.index);
  }

  private give(
    location: Location,
    signal: "posted" | "returned" | "completed" | "unlocked",
    ranks: Iterable<number>,
  ): void {
    this.anyRank[signal].set(location);
    for (const rank of ranks) this.of(rank)[signal].set(location);
  }

  private of(rank: number): RankSignals {
    this.ranks[rank] ??= new RankSignals();
    return this.ranks[rank];
  }
}
