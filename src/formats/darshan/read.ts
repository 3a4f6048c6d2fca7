/** A Darshan log's APMPI module as a profile. */
import { open } from "node:fs/promises";
import { RankscopeError } from "../../model/error.ts";
import type { Profile } from "../../model/profile.ts";
import { lastSizeClass } from "../../model/sizes.ts";
import { broadcastNote, byteSplitter } from "../reading/bytes.ts";
import { Draft } from "../reading/draft.ts";
import { damaged, type Input } from "../reading/input.ts";
import {
  bucketEnds,
  byteMeanings,
  headerMagic,
  headerRecord,
  moduleVersion,
  type Operation,
  operations,
  rankRecord,
} from "./apmpi.ts";
import { type JobValue, jobRegion } from "./container.ts";
import { cString, type Extent, Log, Values } from "./log.ts";

interface Job {
  readonly ranks: number;
  readonly startedAt: number;
  readonly seconds: number;
  readonly wholeSeconds: boolean;
  readonly command: string;
  readonly metadata: ReadonlyMap<string, string>;
}

const splitters = operations.map(({ name }) => byteSplitter(name, byteMeanings));

/** What is inexact about the functions that a log turns out to hold. */
const caveats: ReadonlyMap<string, string> = new Map([
  ["Irecv", "Darshan counts the buffer size given to MPI_Irecv, which may be more than the bytes that arrived."],
  [
    "Recv",
    "Where the status of MPI_Recv was ignored, Darshan counts the buffer size, which may be more than the bytes that arrived.",
  ],
  ["Sendrecv", "Darshan adds up what MPI_Sendrecv sent and received; rankscope assumes half in each direction."],
  [
    "Sendrecv_replace",
    "Darshan adds up what MPI_Sendrecv_replace sent and received; rankscope assumes half in each direction.",
  ],
  ["Bcast", broadcastNote],
]);

function apmpiRegion(input: Input, log: Log): Extent & { readonly incomplete: boolean } {
  const region = log.layout.apmpiSlot === null ? null : log.module(log.layout.apmpiSlot);
  if (!region?.length) {
    throw new RankscopeError(
      `${input.path} is a Darshan log without the APMPI module, so it holds nothing about MPI calls.`,
      "Darshan 3.3 and later record them when built with --enable-apmpi-mod.",
    );
  }
  if (log.compression === "bzip2") {
    throw new RankscopeError(
      `${input.path} is a Darshan log compressed with bzip2, which rankscope cannot unpack.`,
      "Turn it back into zlib with: darshan-convert OLD.darshan NEW.darshan",
    );
  }
  if (region.version !== moduleVersion) {
    throw new RankscopeError(`${input.path} has version ${region.version} of APMPI; rankscope reads ${moduleVersion}.`);
  }
  log.checkHeld(region);
  return region;
}

async function readJob(input: Input, log: Log): Promise<Job> {
  let bytes = Buffer.alloc(0);
  for await (const piece of log.contents(log.job())) {
    bytes = Buffer.concat([bytes, piece]);
    if (bytes.length >= jobRegion.mostBytes) break;
  }
  const names = log.layout.job;
  const commandAt = 8 * names.length + jobRegion.metadataBytes;
  if (bytes.length < commandAt) throw damaged(input, "its description of the job is too short");
  const values = new Values(bytes, log.little);
  const value = (name: JobValue): number => (names.includes(name) ? values.u64(8 * names.indexOf(name)) : 0);
  const wholeSeconds = !names.includes("endNanoseconds");
  const fraction = wholeSeconds ? 1 : (value("endNanoseconds") - value("startNanoseconds")) / 1e9;
  const pairs = cString(bytes, 8 * names.length, commandAt).matchAll(/^([^=\n]+)=(.*)$/gm);
  return {
    ranks: value("ranks"),
    startedAt: value("start") + value("startNanoseconds") / 1e9,
    seconds: value("end") - value("start") + fraction,
    wholeSeconds,
    command: cString(bytes, commandAt, jobRegion.mostBytes).split("\n")[0].trim(),
    metadata: new Map(Array.from(pairs, (pair) => [pair[1], pair[2]])),
  };
}

/** The module's header record, then each rank's. */
async function* recordsOf(input: Input, pieces: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let rest: Buffer = Buffer.alloc(0);
  let size: number = headerRecord.bytes;
  for await (const piece of pieces) {
    rest = rest.length > 0 ? Buffer.concat([rest, piece]) : piece;
    for (; rest.length >= size; size = rankRecord.bytes) {
      yield rest.subarray(0, size);
      rest = rest.subarray(size);
    }
  }
  if (rest.length > 0) throw damaged(input, "its APMPI module ends in the middle of a record");
}

function addSizes(draft: Draft, rank: number, operation: Operation, values: Values): void {
  for (let bucket = 0; bucket <= bucketEnds.length; bucket++) {
    const count = values.u64(operation.counters + 16 + 8 * bucket);
    if (count === 0) continue;
    const classes = { firstClass: (bucketEnds[bucket - 1] ?? -1) + 1, lastClass: bucketEnds[bucket] ?? lastSizeClass };
    draft.sizes.add({ rank, function: draft.functionId(operation.name), count, ...classes });
  }
}

function addCalls(draft: Draft, rank: number, values: Values, hasSync: boolean): void {
  operations.forEach((operation, index) => {
    const { name, counters, sized, times, sync } = operation;
    const [count, seconds] = [values.u64(counters), values.f64(times)];
    const waitSeconds = hasSync && sync !== null ? values.f64(sync) : Number.NaN;
    if (count === 0 && seconds === 0 && !waitSeconds) return;
    // The least and most time leave out the barrier before the call, so with one they are not those of whole calls.
    const extremes = waitSeconds ? {} : { minSeconds: values.f64(times + 8), maxSeconds: values.f64(times + 16) };
    const { sentBytes, receivedBytes } = splitters[index](sized ? values.u64(counters + 8) : Number.NaN);
    const metrics = { count, seconds: seconds + (waitSeconds || 0), waitSeconds, sentBytes, receivedBytes };
    draft.calls.add({ rank, function: draft.functionId(name), ...metrics, ...extremes });
    if (sized) addSizes(draft, rank, operation, values);
  });
}

function addNotes(draft: Draft, job: Job): void {
  const rounded = job.wholeSeconds ? ", rounded to whole seconds" : "";
  draft.noteInexact(`Darshan has one run time for the job${rounded}; it is used as each rank's wall time.`);
  draft.noteInexact(
    "APMPI knows 74 MPI functions. Time in others, such as MPI-IO and persistent requests, counts as computing.",
  );
  draft.noteCaveats(caveats);
  const { lastClass } = draft.sizes.finish();
  if (!job.metadata.has("rankscope_ver") && lastClass.includes(lastSizeClass)) {
    draft.noteInexact("Darshan's bytes are wrong for calls of 2 GiB or more, if there were any.");
  }
}

async function readLog(input: Input, log: Log): Promise<Profile> {
  const region = apmpiRegion(input, log);
  const job = await readJob(input, log);
  const draft = new Draft(input);
  draft.expectRanks(job.ranks);
  let hasSync: boolean | undefined;
  for await (const record of recordsOf(input, log.contents(region))) {
    const values = new Values(record, log.little);
    if (hasSync === undefined) {
      if (values.u64(headerRecord.magic) !== Number(headerMagic)) {
        throw damaged(input, "its APMPI module has no header, as happens when rank 0 makes no MPI call of its own");
      }
      hasSync = values.u32(headerRecord.hasSync) === 1;
      continue;
    }
    const rank = values.u64(rankRecord.rank);
    if (rank >= job.ranks) throw damaged(input, `it holds rank ${rank} of a job of ${job.ranks} ranks`);
    const host = draft.hostId(cString(record, rankRecord.host));
    const wallSeconds = job.seconds > 0 ? job.seconds : Number.NaN;
    draft.setRank(rank, { host, wallSeconds, mpiSeconds: values.f64(rankRecord.totalSeconds) });
    addCalls(draft, rank, values, hasSync);
  }
  addNotes(draft, job);
  if (region.incomplete) draft.note("incomplete-source", "Darshan ran out of memory, so its metrics may be too low.");
  return draft.finish(
    {
      tool: "Darshan",
      command: job.command || null,
      startedAt: job.startedAt || null,
      status: draft.settleRanks("the log has no record"),
      waitMethod: hasSync ? "probed" : null,
    },
    new Set(["sizes"]),
  );
}

export async function readDarshan(input: Input): Promise<Profile> {
  const file = await open(input.path);
  try {
    return await readLog(input, new Log(input, file.fd, (await file.stat()).size));
  } finally {
    await file.close();
  }
}
