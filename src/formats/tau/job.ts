/** Merges the threads of a TAU profile, from files or from merged XML, into one profile. */
import { RankscopeError } from "../../model/error.ts";
import type { Profile } from "../../model/profile.ts";
import { broadcastNote } from "../reading/bytes.ts";
import { Draft, detached } from "../reading/draft.ts";
import { damaged, decimal, type Input } from "../reading/input.ts";
import { addCalls, microseconds } from "./calls.ts";
import { isWallTime, ownMetadata } from "./names.ts";
import { hasWholePaths, Places } from "./places.ts";
import { TimerStacks } from "./stacks.ts";
import { type Thread, type TimerLine, Vocabulary } from "./thread.ts";

interface RankSums {
  mpiSeconds: number;
  main?: { host: number; finalized: number; wallSeconds: number; initSeconds: number; finalizeSeconds: number };
}

const jobMetadata = ["Command Line", "Executable", "Hostname", ...Object.values(ownMetadata)] as const;

export class TauJob {
  readonly draft: Draft;
  readonly vocabulary: Vocabulary;
  private readonly places: Places;
  private readonly stacks: TimerStacks;
  private readonly ranks = new Map<number, RankSums>();
  private readonly metadata = new Map<(typeof jobMetadata)[number], string>();
  private readonly throttled = new Set<string>();
  private startedAt = Number.POSITIVE_INFINITY;
  private synchronised = false;

  constructor(input: Input) {
    this.draft = new Draft(input);
    this.vocabulary = new Vocabulary(this.draft);
    this.places = new Places(this.draft);
    this.stacks = new TimerStacks(this.draft, this.places);
  }

  useMetric(metric: string): void {
    if (isWallTime(metric)) return;
    if (!/TIME/i.test(metric)) {
      throw new RankscopeError(
        `${this.draft.input.path} holds TAU's metric ${metric}, which is not a time.`,
        "Profile with TIME among TAU_METRICS.",
      );
    }
    this.draft.noteInexact(`All times are TAU's ${metric}, not wall time.`);
  }

  /** Takes what is common to the job, which TAU may keep with rank 0 alone. */
  describe(metadata: Thread["metadata"]): void {
    for (const name of jobMetadata) {
      const value = this.metadata.has(name) ? undefined : metadata(name);
      if (value) this.metadata.set(name, detached(value));
    }
    this.places.hasStacks = this.metadata.has(ownMetadata.version);
  }

  add(thread: Thread): void {
    this.draft.expectRanks(thread.rank + 1);
    let top: TimerLine | undefined;
    for (const line of thread.timers) {
      if (line.timer.throttled && line.timer.callee) this.throttled.add(line.timer.callee.name);
      if (!line.timer.isPath && !(top && top.inclusive >= line.inclusive)) top = line;
    }
    // rankscope writes a file without calls for a rank that it lacks, as pprof stops at the first missing number.
    if (!top || (top.calls === 0 && thread.timers.length === 1)) return;
    const time = addCalls(this.draft, thread);
    const isTree = hasWholePaths(thread.timers, top.timer);
    this.places.add(thread, top, time, isTree);
    // In the files that rankscope writes, timers are regions and not functions.
    if (!this.places.hasStacks) this.stacks.add(thread, top, time, isTree);
    this.synchronised ||= time.synchronised;
    const sums = this.ranks.get(thread.rank) ?? { mpiSeconds: 0 };
    this.ranks.set(thread.rank, sums);
    sums.mpiSeconds += time.mpi / microseconds;
    if (thread.thread !== 0) return;
    if (sums.main) throw damaged(this.draft.input, `it holds rank ${thread.rank} twice`);
    const wall = top.timer.callee ? Number.NaN : top.inclusive - (time.init || 0) - (time.finalize || 0);
    sums.main = {
      host: this.draft.hostId(thread.metadata("Hostname") ?? thread.metadata("MPI Processor Name")),
      finalized: Number(time.finalized),
      wallSeconds: wall > 0 ? wall / microseconds : Number.NaN,
      initSeconds: time.init / microseconds,
      finalizeSeconds: time.finalize / microseconds,
    };
    const started = (decimal(thread.metadata("Starting Timestamp")) + (time.init || 0)) / microseconds;
    if (started < this.startedAt) this.startedAt = started;
  }

  finish(missingBecause: string): Profile {
    const { draft, metadata } = this;
    if (draft.calls.length === 0 && !metadata.has(ownMetadata.version)) {
      throw new RankscopeError(`${draft.input.path} is a TAU profile without MPI calls.`, "Run tau_exec with -T mpi.");
    }
    if (metadata.has(ownMetadata.ranks)) draft.expectRanks(decimal(metadata.get(ownMetadata.ranks)));
    const commonHost = draft.hostId(metadata.has(ownMetadata.version) ? null : metadata.get("Hostname"));
    for (const [rank, { main, mpiSeconds }] of this.ranks) {
      if (!main) throw damaged(draft.input, `rank ${rank} has profiles of other threads, but none of its main thread`);
      if (main.host < 0) main.host = commonHost;
      // Threads may have been in MPI at the same time.
      draft.setRank(rank, { ...main, mpiSeconds: Math.min(mpiSeconds, main.wallSeconds || mpiSeconds) });
    }
    const status = draft.settleRanks(missingBecause);
    this.stacks.finish();
    this.addNotes();
    return draft.finish({
      tool: "TAU",
      command: metadata.get("Command Line") ?? metadata.get("Executable") ?? null,
      mpi: metadata.get(ownMetadata.mpi) ?? null,
      startedAt: Number.isFinite(this.startedAt) ? this.startedAt : null,
      status,
      waitMethod: this.synchronised ? "probed" : null,
    });
  }

  private addNotes(): void {
    const { draft } = this;
    const { sizes } = draft;
    if (this.throttled.size > 0) {
      const names = [...this.throttled].join(", ");
      draft.noteInexact(
        `TAU stopped measuring ${names} after many calls: counts and times are too low, and computing too high.`,
      );
    }
    if (this.synchronised)
      draft.noteInexact("Waiting is known only for collectives, from a barrier that TAU put inside them.");
    if (this.places.flattened)
      draft.noteInexact(
        "TAU's timers are shown as a flat list, as the profile does not record how they nest. A short one may include MPI_Init or MPI_Finalize.",
      );
    const { function: measured, firstClass, lastClass } = sizes.finish();
    if (measured.includes(draft.functionNames.indexOf("MPI_Bcast"))) draft.noteInexact(broadcastNote);
    if (firstClass.some((first, row) => first !== lastClass[row])) {
      sizes.length = 0;
      draft.note("unread-sizes", "TAU keeps only the smallest, largest and mean size of messages, and no histogram.");
    } else if (sizes.length > 0) draft.noteInexact("TAU has sizes for some functions only.");
  }
}
