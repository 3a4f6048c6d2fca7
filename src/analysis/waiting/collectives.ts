/**
 * Waiting in collectives. The rank that arrives last may be any one of 100,000, so a sample of the ranks is not enough.
 * Every rank's times are learned, its slow calls are set aside, and their waiting is worked out when all ranks have
 * been read.
 */
import type { Counter, JobTopology, RankCounters, Timed } from "../../model/counters.ts";
import { isErratic, needsPartner } from "../../model/functions.ts";
import { sumOf } from "../../model/lists.ts";
import { unitsOf } from "../../model/network.ts";
import { type Row, TableBuilder } from "../../model/table.ts";
import { TripleIndex } from "../../model/triples.ts";
import { Collective, type CollectivePart } from "./collective-costs.ts";
import { fastSecondsEach, tolerance } from "./timings.ts";

/** The slow calls of one counter. */
const slowSchema = {
  rank: "index",
  path: "index",
  /** Index into `parts`. */
  part: "index",
  count: "number",
  /** Those that took over twice as long as the counter's fastest. */
  longCount: "number",
  seconds: "number",
  /** Of each call. */
  units: "number",
  fastestSeconds: "number",
} as const;

/** One rank removes a freed window's memory or a closed file's state, and may take this many times as long as the others. */
const freeingTolerance = 4;
const none: Timed = { count: 0, seconds: 0 };

type SlowCalls = Omit<Row<typeof slowSchema>, "rank" | "path" | "part">;

/** In its methods `counter` holds the time, and `started` names the collective. For a Wait call that is the request's. */
export class CollectiveWaits {
  private readonly ids = new TripleIndex();
  private readonly collectives: Collective[] = [];
  /** What has been set aside, and the parts of collectives that its rows name. */
  private slow = new TableBuilder(slowSchema);
  private readonly parts: CollectivePart[] = [];

  /** For each rank that called a collective on a file, its time in calls that may wait; and the least of those. */
  private readonly communicating = new Map<number, number>();
  private leastCommunicating = Number.POSITIVE_INFINITY;

  constructor(private readonly job: JobTopology) {}

  add(rank: RankCounters, counter: Counter, started: Counter): void {
    const part = this.partOf(rank, counter, started);
    const calls = slowCallsOf(counter);
    part.addBytes(counter.count, Math.max(counter.bytes, counter.otherBytes));
    for (const { count, seconds } of counter.bins) part.timings.add(rank.rank, count, seconds / count / calls.units);
    part.timings.add(rank.rank, counter.count - calls.count, fastSecondsEach(rank, counter, calls) / calls.units);
    if (started.type.kind === "file" && !this.communicating.has(rank.rank)) this.addCommunicating(rank);
    if (calls.count === 0 || part.collective.members === 1) return;
    const row = this.slow.append();
    const { columns } = this.slow;
    columns.rank[row] = rank.rank;
    columns.path[row] = counter.type.path;
    columns.count[row] = calls.count;
    columns.longCount[row] = calls.longCount;
    columns.seconds[row] = calls.seconds;
    columns.units[row] = calls.units;
    columns.fastestSeconds[row] = calls.fastestSeconds;
    if (part.index < 0) part.index = this.parts.push(part) - 1;
    columns.part[row] = part.index;
  }

  /** Call this after each rank. */
  endRank(): void {
    this.slow.passRank(this.job.ranks);
  }

  /** Once all ranks have been added: visits the waiting of everything that was set aside, and lets go of it. */
  take(visit: (rank: number, path: number, collective: Collective, waited: Timed) => void): void {
    const { rank, path, count, longCount, seconds, units, fastestSeconds } = this.slow.columns;
    for (let row = 0; row < this.slow.length; row++) {
      const part = this.parts[this.slow.columns.part[row]];
      const waited = this.waitingOf(rank[row], part, {
        count: count[row],
        longCount: longCount[row],
        seconds: seconds[row],
        units: units[row],
        fastestSeconds: fastestSeconds[row],
      });
      if (waited.seconds !== 0) visit(rank[row], path[row], part.collective, waited);
    }
    this.slow = new TableBuilder(slowSchema);
  }

  /** Once all ranks have been added: the waiting of one counter. */
  waitOf(rank: RankCounters, counter: Counter, started: Counter): Timed | null {
    const part = counter.bins.length > 0 ? this.partOf(rank, counter, started) : null;
    return part && part.collective.members !== 1 ? this.waitingOf(rank.rank, part, slowCallsOf(counter)) : null;
  }

  private addCommunicating({ rank, counters }: RankCounters): void {
    const seconds = sumOf(counters, ({ type: { isCall, called }, seconds }) =>
      isCall && (needsPartner(called) || isErratic(called) || called.kind === "poll") ? seconds : 0,
    );
    this.communicating.set(rank, seconds);
    this.leastCommunicating = Math.min(this.leastCommunicating, seconds);
  }

  /**
   * All time above the baseline is waiting. If even the fastest call was well above it, then every call has waited.
   *
   * In MPI-IO a few ranks may do the reading and writing for all. They are slow though nobody was late, and the others wait
   * for them in their next call. So a rank has waited there only for as long as some other rank has worked more.
   */
  private waitingOf(rank: number, part: CollectivePart, calls: SlowCalls): Timed {
    const baseline = part.unitSeconds() * calls.units;
    const { called } = part.collective;
    if (called.does === "freeCommunicator" && calls.seconds <= freeingTolerance * calls.count * baseline) return none;
    const mayAggregate = called.kind === "file" && calls.units > 1 && part.variesInCost();
    const most = mayAggregate ? (this.communicating.get(rank) ?? 0) - this.leastCommunicating : calls.seconds;
    const seconds = Math.max(0, Math.min(most, calls.seconds - calls.count * baseline));
    if (!(seconds > 0)) return { count: seconds, seconds };
    return { count: calls.fastestSeconds > tolerance * baseline ? calls.count : Math.max(1, calls.longCount), seconds };
  }

  private partOf({ rank }: RankCounters, counter: Counter, { type, commClass, peer }: Counter): CollectivePart {
    // A fence costs what its epoch moved, a window what it holds, and Start may start anything, so these compare only within a path.
    const { kind } = type;
    const path = kind === "oneSided" || kind === "file" || kind === "start" ? type.path : -1;
    const id = this.ids.idOf(type.function, path, commClass);
    this.collectives[id] ??= new Collective(
      commClass < 0 ? this.job.ranks : this.job.communicatorSize(commClass),
      type.called,
    );
    const collective = this.collectives[id];
    return collective.partOf(rank, collective.rooted && peer === rank, counter.type.sizeClass);
  }
}

function slowCallsOf({ bytes, otherBytes, count, minSeconds, bins }: Counter): SlowCalls {
  const units = unitsOf(1, Math.max(bytes, otherBytes) / count);
  const calls = { count: 0, longCount: 0, seconds: 0, units, fastestSeconds: minSeconds };
  for (const bin of bins) {
    calls.count += bin.count;
    calls.seconds += bin.seconds;
    if (bin.seconds > 2 * minSeconds * bin.count) calls.longCount += bin.count;
  }
  return calls;
}
