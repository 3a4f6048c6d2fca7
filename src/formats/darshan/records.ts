/** A rank's calls as an APMPI record, by that module's own rules for bytes and buckets. */
import type { DetailCounter } from "../../model/detail.ts";
import type { Profile } from "../../model/profile.ts";
import { sizeClassOf } from "../../model/sizes.ts";
import { bareName } from "../../mpi/functions.ts";
import { type Span, spansByRank } from "../by-rank.ts";
import { countsCalls, type RankView } from "../per-rank.ts";
import { joinedBytes } from "../reading/bytes.ts";
import { bucketOf, byteMeanings, type Operation, operations, rankRecord, recordIds } from "./apmpi.ts";

const hostBytes = rankRecord.bytes - rankRecord.host - 1;

/** Adds to an unsigned counter. APMPI cannot say "unknown", so NaN adds nothing. */
function addCount(record: Buffer, at: number, amount: number): void {
  if (!amount) return;
  record.writeBigUInt64LE(BigInt.asUintN(64, record.readBigUInt64LE(at) + BigInt(Math.round(amount))), at);
}

function addSeconds(record: Buffer, at: number, seconds: number): void {
  record.writeDoubleLE(Math.max(0, record.readDoubleLE(at) + (seconds || 0)), at);
}

/** Our least and most time include waits and failed calls, which APMPI leaves out; its total bounds what is left. */
function boundExtremes(record: Buffer, times: number): void {
  for (const at of [times + 8, times + 16]) {
    record.writeDoubleLE(Math.min(record.readDoubleLE(at), record.readDoubleLE(times)), at);
  }
}

export class RecordWriter {
  /** Sync times are written only where waiting was measured, never from an estimate. */
  readonly hasSync: boolean;
  /** For each of the profile's functions; large-count forms share the slot of the plain one. */
  readonly slots: readonly (Operation | undefined)[];
  private readonly profile: Profile;
  private readonly sizesOf: (rank: number) => Span;

  constructor(profile: Profile) {
    this.profile = profile;
    this.hasSync = profile.run.waitMethod === "probed" || profile.run.waitMethod === "traced";
    this.slots = profile.functions.map((own) => operations.find(({ name }) => name === `MPI_${bareName(own.name)}`));
    this.sizesOf = spansByRank(profile.sizes, profile.run.ranks);
  }

  /** `record` is zeroed and of the record's size. */
  fill(record: Buffer, { rank, calls, counters }: RankView): void {
    const { hosts, ranks } = this.profile;
    record.writeBigUInt64LE(recordIds.APMPI, 0);
    record.writeBigInt64LE(BigInt(rank), rankRecord.rank);
    record.write(hosts[ranks.host[rank]] ?? "", rankRecord.host, hostBytes);
    for (let row = calls.start; row < calls.end; row++) this.addCalls(record, row, counters === null);
    if (counters) for (const counter of counters) this.addCounter(record, counter);
    else this.addSizes(record, this.sizesOf(rank));
    for (const { times, sync } of operations) {
      const [seconds, syncSeconds] = [record.readDoubleLE(times), sync === null ? 0 : record.readDoubleLE(sync)];
      if (syncSeconds > 0) boundExtremes(record, times);
      addSeconds(record, rankRecord.totalSeconds, seconds + syncSeconds);
      addSeconds(record, rankRecord.syncSeconds, syncSeconds);
    }
  }

  private addCalls(record: Buffer, row: number, withBytes: boolean): void {
    const { calls } = this.profile;
    const slot = this.slots[calls.function[row]];
    if (!slot) return;
    const { name, counters, times, sync } = slot;
    const earlierLeast = record.readBigUInt64LE(counters) > 0n ? record.readDoubleLE(times + 8) : Infinity;
    const syncSeconds = this.hasSync && sync !== null ? calls.waitSeconds[row] || 0 : 0;
    addCount(record, counters, calls.count[row]);
    addSeconds(record, times, calls.seconds[row] - syncSeconds);
    if (sync !== null) addSeconds(record, sync, syncSeconds);
    record.writeDoubleLE(Math.min(earlierLeast, calls.minSeconds[row] || 0), times + 8);
    record.writeDoubleLE(Math.max(record.readDoubleLE(times + 16), calls.maxSeconds[row] || 0), times + 16);
    if (!withBytes || !slot.sized) return;
    const bytes = { sentBytes: calls.sentBytes[row], receivedBytes: calls.receivedBytes[row] };
    addCount(record, counters + 8, joinedBytes(name, byteMeanings, bytes));
  }

  private addCounter(record: Buffer, counter: DetailCounter): void {
    const slot = this.slots[counter.function];
    if (!slot || !countsCalls(counter)) return;
    if (counter.failed) {
      addCount(record, slot.counters, -counter.count);
      addSeconds(record, slot.times, -counter.seconds);
      boundExtremes(record, slot.times);
    } else if (slot.sized) {
      addCount(record, slot.counters + 8, counter.bytes);
      addCount(record, slot.counters + 16 + 8 * bucketOf(sizeClassOf(counter.maxBytes || 0)), counter.count);
    }
  }

  /** Rows whose size classes span several of APMPI's buckets are left out. */
  private addSizes(record: Buffer, { start, end }: Span): void {
    const { sizes } = this.profile;
    for (let row = start; sizes && row < end; row++) {
      const slot = this.slots[sizes.function[row]];
      const bucket = bucketOf(sizes.firstClass[row]);
      if (slot?.sized && bucket === bucketOf(sizes.lastClass[row])) {
        addCount(record, slot.counters + 16 + 8 * bucket, sizes.count[row]);
      }
    }
  }
}
