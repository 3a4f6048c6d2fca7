/** Opens the trace of a job whose profile has been read. Events are decoded only when a cursor asks for them. */
import { sumOf } from "../../model/lists.ts";
import type { Profile } from "../../model/profile.ts";
import { checkpoint, type Watch } from "../../model/progress.ts";
import { Slabs } from "../../model/slabs.ts";
import type { Trace, TraceThread } from "../../model/trace.ts";
import type { JobDecoder } from "../decode/job.ts";
import { traceState } from "../layout/trace.ts";
import { TraceFile, traceFileName } from "./blocks.ts";
import { alignClocks, type HostClock, secondsAt } from "./clocks.ts";
import { CounterKinds } from "./counter-kinds.ts";
import { Cursor } from "./cursor.ts";
import { type Stream, TracedHost } from "./host.ts";

/** About a hundred days: up to here a double holds every nanosecond. A rank that seems to run longer is damaged. */
const mostSeconds = 2 ** 53 / 1e9;
const gapNotes = ["paused", "excluded", "folded-cells", "folded-peers", "out-of-space"];

class RecordedThread implements TraceThread {
  readonly rank: number;
  readonly thread: number;
  readonly start: number;
  readonly end: number;
  readonly cancels: boolean;
  readonly #stream: Stream;
  readonly #clock: HostClock;

  constructor(stream: Stream, clock: HostClock) {
    this.rank = stream.rank;
    this.thread = stream.thread;
    this.start = secondsAt(clock, stream.startTicks);
    this.end = secondsAt(clock, stream.endTicks);
    this.cancels = stream.cancels;
    this.#stream = stream;
    this.#clock = clock;
  }

  open(detailed = true): Cursor {
    return new Cursor(this, this.#stream, this.#clock, detailed);
  }
}

/** `null` if no rank was traced. `finalPath` gives the profile's path for one of the catalog. */
export async function readTrace(
  decoder: JobDecoder,
  profile: Profile,
  finalPath: Int32Array,
  watch: Watch = {},
): Promise<Trace | null> {
  const kinds = new CounterKinds(decoder.catalog, profile, finalPath);
  const hosts = await readHosts(decoder, kinds, watch);
  if (hosts.length === 0) return null;
  const { clocks, clock } = alignClocks(hosts.map(({ timing }) => timing));
  const threads = hosts
    .flatMap(({ streams }, host) => streams.map((stream) => new RecordedThread(stream, clocks[host])))
    .filter(({ end }) => end < mostSeconds)
    .sort((a, b) => a.rank - b.rank || a.thread - b.thread);
  if (threads.length === 0) return null;
  const bytes = sumOf(hosts, ({ streams, blocks }) => sumOf(streams, ({ lastBlock }) => blocks.bytesUpTo(lastBlock)));
  const regularUntil = firstStop(hosts, clocks);
  const hasGaps = profile.notes.some(({ kind }) => gapNotes.includes(kind));
  const { run, functions, paths, regionTree } = profile;
  const known = {
    run,
    functions,
    paths: paths ?? [],
    regionTree,
    hosts: profile.hosts,
    hostOfRank: profile.ranks.host,
  };
  return { ...known, threads, communicators: kinds.communicators, clock, hasGaps, regularUntil, bytes };
}

function firstStop(hosts: readonly TracedHost[], clocks: readonly HostClock[]): number {
  let first = Number.POSITIVE_INFINITY;
  for (const [host, { streams }] of hosts.entries()) {
    for (const { ending } of streams) if (ending.stop) first = Math.min(first, secondsAt(clocks[host], ending.stop.at));
  }
  return first;
}

async function readHosts(decoder: JobDecoder, kinds: CounterKinds, watch: Watch): Promise<TracedHost[]> {
  const { files } = decoder.job;
  const sizes = new Map(files.list().map(({ name, bytes }) => [name, bytes]));
  const slabs = new Slabs();
  const hosts: TracedHost[] = [];
  let done = 0;
  for await (const { file, processes } of decoder.hosts()) {
    await checkpoint(watch, "Opening the trace", done, decoder.ranks);
    done += processes.length;
    const traced = processes.filter((process) => process.refs(traceState).length > 0);
    if (traced.length === 0) continue;
    const name = traceFileName(file.name);
    hosts.push(new TracedHost(decoder, traced, kinds, new TraceFile(files, name, sizes.get(name) ?? 0), slabs));
  }
  return hosts;
}
