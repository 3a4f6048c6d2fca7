/** The profile's `paths`, which are sums over all ranks, and its `pathRanks`, with a row for each rank and path. */
import type { CounterType } from "../../model/counters.ts";
import { groupBy, sumOf } from "../../model/lists.ts";
import { type CallPath, type Frame, type Profile, pathRankSchema, type SizeBin } from "../../model/profile.ts";
import { maxBytesOf } from "../../model/sizes.ts";
import { RankRows } from "../../model/table.ts";
import type { Catalog } from "../decode/catalog.ts";
import type { DecodedRank } from "../decode/rank.ts";
import { type MergedPaths, renumberRows } from "./merge.ts";

/** The sum over all ranks of the counters of one type. */
class Total {
  count = 0;
  seconds = 0;
  minSeconds = Number.POSITIVE_INFINITY;
  maxSeconds = 0;
  sentBytes = 0;
  receivedBytes = 0;

  constructor(readonly type: CounterType) {}
}

export class PathReader {
  private readonly rows: RankRows<typeof pathRankSchema>;
  /** By the id of their type. */
  private readonly totals: Total[] = [];

  constructor(
    private readonly catalog: Catalog,
    ranks: number,
  ) {
    this.rows = new RankRows(pathRankSchema, ranks, ["waitSeconds"]);
  }

  add({ rank, counters }: DecodedRank): void {
    const { rows, totals } = this;
    const { all } = this.catalog.counterTypes;
    while (totals.length < all.length) totals.push(new Total(all[totals.length]));
    for (const counter of counters) {
      const { type, count, seconds } = counter;
      const total = totals[type.id];
      total.count += count;
      total.seconds += seconds;
      if (type.moves) {
        total.sentBytes += counter.sentBytes;
        total.receivedBytes += counter.receivedBytes;
      }
      if (!type.isCall) continue;
      const row = rows.rowOf(type.path);
      const { columns } = rows;
      columns.path[row] = type.path;
      columns.count[row] += count;
      columns.seconds[row] += seconds;
      if (count === 0) continue;
      if (counter.minSeconds < total.minSeconds) total.minSeconds = counter.minSeconds;
      if (counter.maxSeconds > total.maxSeconds) total.maxSeconds = counter.maxSeconds;
    }
    rows.endRank(rank);
  }

  /** The paths of the catalog at which something was counted, in ascending order. */
  usedPaths(): number[] {
    return [...new Set(this.used().map(({ type }) => type.path))];
  }

  finish({ finalPath, frames }: MergedPaths): Partial<Profile> {
    const byPath = groupBy(this.used(), ({ type }) => finalPath[type.path]);
    renumberRows(this.rows, finalPath, "path");
    return { paths: frames.map((own, id) => this.pathOf(own, byPath.get(id) ?? [])), pathRanks: this.rows.finish() };
  }

  private used(): Total[] {
    return this.totals.filter(({ count, seconds }) => count + seconds > 0).sort((a, b) => a.type.path - b.type.path);
  }

  private pathOf(frames: readonly Frame[], totals: readonly Total[]): CallPath {
    const calls = totals.filter(({ type }) => type.isCall);
    const returned = calls.filter(({ count }) => count > 0);
    const emptyPolls = calls.filter(({ type }) => type.role === "emptyPoll");
    return {
      function: totals[0].type.function,
      frames,
      region: this.catalog.regionOf(totals[0].type.path),
      count: sumOf(calls, ({ count }) => count),
      seconds: sumOf(calls, ({ seconds }) => seconds),
      minSeconds: returned.length > 0 ? Math.min(...returned.map(({ minSeconds }) => minSeconds)) : Number.NaN,
      maxSeconds: returned.length > 0 ? Math.max(...returned.map(({ maxSeconds }) => maxSeconds)) : Number.NaN,
      waitSeconds: Number.NaN,
      sentBytes: sumOf(totals, ({ sentBytes }) => sentBytes),
      receivedBytes: sumOf(totals, ({ receivedBytes }) => receivedBytes),
      emptyCount: sumOf(emptyPolls, ({ count }) => count),
      emptySeconds: sumOf(emptyPolls, ({ seconds }) => seconds),
      sizes: sizesOf(totals),
    };
  }
}

/** Completing a send adds time to its size class, but no message. */
function sizesOf(totals: readonly Total[]): SizeBin[] {
  const sized = totals.filter(({ type }) => type.moves || type.isMessage);
  return [...groupBy(sized, ({ type }) => type.sizeClass)]
    .map(([sizeClass, own]) => ({
      maxBytes: maxBytesOf(sizeClass),
      count: sumOf(own, ({ type, count }) => (type.moves ? count : 0)),
      seconds: sumOf(own, ({ seconds }) => seconds),
    }))
    .filter(({ count }) => count > 0)
    .sort((a, b) => a.maxBytes - b.maxBytes);
}
