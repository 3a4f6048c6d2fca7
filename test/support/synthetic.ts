/** Large made-up runs, written through the real layout. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { HostFile } from "../../src/record/host/host-file.ts";
import { counterRecord } from "../../src/record/layout/calls.ts";
import { header, processRecord, textTopic } from "../../src/record/layout/host.ts";
import {
  activityConstants,
  communicator,
  object,
  objectFlag,
  objectKind,
  requestList,
  thread,
} from "../../src/record/layout/state.ts";
import { HostWriter, type RankWriter, startedAt, ticks, writeRun } from "./host-writer.ts";

export interface SyntheticSpec {
  ranks: number;
  ranksPerHost?: number;
  /** Call paths and peers of each rank. */
  paths?: number;
  peers?: number;
  /** Sampled stacks of each rank. */
  stacks?: number;
  /** Leaves every rank but 0 hung: in a barrier, or waiting for a message from and to each peer. */
  hang?: "barrier" | "halo";
}

const wall = 100;
const localCalls = ["MPI_Comm_rank", "MPI_Comm_size", "MPI_Type_size", "MPI_Get_count", "MPI_Pack", "MPI_Unpack"];
const collectives = ["MPI_Allreduce", "MPI_Bcast", "MPI_Reduce", "MPI_Allgather"];

function place(path: number): string {
  const [site, phase] = [path % 10, Math.floor(path / 10)];
  return `solver.c:${100 + 7 * site} stage${site} < phases.c:${20 + phase} advance < main.c:60 step < main.c:90 main`;
}

/** Peers come in opposite pairs, so that what one rank sends another receives. */
function peerOf(index: number, ranks: number): number {
  return (ranks + (index % 2 ? -1 : 1) * (1 + (index >> 1))) % ranks;
}

/** A halo exchange with each peer, collectives, and local calls. Peers are written as if by rank 0. */
function addCalls(writer: RankWriter, group: number, { ranks, paths = 100, peers = 26 }: SyntheticSpec): void {
  const exchanges = Math.max(1, Math.min(peers, Math.floor(paths / 4)));
  const via = `MPI_Waitall ${place(0)}`;
  writer.counter({ call: "MPI_Init main.c:80 main", seconds: 0.1 });
  writer.counter({ call: "MPI_Finalize main.c:99 main", seconds: 0.05 });
  writer.counter({ call: via, count: 1000, seconds: 10, size: 2 ** 20 });
  for (let index = 0; index < peers; index++) {
    const message = { peer: peerOf(index, ranks), group, count: 1000, size: 512 << ((index >> 1) % 6) };
    const [send, receive] = ["MPI_Isend", "MPI_Irecv"].map((name) => `${name} ${place(index % exchanges)}`);
    writer.counter({ call: send, role: "send", ...message, seconds: 0.001 });
    writer.counter({ call: receive, role: "post", ...message, seconds: 0.0005 });
    writer.counter({ call: receive, role: "receivedMessage", via, ...message, seconds: 5 / peers });
    writer.counter({ call: send, role: "completedSend", via, ...message, seconds: 5 / peers });
  }
  for (let path = 3 + 2 * exchanges; path < paths; path++) {
    const collective = { role: "transfer", group, count: 500, seconds: 20 / paths, size: 64, other: 500 * 64 } as const;
    if (path % 2)
      writer.counter({ call: `${collectives[(path >> 1) % collectives.length]} ${place(path)}`, ...collective });
    else
      writer.counter({
        call: `${localCalls[(path >> 1) % localCalls.length]} ${place(path)}`,
        count: 100,
        seconds: 1e-5,
      });
  }
}

/** A Waitall whose sends have another tag than its receives. */
function addHalo(writer: RankWriter, group: number, { ranks, peers = 26 }: SyntheticSpec): void {
  const requests = Int32Array.from({ length: 2 * peers }, (_, serial) => 1 + serial);
  for (const [serial, handle] of requests.entries()) {
    const [name, kind] = serial < peers ? ["MPI_Irecv", objectKind.receive] : ["MPI_Isend", objectKind.send];
    const call = `${name} ${place(1)}`;
    const [peer, bytes] = [peerOf(serial % peers, ranks), 2 ** 20];
    const request = { kind, flags: objectFlag.active, path: writer.path(call), handle, serial };
    writer.add(object, { ...request, communicator: 1, peer, tag: kind, bytes });
    if (kind === objectKind.send) writer.counter({ call, role: "send", peer, group, size: bytes });
  }
  const list = writer.add(requestList, { capacity: requests.length, values: new Uint8Array(requests.buffer) });
  writer.inCall(`MPI_Waitall ${place(0)}`, wall - 30, { requestCount: requests.length, requestList: list });
}

function templateHost(spec: SyntheticSpec, count: number): HostFile {
  const host = new HostWriter("template");
  const shift = Math.ceil(Math.log2(ticks(wall) / activityConstants.bins));
  const filled = Math.floor(ticks(wall) / 2 ** shift);
  for (let local = 0; local < count; local++) {
    const process = { cpuNanoseconds: ticks(wall), peakBytes: 2 ** 28, probeBytes: 2 ** 16 };
    const writer = host.rank(local, spec.ranks, { wall, state: spec.hang && "running", process });
    const cpus = new Uint8Array(1 + (local >> 3));
    cpus[local >> 3] = 1 << (local & 7);
    writer.text(textTopic.command, "./app\0").text(textTopic.library, "Made-up MPI 1.0").text(textTopic.cpuSet, cpus);
    const group = writer.group(1, "MPI_COMM_WORLD", [[0, spec.ranks, 1]]);
    writer.add(communicator, { commClass: group, handle: 1, id: 1, collectives: 500, rank: local });
    addCalls(writer, group, spec);
    for (let stack = 0; stack < (spec.stacks ?? 0); stack++) {
      const frames = `kernels.c:${10 + stack} kernel${Math.floor(stack / 10)} < ${place(Math.floor(stack / 10))}`;
      writer.sample(frames, (wall - writer.busyTicks / 1e9) / (spec.stacks ?? 0));
    }
    if (spec.hang === "barrier") writer.inCall(`MPI_Barrier ${place(1)}`, wall - 30, { handle: 1 });
    if (spec.hang === "halo") addHalo(writer, group, spec);
    const activity = new Float32Array(2 * activityConstants.bins);
    for (let bin = 0; bin < filled; bin++)
      activity[(shift % 2) * activityConstants.bins + bin] = (writer.busyTicks * (bin + 1)) / (filled + 1);
    host.set(thread, writer.thread, { activityShape: filled * 256 + shift, activity: new Uint8Array(activity.buffer) });
  }
  return new HostFile("template", host.bytes());
}

/** Turns the template's ranks into those from `first` on. Their times differ a little, as real ones do. */
function renumber(template: HostFile, first: number, { ranks, hang }: SyntheticSpec, name: string): Buffer {
  const bytes = Buffer.from(template.bytes);
  const words = new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
  const word = (ref: number, at: number): number => 2 * ref + at / 4;
  bytes.write(`${name}\0`, header.at.host);
  for (const process of template.processes) {
    const rank = first + process.info.rank;
    words[word(process.ref, processRecord.at.rank)] = words[word(process.ref, processRecord.at.launcherRank)] = rank;
    words[word(process.refs(communicator)[0], communicator.at.rank)] = rank;
    if (rank === 0 && hang) bytes.writeBigUInt64LE(0n, 4 * word(process.refs(thread)[0], thread.at.entered));
    const shift = (peer: number): void => {
      if (words[peer] >= 0) words[peer] = (words[peer] + rank) % ranks;
    };
    for (const ref of process.refs(object)) shift(word(ref, object.at.peer));
    for (const ref of process.refs(counterRecord)) {
      shift(word(ref, counterRecord.at.peer));
      words[word(ref, counterRecord.at.ticks)] ^= Math.imul(rank + ref, 0x9e3779b1) >>> 22;
    }
  }
  return bytes;
}

/** Gives `folder`. With the defaults, a rank takes about 24 kB. */
export function writeSyntheticRun(folder: string, spec: SyntheticSpec): string {
  const { ranks, ranksPerHost = 128 } = spec;
  writeRun(folder, [], {
    command: ["mpirun", "-n", `${ranks}`, "./app"],
    endedAt: startedAt + wall + 1,
    exitStatus: 0,
  });
  let template: HostFile | undefined;
  for (let first = 0; first < ranks; first += ranksPerHost) {
    const count = Math.min(ranksPerHost, ranks - first);
    if (template?.processes.length !== count) template = templateHost(spec, count);
    const name = `node${`${first / ranksPerHost}`.padStart(4, "0")}`;
    writeFileSync(join(folder, "jobs", "job", `${name}.host`), renumber(template, first, spec, name));
  }
  return folder;
}
