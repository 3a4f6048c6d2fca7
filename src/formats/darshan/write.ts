/** A Darshan log that holds the APMPI module alone. */
import { deflateSync } from "node:zlib";
import type { Profile } from "../../model/profile.ts";
import { packageVersion } from "../../system/package.ts";
import type { Chunks, ExportSource } from "../exporter.ts";
import { checkRanks, eachRank, longestWallSeconds } from "../per-rank.ts";
import { headerMagic, headerRecord, moduleVersion, rankRecord, recordIds } from "./apmpi.ts";
import {
  commonHeader,
  type JobValue,
  jobRegion,
  writtenLayout as layout,
  logMagic,
  slotOffset,
  writtenVersion,
} from "./container.ts";
import { RecordWriter } from "./records.ts";

const ranksPerStream = 128;

function jobBytes(profile: Profile): Buffer {
  const { run } = profile;
  const nanoseconds = (seconds: number): bigint => BigInt(Math.round(seconds * 1e9));
  const start = nanoseconds(run.startedAt ?? 0);
  const end = start + nanoseconds(longestWallSeconds(profile) || 0);
  const second = nanoseconds(1);
  const values: Record<JobValue, bigint> = {
    uid: 0n,
    start: start / second,
    startNanoseconds: start % second,
    end: end / second,
    endNanoseconds: end % second,
    ranks: BigInt(run.ranks),
    jobId: 0n,
  };
  const bytes = Buffer.alloc(jobRegion.mostBytes - 1);
  for (const [index, name] of layout.job.entries()) bytes.writeBigUInt64LE(BigInt.asUintN(64, values[name]), 8 * index);
  // Readers choose by `lib_ver` which of the library's past faults to correct.
  bytes.write(`lib_ver=3.4.7\nrankscope_ver=${packageVersion()}\n`, 8 * layout.job.length);
  // Without a mount after it, darshan-parser shows no command.
  const mounts = "\nrootfs\t/";
  let at = 8 * layout.job.length + jobRegion.metadataBytes;
  at += bytes.write((run.command ?? "").replace(/[\n\0]/g, " "), at, bytes.length - at - mounts.length);
  return bytes.subarray(0, at + bytes.write(mounts, at));
}

function nameBytes(): Buffer {
  return Buffer.concat(
    Object.entries(recordIds).map(([name, id]) => {
      const entry = Buffer.alloc(8 + name.length + 1);
      entry.write(name, entry.writeBigUInt64LE(id));
      return entry;
    }),
  );
}

function variance(values: readonly number[]): number {
  const meanOf = (parts: readonly number[]): number => parts.reduce((sum, part) => sum + part, 0) / (parts.length || 1);
  const mean = meanOf(values);
  return meanOf(values.map((value) => (value - mean) ** 2));
}

/** The module's region. Its first record describes all ranks, so it is made last. */
async function moduleStreams(source: ExportSource, writer: RecordWriter): Promise<Buffer[]> {
  const streams: Buffer[] = [];
  const totals: number[] = [];
  const syncTotals: number[] = [];
  const batch = Buffer.alloc(ranksPerStream * rankRecord.bytes);
  let filled = 0;
  const flush = (): void => {
    streams.push(Buffer.from(deflateSync(batch.subarray(0, filled), { level: 1 })));
    batch.fill(0);
    filled = 0;
  };
  for await (const view of eachRank(source, "Writing ranks")) {
    if (!view.recorded) continue;
    if (filled === batch.length) flush();
    const record = batch.subarray(filled, filled + rankRecord.bytes);
    writer.fill(record, view);
    filled += record.length;
    totals.push(record.readDoubleLE(rankRecord.totalSeconds));
    syncTotals.push(record.readDoubleLE(rankRecord.syncSeconds));
  }
  if (filled > 0) flush();

  const header = Buffer.alloc(headerRecord.bytes);
  header.writeBigUInt64LE(recordIds["darshan-apmpi-header"], 0);
  header.writeBigUInt64LE(headerMagic, headerRecord.magic);
  header.writeUInt32LE(Number(writer.hasSync), headerRecord.hasSync);
  header.writeDoubleLE(variance(totals), headerRecord.variance);
  header.writeDoubleLE(variance(syncTotals), headerRecord.syncVariance);
  return [deflateSync(header), ...streams];
}

function logHeader(jobLength: number, namesLength: number, moduleLength: number): Buffer {
  const header = Buffer.alloc(layout.bytes);
  const writeExtent = (at: number, offset: number, length: number): void => {
    header.writeBigUInt64LE(BigInt(length), header.writeBigUInt64LE(BigInt(offset), at));
  };
  header.write(writtenVersion);
  header.writeBigInt64LE(logMagic, commonHeader.magic);
  writeExtent(layout.names, layout.bytes + jobLength, namesLength);
  writeExtent(slotOffset(layout, layout.apmpiSlot), layout.bytes + jobLength + namesLength, moduleLength);
  header.writeUInt32LE(moduleVersion, layout.moduleVersions + 4 * layout.apmpiSlot);
  return header;
}

function warnOfLosses({ profile, detail, warn }: ExportSource, { slots }: RecordWriter): void {
  const { calls, functions, run } = profile;
  const seconds = functions.map(() => 0);
  for (let row = 0; row < calls.length; row++) seconds[calls.function[row]] += calls.seconds[row] || 0;
  const lost = [...functions.keys()].filter(
    (id) => !slots[id] && seconds[id] > 0 && functions[id].kind !== "lifecycle",
  );
  const names = lost.sort((a, b) => seconds[b] - seconds[a]).map((id) => functions[id].name);
  const more = names.length > 4 ? ` and ${names.length - 4} more` : "";
  if (names.length > 0)
    warn(`APMPI has no counters for ${names.slice(0, 4).join(", ")}${more}; those calls are left out.`);
  if (!detail && run.tool !== "Darshan") {
    warn(
      "This profile lacks APMPI's own metrics: bytes and size buckets are approximate, and 0 where they are unknown.",
    );
  }
}

export async function* writeDarshan(source: ExportSource): Chunks {
  checkRanks(source);
  const writer = new RecordWriter(source.profile);
  warnOfLosses(source, writer);
  const [job, names] = [deflateSync(jobBytes(source.profile)), deflateSync(nameBytes())];
  const streams = await moduleStreams(source, writer);
  const moduleLength = streams.reduce((length, stream) => length + stream.length, 0);
  yield* [logHeader(job.length, names.length, moduleLength), job, names, ...streams];
}
