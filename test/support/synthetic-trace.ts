/**
 * A made-up traced run of any size, written through the real layout. In each step of a millisecond, every rank
 * computes, exchanges with four neighbours and joins an Allreduce. One rank computes for longer than the rest.
 */
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { traceBlock, traceChange, traceConstants, traceItem, traceState } from "../../src/record/layout/trace.ts";
import { checksumOf } from "../../src/record/trace/blocks.ts";
import { at, type CounterSpec, HostWriter, type RankWriter, startedAt, writeRun } from "./host-writer.ts";

export interface SyntheticTraceSpec {
  readonly ranks: number;
  readonly steps: number;
  readonly slowRank: number;
  /** Puts each step in the region `step`, and its exchange in `halo` inside that. */
  readonly regions?: boolean;
}

const ranksPerHost = 128;
const neighbours = [1, -1, 16, -16];
export const callsPerStep = 2 * neighbours.length + 2;
const messageBytes = 512;
const world = 1;
/** Nanoseconds. The last two count from the start of a step. */
const [stepTime, callTime, slowTime, summedTime] = [1e6, 200, 8e5, 9e5];
const mostUnits = (traceConstants.blockBytes - traceBlock.at.units) / 2 - 64;

const zigzag = (number: number): number => (number < 0 ? -2 * number - 1 : 2 * number);

interface Memo {
  readonly ordinal: number;
  readonly role: CounterSpec["role"];
  bytes: number;
  tag: number;
  tagStep: number;
  requestStep: number;
}

/** One thread's items, as the probe writes them. */
class Items {
  readonly copies: Uint8Array[] = [];
  private readonly writer: RankWriter;
  private readonly blocks: number[][] = [[]];
  private counters = 0;
  private time = at(-0.1);
  private request = 0;

  constructor(writer: RankWriter) {
    this.writer = writer;
  }

  counter(spec: CounterSpec): Memo {
    const ordinal = ++this.counters;
    this.put([traceItem.counter, this.writer.counter(spec), traceItem.communicator, ordinal, world, 0]);
    return { ordinal, role: spec.role, bytes: 0, tag: 0, tagStep: 0, requestStep: 0 };
  }

  /** `times` are the ticks at which a call began and ended, and empty for its further parts. */
  add(memo: Memo, times: readonly number[], { bytes = 0, tag = 0, request = 0 }): void {
    const numbers = [8 * memo.ordinal];
    const change = (bit: number, ...values: number[]): void => {
      numbers[0] |= bit;
      numbers.push(...values);
    };
    for (const time of times) {
      numbers.push(time - this.time);
      this.time = time;
    }
    const [grown, tagStep] = [zigzag(bytes - memo.bytes), tag - memo.tag];
    const requestStep = request && 1 + zigzag(request - this.request);
    if (grown) change(traceChange.bytes, grown, ...(memo.role === "transfer" ? [grown] : []));
    if (tagStep !== memo.tagStep) change(traceChange.tag, zigzag(tagStep));
    if (requestStep !== memo.requestStep) change(traceChange.request, requestStep);
    Object.assign(memo, { bytes, tag, tagStep, requestStep });
    this.request = request || this.request;
    this.put(numbers);
  }

  /** `item` enters or leaves the region at the tick `time`. */
  mark(item: number, region: number, time: number): void {
    this.put([item, time - this.time, region]);
    this.time = time;
  }

  /** The last block is only as long as its items, which keeps a run of very many ranks small. */
  finish(): void {
    const { writer, blocks } = this;
    const last = Uint16Array.from(blocks.pop() ?? []);
    const values = { thread: writer.thread, used: last.length, ordinal: blocks.length };
    writer.add(traceState, {});
    const self = writer.add(traceBlock, { ...values, units: new Uint8Array(last.buffer) });
    for (const [ordinal, units] of blocks.entries()) {
      const words = new Int32Array(traceConstants.blockBytes / 4);
      for (const [field, value] of Object.entries({ self, ordinal, used: units.length }))
        words[traceBlock.at[field as "self"] / 4] = value;
      new Uint16Array(words.buffer, traceBlock.at.units).set(units);
      words[traceBlock.at.checksum / 4] = checksumOf(words);
      this.copies.push(new Uint8Array(words.buffer));
    }
  }

  private put(numbers: readonly number[]): void {
    if (this.blocks[this.blocks.length - 1].length > mostUnits) this.blocks.push([]);
    const units = this.blocks[this.blocks.length - 1];
    for (let number of numbers) {
      for (; number >= 0x8000; number = Math.floor(number / 0x8000)) units.push((number % 0x8000) | 0x8000);
      units.push(number);
    }
  }
}

/** When a rank has done its computing. Ranks differ a little, as real ones do. */
function computedAt(rank: number, step: number, { slowRank }: SyntheticTraceSpec): number {
  const jitter = Math.imul(Math.imul(rank + 1, 0x9e3779b1) ^ Math.imul(step + 1, 0x2545f491), 0x85ebca6b) >>> 16;
  return at(0) + step * stepTime + (rank === slowRank ? slowTime : slowTime / 2 + jitter);
}

function addRank(host: HostWriter, rank: number, spec: SyntheticTraceSpec): Items {
  const { ranks, steps } = spec;
  const writer = host.rank(rank, ranks, { wall: (steps * stepTime) / 1e9 });
  const items = new Items(writer);
  const each = { group: writer.group(world, "MPI_COMM_WORLD", [[0, ranks, 1]]), count: steps };
  const outer = spec.regions ? writer.region("step", (steps * summedTime) / 1e9, { count: steps }) : 0;
  const halo = outer && writer.region("halo", (steps * slowTime) / 2e9, { parent: outer, count: steps });
  const [receive, send, via] = ["MPI_Irecv halo.c:10", "MPI_Isend halo.c:11", "MPI_Waitall halo.c:12"].map((call) =>
    writer.path(call, { region: halo }),
  );
  const peers = neighbours.map((offset) => (rank + offset + 16 * ranks) % ranks);
  const counters = (more: CounterSpec): Memo[] =>
    peers.map((peer) => items.counter({ ...each, peer, size: messageBytes, ...more }));
  const brief = (steps * callTime) / 1e9;
  const waited = (steps * (summedTime - slowTime / 2)) / 1e9;
  const posts = counters({ call: receive, role: "post", seconds: brief });
  const sends = counters({ call: send, role: "send", seconds: brief });
  const arrivals = counters({ call: receive, role: "receivedMessage", via });
  const completions = counters({ call: send, role: "completedSend", via });
  const waitall = items.counter({ call: via, count: steps, seconds: waited / 10 });
  const reduce = writer.path("MPI_Allreduce main.c:20", { region: outer });
  const sum = items.counter({ call: reduce, role: "transfer", ...each, size: 8, seconds: waited });
  for (let step = 0, request = 0; step < steps; step++) {
    let time = computedAt(rank, step, spec);
    const until = (end: number): number[] => {
      const start = time;
      time = Math.max(start + callTime, end);
      return [start, time];
    };
    const first = request;
    if (outer) items.mark(traceItem.enterRegion, outer, at(0) + step * stepTime);
    if (halo) items.mark(traceItem.enterRegion, halo, time);
    for (const memo of posts) items.add(memo, until(0), { request: ++request });
    for (const memo of sends) items.add(memo, until(0), { request: ++request, bytes: messageBytes });
    items.add(
      waitall,
      until(Math.max(...peers.map((peer) => computedAt(peer, step, spec))) + callsPerStep * callTime),
      {},
    );
    request = first;
    for (const memo of arrivals) items.add(memo, [], { request: ++request, bytes: messageBytes });
    for (const memo of completions) items.add(memo, [], { request: ++request });
    if (halo) items.mark(traceItem.leaveRegion, halo, time);
    items.add(sum, until(at(0) + step * stepTime + summedTime), { tag: step + 1, bytes: 8 });
    if (outer) items.mark(traceItem.leaveRegion, outer, time);
  }
  items.finish();
  return items;
}

/** Gives `folder`. */
export function writeSyntheticTrace(folder: string, spec: SyntheticTraceSpec): string {
  writeRun(folder, [], { endedAt: startedAt + 1 + (spec.steps * stepTime) / 1e9, exitStatus: 0 });
  for (let first = 0; first < spec.ranks; first += ranksPerHost) {
    const host = new HostWriter(`node${first / ranksPerHost}`);
    const path = join(folder, "jobs", "job", host.name);
    for (let rank = first; rank < Math.min(spec.ranks, first + ranksPerHost); rank++) {
      for (const copy of addRank(host, rank, spec).copies) appendFileSync(`${path}.trace`, copy);
    }
    writeFileSync(`${path}.host`, host.bytes());
  }
  return folder;
}
