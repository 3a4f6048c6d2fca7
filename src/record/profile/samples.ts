/** The profile's `samples`: the stacks that the sampler saw, and how each thread spent its time. */
import { sumOf } from "../../model/lists.ts";
import type { Frame, Profile } from "../../model/profile.ts";
import { type Stack, sampleStates, stackRankSchema, threadSchema } from "../../model/samples.ts";
import { RankRows, TableBuilder } from "../../model/table.ts";
import type { Catalog } from "../decode/catalog.ts";
import { learningSeconds } from "../decode/probe-cost.ts";
import type { DecodedRank } from "../decode/rank.ts";
import { type SampledThread, type SampleType, SampleTypes, sampledThreadsOf, samplerOf } from "../decode/samples.ts";
import { wide, wordsOf } from "../host/fields.ts";
import { sampleFlag, sampleRecord, sampleSource, sampleState } from "../layout/samples.ts";
import { numbering, renumberRows } from "./merge.ts";
import { pausedSeconds } from "./ranks.ts";
import { SamplingNotes } from "./sampling-notes.ts";
import type { Resolved, TableReader } from "./table-reader.ts";

const at = wordsOf(sampleRecord);

/** A thread's samples, summed over its stacks. */
class ThreadSums {
  /** By `sampleState`. */
  readonly seconds = new Float64Array(sampleStates.length);
  runningSamples = 0;
  /** What the seconds of its running samples are multiplied by. */
  scale = 1;

  /** The probe's own work outside the time of MPI calls. */
  readonly probeSeconds: number;

  constructor(
    readonly record: SampledThread,
    learningSeconds: number,
  ) {
    this.probeSeconds = learningSeconds + (record.probeNanoseconds + record.handlerNanoseconds) / 1e9;
  }

  /** Libraries start pools of threads that a program may never use. Their sleep is no idleness of the program's. */
  get isUnused(): boolean {
    const { number, cpuNanoseconds, calls } = this.record;
    const waitsForWork = this.seconds[sampleState.idle] >= this.seconds[sampleState.blocked];
    return number > 0 && calls === 0 && waitsForWork && this.runningSamples === 0 && cpuNanoseconds < 1e7;
  }
}

export class SampleReader implements TableReader {
  private readonly types: SampleTypes;
  private readonly rows: RankRows<typeof stackRankSchema>;
  private readonly threads = new TableBuilder(threadSchema);
  private readonly notes = new SamplingNotes();
  /** By the id of their type, summed over ranks. */
  private readonly counts: number[] = [];
  private readonly seconds: number[] = [];
  private periodSeconds: number | null = null;
  /** For the rank in hand, it starts with the refs of the records that count. */
  private counting = new Int32Array(0);

  /** `selects` says whether a region of the catalog belongs in a profile that is narrowed to one. */
  constructor(
    catalog: Catalog,
    private readonly ranks: number,
    private readonly selects: ((region: number) => boolean) | null,
  ) {
    this.types = new SampleTypes(catalog);
    this.rows = new RankRows(stackRankSchema, ranks);
  }

  add(rank: DecodedRank): void {
    const sampler = samplerOf(rank.process);
    const threads = sampledThreadsOf(rank.process).map(
      (record) => new ThreadSums(record, learningSeconds(rank.process, record.calls)),
    );
    this.notes.add(
      rank,
      sampler,
      threads.map(({ record }) => record),
    );
    if (!sampler || threads.length === 0) return;
    this.periodSeconds = sampler.periodNanoseconds / 1e9;
    const refs = this.sumThreads(rank, threads);
    const callers = threads.filter(({ record }) => record.calls !== 0);
    const onlyCaller = callers.length <= 1 ? (callers[0] ?? threads[0]) : null;
    const isWhole = sampler.gaveWayAt === 0;
    if (onlyCaller && isWhole && !this.selects) onlyCaller.scale = scaleToExactTime(rank, onlyCaller);
    this.addStacks(rank, threads, refs);
    for (const thread of threads) if (!thread.isUnused) this.addThread(rank, thread, onlyCaller, isWhole);
    this.threads.passRank(this.ranks);
  }

  stacks(): number[] {
    return this.types.all.filter((_, id) => this.seconds[id] > 0).map(({ stack }) => stack);
  }

  finish({ frames, finalPath }: Resolved): Partial<Profile> {
    const notes = this.notes.finish();
    if (this.periodSeconds === null) return { samples: null, notes };
    const stacks: Stack[] = [];
    const finalStack = new Int32Array(this.types.all.length).fill(-1);
    const [numberOfCode, numberOfStack] = [numbering<string>(), numbering<string>()];
    const numberOfFrame = numbering<Frame>((frame) => numberOfCode(identity(frame)));
    for (const [id, type] of this.types.all.entries()) {
      if (!(this.seconds[id] > 0)) continue;
      const { state, mainThread, region } = type;
      const own = framesOf(type, frames.get(type.stack) ?? []);
      const after = finalPath[type.after] ?? -1;
      const final = numberOfStack(`${state} ${mainThread} ${region} ${after} ${own.map(numberOfFrame)}`);
      const earlier = stacks[final] ?? { frames: own, samples: 0, seconds: 0 };
      const sums = { samples: earlier.samples + this.counts[id], seconds: earlier.seconds + this.seconds[id] };
      stacks[final] = { frames: earlier.frames, state: sampleStates[state], mainThread, region, after, ...sums };
      finalStack[id] = final;
    }
    renumberRows(this.rows, finalStack, "stack");
    const tables = { stackRanks: this.rows.finish(), threads: this.threads.finish() };
    return { samples: { periodSeconds: this.periodSeconds, stacks, ...tables }, notes };
  }

  /**
   * Gives the refs of the records that count. A running thread may have samples from both its timer and a perf event,
   * and only those of its own `source` count.
   */
  private sumThreads({ process }: DecodedRank, threads: readonly ThreadSums[]): Int32Array {
    const { file } = process;
    const { ints } = file;
    const refs = process.refs(sampleRecord);
    if (refs.length > this.counting.length) this.counting = new Int32Array(2 * refs.length);
    const { counting } = this;
    let length = 0;
    for (const ref of refs) {
      // The thread, the state and the flags share one word.
      const word = ints[2 * ref + at.thread];
      const thread = threads[word & 0xffff];
      const state = (word >>> 16) & 0xff;
      const flags = word >>> 24;
      if (!thread || state >= sampleStates.length) continue;
      const isPerf = (flags & sampleFlag.perf) !== 0;
      if (!(flags & sampleFlag.asleep) && isPerf !== (thread.record.source === sampleSource.perf)) continue;
      if (this.selects && !this.selects(this.types.all[this.types.idOf(file, ref)].region)) continue;
      thread.seconds[state] += wide(ints, 2 * ref + at.nanoseconds) / 1e9;
      if (state === sampleState.running) thread.runningSamples += ints[2 * ref + at.count] >>> 0;
      counting[length++] = ref;
    }
    return counting.subarray(0, length);
  }

  private addStacks(rank: DecodedRank, threads: readonly ThreadSums[], refs: Int32Array): void {
    const { rows, counts, seconds: totals } = this;
    const { file } = rank.process;
    const { ints } = file;
    const unused = threads.map(({ isUnused }) => isUnused);
    for (let index = 0; index < refs.length; index++) {
      const ref = refs[index];
      const word = ints[2 * ref + at.thread];
      const scale = ((word >>> 16) & 0xff) === sampleState.running ? threads[word & 0xffff].scale : 1;
      const seconds = (wide(ints, 2 * ref + at.nanoseconds) / 1e9) * scale;
      if (seconds === 0 || unused[word & 0xffff]) continue;
      const id = this.types.idOf(file, ref);
      while (totals.length <= id) counts[totals.push(0) - 1] = 0;
      totals[id] += seconds;
      counts[id] += ints[2 * ref + at.count] >>> 0;
      const row = rows.rowOf(id);
      const { columns } = rows;
      columns.stack[row] = id;
      columns.seconds[row] += seconds;
    }
    rows.endRank(rank.rank);
  }

  /** The kernel's totals are not kept by region, and none is whole if the sampler gave way. */
  private addThread(rank: DecodedRank, thread: ThreadSums, onlyCaller: ThreadSums | null, isWhole: boolean): void {
    const { record, seconds } = thread;
    const total = (nanoseconds: number): number => (isWhole && !this.selects ? nanoseconds / 1e9 : Number.NaN);
    const sampled = (state: number): number => (isWhole ? seconds[state] : Number.NaN);
    const inCalls = (): number =>
      this.selects ? sumOf(rank.counters, ({ type, seconds }) => (type.isCall ? seconds : 0)) : rank.mpiSeconds;
    const shared = record.calls === 0 ? 0 : total(record.mpiNanoseconds);
    this.threads.add({
      rank: rank.rank,
      thread: record.number,
      cpuSeconds: total(record.cpuNanoseconds),
      workSeconds: record.unreachable ? Number.NaN : sampled(sampleState.running) * thread.scale,
      idleSeconds: sampled(sampleState.idle),
      mpiSeconds: thread === onlyCaller ? inCalls() : shared,
      blockedSeconds: sampled(sampleState.blocked),
      queuedSeconds: total(record.queuedNanoseconds),
      probeSeconds: total(thread.probeSeconds * 1e9),
    });
  }
}

/**
 * Chance decides how many samples fall inside MPI calls, but the wrappers know the time outside them exactly. So the
 * running samples of a rank's one MPI thread are scaled to fill what is left of that time. Say that a rank spent 2.0 s
 * outside MPI, of which 0.5 s blocked, and has running samples for 1.6 s: they are scaled by 1.5 / 1.6.
 *
 * The scale stays within what chance can explain, and within the thread's CPU time. So time which was never sampled, as
 * between two MPI sessions, is not spread over the stacks.
 */
function scaleToExactTime(rank: DecodedRank, { record, seconds, runningSamples, probeSeconds }: ThreadSums): number {
  const queued = record.queuedNanoseconds / 1e9;
  const outside = rank.wallSeconds - rank.mpiSeconds - pausedSeconds(rank);
  const left = outside - seconds[sampleState.blocked] - seconds[sampleState.idle] - probeSeconds;
  // Time queued for a CPU may lie inside or outside MPI.
  const unqueued = Math.max(left - queued, Math.min(left, seconds[sampleState.running]));
  const running = Math.min(unqueued, Math.max(record.cpuNanoseconds / 1e9, seconds[sampleState.running]));
  const chance = Math.min(0.5, 3 / Math.sqrt(runningSamples));
  return runningSamples === 0 ? 1 : Math.max(1 - chance, Math.min(1 + chance, running / seconds[sampleState.running]));
}

/** Without a line, all addresses of a function are one frame. */
function identity({ symbol, file, line, module, offset, functionOffset }: Frame): string {
  return JSON.stringify(line === null ? [module, symbol ?? functionOffset ?? offset] : [symbol, file, line]);
}

/** The start of a function stands for all of it, and not for its first line or for what was inlined there. */
function framesOf({ noLine }: SampleType, frames: Frame[]): Frame[] {
  if (!noLine) return frames;
  const callers = frames.findIndex(({ module, offset }) => module !== frames[0].module || offset !== frames[0].offset);
  const own = (callers < 0 ? frames.length : callers) - 1;
  return own < 0 ? frames : [{ ...frames[own], line: null }, ...frames.slice(own + 1)];
}
