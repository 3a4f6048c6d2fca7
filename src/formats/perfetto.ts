/** A trace for Perfetto: a process for each rank, a slice for each call and region, and a flow for each message. */

import { PbfWriter } from "pbf";
import { baseName } from "../model/frames.ts";
import {
  isSentWithin,
  nanoseconds,
  type Playback,
  type PlayedCall,
  type Viewer,
  waitKinds,
} from "../model/playback.ts";
import { checkpoint, type Watch } from "../model/progress.ts";
import { eventKind, none, partKind, type Trace } from "../model/trace.ts";
import type { Chunks } from "./exporter.ts";

/** Field numbers, by message. */
const packetField = { timestamp: 8, sequence: 10, event: 11, interned: 12, flags: 13, track: 60 } as const;
const trackField = { uuid: 1, process: 3, thread: 4 } as const;
const ownerField = { pid: 1, tid: 2, threadName: 5, processName: 6 } as const;
const eventField = { annotation: 4, type: 9, name: 10, track: 11, flow: 47, lastFlow: 48 } as const;
const annotationField = { unsigned: 3, text: 6, name: 10 } as const;
const internedField = { eventName: 2, id: 1, name: 2 } as const;
const tracePacket = 1;
const slice = { begin: 1, end: 2, instant: 3 } as const;
const sequenceFlag = { cleared: 1, needsInterned: 2 } as const;

/** Thread tracks have odd ids and process tracks even ones; none is 0. */
const threadTrack = (place: number): number => 2 * place + 1;

function siteNames({ paths }: Trace): (string | null)[] {
  return paths.map(({ frames: [frame] }) => {
    if (!frame?.file) return frame?.symbol ?? null;
    return frame.line === null ? frame.file : `${baseName(frame.file)}:${frame.line}`;
  });
}

class Packets implements Viewer {
  private out = new PbfWriter();
  private readonly playback: Playback;
  private readonly sites: readonly (string | null)[];
  private readonly receivedName: number;

  constructor(playback: Playback) {
    this.receivedName = playback.trace.functions.length + playback.trace.regionTree.length + 1;
    this.playback = playback;
    this.sites = siteNames(playback.trace);
    this.internNames();
    for (const place of playback.locations.keys()) this.describeTracks(place);
  }

  take(): Uint8Array {
    const bytes = this.out.finish();
    this.out = new PbfWriter();
    return bytes;
  }

  enter(place: number, region: number, time: number): void {
    const name = this.playback.trace.functions.length + region + 1;
    this.slice(place, time, slice.begin, () => this.out.writeVarintField(eventField.name, name));
  }

  leave(place: number, _region: number, _start: number, end: number): void {
    this.slice(place, end, slice.end);
  }

  call(place: number, call: PlayedCall): void {
    this.slice(place, call.start, slice.begin, () => {
      this.out.writeVarintField(eventField.name, this.playback.trace.paths[call.path].function + 1);
      this.describeCall(call);
      for (const id of this.flows(call, partKind.send)) this.out.writeFixed64Field(eventField.flow, id);
    });
    // Perfetto points an arrow at the start of a slice, and a receive that waited starts before its send. So flows end
    // on an instant event at the end of the call.
    const received = this.flows(call, partKind.receive);
    if (received.length > 0) {
      this.slice(place, call.end, slice.instant, () => {
        this.out.writeVarintField(eventField.name, this.receivedName);
        for (const id of received) this.out.writeFixed64Field(eventField.lastFlow, id);
      });
    }
    this.slice(place, call.end, slice.end);
  }

  private message(field: number, write: () => void): void {
    this.out.writeMessage(field, write, null);
  }

  private packet(flags: number, field: number, write: () => void, time?: number): void {
    this.message(tracePacket, () => {
      if (time !== undefined) this.out.writeVarintField(packetField.timestamp, nanoseconds(time));
      this.out.writeVarintField(packetField.sequence, 1);
      if (flags) this.out.writeVarintField(packetField.flags, flags);
      this.message(field, write);
    });
  }

  private slice(place: number, time: number, type: number, more?: () => void): void {
    const write = (): void => {
      this.out.writeVarintField(eventField.type, type);
      this.out.writeVarintField(eventField.track, threadTrack(place));
      more?.();
    };
    this.packet(sequenceFlag.needsInterned, packetField.event, write, time);
  }

  /** Ids count from 1: the functions, the regions, then the event that ends a flow. */
  private internNames(): void {
    const { functions, regionTree } = this.playback.trace;
    this.packet(sequenceFlag.cleared | sequenceFlag.needsInterned, packetField.interned, () => {
      for (const [index, { name }] of [...functions, ...regionTree, { name: "received" }].entries()) {
        this.message(internedField.eventName, () => {
          this.out.writeVarintField(internedField.id, index + 1);
          this.out.writeStringField(internedField.name, name);
        });
      }
    });
  }

  private describeTracks(place: number): void {
    const { trace, locations } = this.playback;
    const { rank, thread } = trace.threads[locations[place]];
    const describe = (uuid: number, field: number, more: () => void): void =>
      this.packet(0, packetField.track, () => {
        this.out.writeVarintField(trackField.uuid, uuid);
        this.message(field, () => {
          this.out.writeVarintField(ownerField.pid, rank + 1);
          more();
        });
      });
    if (thread === 0) {
      const host = trace.hosts[trace.hostOfRank[rank]];
      const name = host === undefined ? `rank ${rank}` : `rank ${rank} on ${host}`;
      describe(2 * rank + 2, trackField.process, () => this.out.writeStringField(ownerField.processName, name));
    }
    describe(threadTrack(place), trackField.thread, () => {
      this.out.writeVarintField(ownerField.tid, thread === 0 ? rank + 1 : trace.run.ranks + place + 1);
      this.out.writeStringField(ownerField.threadName, thread === 0 ? `rank ${rank}` : `thread ${thread}`);
    });
  }

  private annotate(name: string, value: string | number): void {
    this.message(eventField.annotation, () => {
      this.out.writeStringField(annotationField.name, name);
      if (typeof value === "string") this.out.writeStringField(annotationField.text, value);
      else this.out.writeVarintField(annotationField.unsigned, value);
    });
  }

  private describeCall(call: PlayedCall): void {
    const site = this.sites[call.path];
    if (site) this.annotate("site", site);
    if (call.kind === eventKind.polls) this.annotate("polls", call.count);
    if (call.partCount === 1 && call.parts[0].peer >= 0) this.annotate("peer", call.parts[0].peer);
    for (const direction of ["sentBytes", "receivedBytes"] as const) {
      if (call.total(direction) > 0) this.annotate(direction, call.total(direction));
    }
    if (call.waitSeconds === 0) return;
    this.annotate(`${waitKinds[call.waitKind]}Ns`, nanoseconds(call.waitSeconds));
    if (call.partner !== none) this.annotate("waitedFor", this.playback.trace.threads[call.partner].rank);
  }

  /** The ids of the messages that a call sent or received, of those that were sent inside the window. */
  private flows(call: PlayedCall, kind: number): number[] {
    const ids: number[] = [];
    const { places } = this.playback;
    for (let index = 0; index < call.partCount; index++) {
      const message = call.parts[index].kind === kind && call.messageAt(index);
      if (message && places[message.sender] !== none && isSentWithin(message, this.playback)) ids.push(message.id);
    }
    return ids;
  }
}

export async function* perfettoOf(playback: Playback, watch: Watch): Chunks {
  const packets = new Packets(playback);
  for (const done of playback.play(packets)) {
    await checkpoint(watch, "Writing the trace", done, 1);
    yield packets.take();
  }
}
