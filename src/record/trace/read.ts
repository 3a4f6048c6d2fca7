/** Opens the trace of a job whose profile has been read. Events are decoded only when a cursor asks for them. */
import type { Profile } from "../../model/profile.ts";
import { checkpoint, type Watch } from "../../model/progress.ts";
import type { Trace, TraceThread } from "../../model/trace.ts";
import { clockOf } from "../fold/clock.ts";
import type { RecordedJob } from "../fold/fold.ts";
import { isRank } from "../fold/survey.ts";
import type { HostProcess } from "../host-file.ts";
import { path } from "../layout/calls.ts";
import { thread } from "../layout/state.ts";
import { traceBlock, traceState, traceStop } from "../layout/trace.ts";
import { isAlive, isInCall } from "../liveness.ts";
import { hostEntries, readHostFile } from "../scan.ts";
import { type BlockReader, TraceFile, traceFileName } from "./blocks.ts";
import { alignClocks, type HostClock, secondsAt } from "./clocks.ts";
import { Cursor, type Stream } from "./cursor.ts";
import { type Ending, openPolls, unfinishedCall } from "./ending.ts";
import { CommunicatorIndex, Meanings } from "./meanings.ts";

/** About a hundred days: up to here a double holds every nanosecond. A rank that seems to run longer is damaged. */
const mostSeconds = 2 ** 53 / 1e9;
const mostShift = 16;
const gapNotes = ["paused", "excluded", "folded-cells", "folded-peers", "out-of-space"];

interface Host {
  readonly processes: readonly HostProcess[];
  readonly meanings: Meanings;
  readonly blocks: TraceFile;
}

/** `null` if no rank was traced. */
export async function readTrace(job: RecordedJob, profile: Profile, watch: Watch = {}): Promise<Trace | null> {
  const communicators = new CommunicatorIndex();
  const hosts = await readHosts(job, profile, communicators, watch);
  if (hosts.length === 0) return null;
  const { clocks, clock } = alignClocks(hosts.map((host) => host.processes));
  const threads = hosts
    .flatMap((host, index) => host.processes.flatMap((process) => threadsOf(job, host, clocks[index], process)))
    .sort((a, b) => a.rank - b.rank || a.thread - b.thread);
  if (threads.length === 0) return null;
  let bytes = 0;
  for (const { processes, blocks } of hosts) {
    for (const block of processes.flatMap((process) => process.refs(traceBlock))) bytes += blocks.bytesOf(block);
  }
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
  return { ...known, threads, communicators: communicators.list, clock, hasGaps, bytes };
}

async function readHosts(
  job: RecordedJob,
  profile: Profile,
  communicators: CommunicatorIndex,
  watch: Watch,
): Promise<Host[]> {
  const entries = hostEntries(job.files);
  const sizes = new Map(job.files.list().map(({ name, bytes }) => [name, bytes]));
  const taken = new Set<number>();
  const isTraced = (process: HostProcess): boolean => {
    const { rank, size } = process.info;
    const fits = isRank(process) && size === profile.run.ranks && process.refs(traceState).length > 0;
    return fits && !taken.has(rank) && taken.add(rank).has(rank);
  };
  const hosts: Host[] = [];
  for (const [index, entry] of entries.entries()) {
    await checkpoint(watch, "Opening the trace", index, entries.length);
    const file = readHostFile(job.files, entry);
    const processes = file.processes.filter(isTraced);
    if (processes.length === 0) continue;
    const blocks = new TraceFile(job.files, file, sizes.get(traceFileName(file.name)) ?? 0);
    hosts.push({ processes, blocks, meanings: new Meanings(job, file, profile, communicators) });
  }
  return hosts;
}

function threadsOf(job: RecordedJob, host: Host, clock: HostClock, process: HostProcess): TraceThread[] {
  const { file, info } = process;
  const { meanings } = host;
  const state = file.read(traceState, process.refs(traceState)[0]);
  const start = secondsAt(clock, info.initLeft);
  const { endTicks, lastTicks } = clockOf(job, process);
  const [end, last] = [secondsAt(clock, endTicks), secondsAt(clock, lastTicks)];
  if (!(end < mostSeconds) || state.shift > mostShift) return [];
  const reason = state.stop === traceStop.limit ? "limit" : "space";
  const stop: Ending["stop"] = state.stop ? { seconds: secondsAt(clock, state.stoppedAt), reason } : null;
  const cancels = process.refs(path).some((ref) => meanings.roleAt(meanings.path(ref))?.action.does === "cancel");
  const blocks = new Map(process.refs(traceBlock).map((block) => [file.u32(block, traceBlock.at.thread), block]));
  const [first = 0, ...others] = process.refs(thread);
  const origin = secondsAt(clock, info.originTicks);
  const alive = isAlive(job, process);
  const unitSeconds = 2 ** state.shift * clock.secondsPerTick;
  return [first, ...others.filter((ref) => blocks.has(ref) || isInCall(file, ref))].map((ref, index) => {
    const block = blocks.get(ref);
    const ending = {
      polls: block === undefined ? null : openPolls(file, block, clock),
      unfinished: stop || ref === 0 ? null : unfinishedCall(file, ref, clock, meanings),
      stop,
    };
    const stream: Stream = { meanings, origin, unitSeconds, start, end, last, anyTag: info.anyTag, ending, alive };
    const lost: BlockReader = () => (process.damaged ? "damage" : "end");
    const open = (detailed = true): Cursor =>
      new Cursor(stream, block === undefined ? lost : host.blocks.reader(block), detailed);
    return { rank: info.rank, thread: index, start, end, cancels, open };
  });
}
