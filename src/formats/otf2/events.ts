/** Each thread's calls and regions as OTF2 events. */
import { isSentWithin, nanoseconds, type Playback, type PlayedCall, type Viewer } from "../../model/playback.ts";
import { none, type Part, partKind } from "../../model/trace.ts";
import { bareName } from "../../mpi/functions.ts";
import type { ChunkFile } from "./chunks.ts";
import type { Definitions } from "./definitions.ts";

const type = {
  enter: 12,
  leave: 13,
  send: 14,
  isend: 15,
  isendComplete: 16,
  irecvPosted: 17,
  receive: 18,
  irecv: 19,
  collectiveBegin: 22,
  collectiveEnd: 23,
} as const;

/** By OTF2's number for each. */
const collectiveNames = `Barrier Bcast Gather Gatherv Scatter Scatterv Allgather Allgatherv Alltoall Alltoallv Alltoallw
  Allreduce Reduce Reduce_scatter Scan Exscan Reduce_scatter_block`.split(/\s+/);

/**
 * Readers pair sends and receives by their order. So a message or collective that began before the window is left out
 * at all its ends, though its calls are there.
 */
export class Events implements Viewer {
  /** The earliest time so far. */
  first: number;
  private readonly playback: Playback;
  private readonly definitions: Definitions;
  private readonly files: readonly ChunkFile[];
  /** By function. */
  private readonly operations: readonly number[];

  /** `files` has one for each of the window's threads. */
  constructor(playback: Playback, definitions: Definitions, files: readonly ChunkFile[]) {
    this.playback = playback;
    this.definitions = definitions;
    this.files = files;
    this.first = nanoseconds(playback.from);
    this.operations = playback.trace.functions.map(({ name }) => collectiveNames.indexOf(bareName(name)));
  }

  enter(place: number, region: number, time: number): void {
    this.fileAt(place, time).event(nanoseconds(time), type.enter, [this.definitions.regionIds[region]], false);
  }

  leave(place: number, region: number, _start: number, end: number): void {
    this.files[place].event(nanoseconds(end), type.leave, [this.definitions.regionIds[region]], false);
  }

  call(place: number, call: PlayedCall): void {
    const file = this.fileAt(place, call.start);
    const called = this.playback.trace.paths[call.path].function;
    const [start, end] = [nanoseconds(call.start), nanoseconds(call.end)];
    file.event(start, type.enter, [called], false);
    for (let index = 0; index < call.partCount; index++) this.begin(file, start, call, index);
    for (let index = 0; index < call.partCount; index++) this.complete(file, end, call, index);
    if (this.operations[called] !== none && call.partCount > 0 && call.collectiveStartAt(0) >= this.playback.from) {
      this.collective(file, start, end, this.operations[called], call.parts[0]);
    }
    file.event(end, type.leave, [called], false);
  }

  /** Ends each thread's outermost region, and gives the latest time of all. */
  finish(): number {
    const { trace, locations, from, to } = this.playback;
    return locations.reduce((latest, location, place) => {
      const end = Math.max(from, Math.min(to, trace.threads[location].end));
      const file = this.fileAt(place, end);
      file.event(nanoseconds(end), type.leave, [this.definitions.programRegion], false);
      return Math.max(latest, file.latest);
    }, 0);
  }

  /** Opens the region that stands for the program, so that time outside MPI has a name. */
  private fileAt(place: number, time: number): ChunkFile {
    const file = this.files[place];
    if (file.records > 0) return file;
    const { trace, locations, from } = this.playback;
    const start = nanoseconds(Math.min(time, Math.max(from, trace.threads[locations[place]].start)));
    this.first = Math.min(this.first, start);
    file.event(start, type.enter, [this.definitions.programRegion], false);
    return file;
  }

  /** The fields that sends and receives share; `undefined` if the message is not shown. */
  private envelope(call: PlayedCall, index: number, bytes: number): number[] | undefined {
    const message = call.messageAt(index);
    if (!message || !isSentWithin(message, this.playback)) return undefined;
    const { peer, communicator, tag } = call.parts[index];
    // A damaged trace may have lost the communicator of a message.
    if (communicator === none) return undefined;
    const { id, group } = this.definitions.communicator(communicator);
    const rank = group.ranks.get(peer);
    return rank === undefined ? undefined : [rank, id, tag & 0x7fffffff, bytes];
  }

  private begin(file: ChunkFile, time: number, call: PlayedCall, index: number): void {
    const { kind, request, sentBytes } = call.parts[index];
    if (kind === partKind.post && call.messageAt(index)) file.event(time, type.irecvPosted, [request], false);
    const fields = kind === partKind.send && this.envelope(call, index, sentBytes);
    if (!fields) return;
    if (request !== none) fields.push(request);
    file.event(time, request === none ? type.send : type.isend, fields, true);
  }

  private complete(file: ChunkFile, time: number, call: PlayedCall, index: number): void {
    const { kind, request, receivedBytes } = call.parts[index];
    if (kind === partKind.complete && this.envelope(call, index, 0))
      file.event(time, type.isendComplete, [request], false);
    const fields = kind === partKind.receive && this.envelope(call, index, receivedBytes);
    if (!fields) return;
    const { functions, paths } = this.playback.trace;
    // Mrecv has the request of the Mprobe that claimed its message.
    const blocking = request === none || functions[paths[call.path].function].kind === "receive";
    if (!blocking) fields.push(request);
    file.event(time, blocking ? type.receive : type.irecv, fields, true);
  }

  private collective(file: ChunkFile, start: number, end: number, operation: number, part: Part): void {
    const { id, group } = this.definitions.communicator(part.communicator);
    const root = group.ranks.get(part.peer) ?? null;
    file.event(start, type.collectiveBegin, [], true);
    file.event(end, type.collectiveEnd, [[operation], id, root, part.sentBytes, part.receivedBytes], true);
  }
}
