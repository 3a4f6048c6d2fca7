/** A window of a trace as the tables that a page draws. */
import type { MatchedMessage, PlayedCall, Viewer } from "../../model/playback.ts";
import type { Watch } from "../../model/progress.ts";
import { TableBuilder } from "../../model/table.ts";
import {
  several,
  type Timeline,
  timelineCallSchema,
  timelineMessageSchema,
  timelineRegionSchema,
  timelineSpanSchema,
} from "../../model/timeline.ts";
import { eventKind, none, type Part, partKind, type Trace, type TraceWindow } from "../../model/trace.ts";
import { lengthOf } from "./player.ts";
import type { Replay } from "./result.ts";
import { ResolvedWindow, WindowPlayer } from "./window.ts";

/** The peer or tag that a call's parts of the given kind have in common. */
function shared({ parts, partCount }: PlayedCall, field: "peer" | "tag", isOfKind: (part: Part) => boolean): number {
  let value = none;
  for (let index = 0; index < partCount; index++) {
    if (!isOfKind(parts[index])) continue;
    value = value === none || value === parts[index][field] ? parts[index][field] : several;
  }
  return value;
}

const sends = ({ kind, sentBytes }: Part): boolean =>
  kind === partKind.send || (kind === partKind.transfer && sentBytes > 0);
const receives = ({ kind, receivedBytes }: Part): boolean =>
  kind === partKind.receive || kind === partKind.post || (kind === partKind.transfer && receivedBytes > 0);
const joins = ({ kind }: Part): boolean => kind === partKind.collective;

class Collector implements Viewer {
  readonly calls = new TableBuilder(timelineCallSchema);
  readonly regions = new TableBuilder(timelineRegionSchema);
  readonly messages = new TableBuilder(timelineMessageSchema);
  readonly windowPlayer: WindowPlayer;
  shortened = false;
  private readonly selection: ResolvedWindow;
  private readonly mostEvents: number;

  constructor(selection: ResolvedWindow, mostEvents: number) {
    this.selection = selection;
    this.mostEvents = mostEvents;
    this.windowPlayer = new WindowPlayer(selection, this, { inOrder: true });
  }

  call(place: number, event: PlayedCall): void {
    const row = this.calls.append();
    const { columns } = this.calls;
    const waited = event.waitSeconds > 0 && event.partner !== none;
    columns.location[row] = place;
    columns.start[row] = event.start;
    columns.end[row] = event.end;
    columns.path[row] = event.path;
    columns.count[row] = event.count;
    columns.waitSeconds[row] = event.waitSeconds;
    columns.waitedFor[row] = waited ? this.selection.trace.threads[event.partner].rank : none;
    columns.root[row] = shared(event, "peer", joins);
    columns.sentTo[row] = shared(event, "peer", sends);
    columns.sentTag[row] = shared(event, "tag", sends);
    columns.receivedFrom[row] = shared(event, "peer", receives);
    columns.receivedTag[row] = shared(event, "tag", receives);
    columns.sentBytes[row] = event.total("sentBytes");
    columns.receivedBytes[row] = event.total("receivedBytes");
    columns.unfinished[row] = +(event.kind === eventKind.unfinished);
    for (let index = 0; index < event.partCount; index++) {
      const message = event.parts[index].kind === partKind.receive && event.messageAt(index);
      if (message) this.arrow(message, event.parts[index], place, event.end);
    }
    this.limit(event.end);
  }

  leave(location: number, region: number, start: number, end: number, depth: number): void {
    this.regions.add({ location, region, start, end, depth });
    this.limit(end);
  }

  private arrow(message: MatchedMessage, part: Part, place: number, time: number): void {
    const sender = this.selection.places[message.sender];
    if (sender === none) return;
    const row = this.messages.append();
    const { fromLocation, toLocation, sent, received, bytes, tag } = this.messages.columns;
    fromLocation[row] = sender;
    toLocation[row] = place;
    sent[row] = message.sentAt;
    received[row] = time;
    bytes[row] = part.receivedBytes;
    tag[row] = part.tag;
  }

  private limit(time: number): void {
    const { player } = this.windowPlayer;
    if (this.calls.length + this.regions.length < this.mostEvents || time >= player.until) return;
    player.until = time;
    this.shortened = true;
  }
}

function criticalPathIn(
  { criticalSpans: spans }: Replay,
  selection: ResolvedWindow,
  to: number,
): Timeline["criticalPath"] {
  const shown = new TableBuilder(timelineSpanSchema);
  for (let row = 0; row < spans.length && spans.start[row] < to; row++) {
    const location = selection.places[spans.thread[row]];
    if (location === none || spans.end[row] <= selection.from) continue;
    shown.add({ location, start: Math.max(selection.from, spans.start[row]), end: Math.min(to, spans.end[row]) });
  }
  return shown.finish();
}

/** `mostEvents` counts calls and regions, and is passed only by those under way when it is reached. */
export async function timelineOf(
  trace: Trace,
  replay: Replay,
  window: TraceWindow = {},
  { mostEvents = 1_000_000, ...watch }: Watch & { readonly mostEvents?: number } = {},
): Promise<Timeline> {
  const selection = new ResolvedWindow(trace, window);
  const collector = new Collector(selection, mostEvents);
  const { windowPlayer } = collector;
  await windowPlayer.player.play(watch, "Reading the timeline");
  const { shortened } = collector;
  const traceSeconds = lengthOf(trace);
  const toSeconds = windowPlayer.player.until;
  windowPlayer.finish();
  return {
    fromSeconds: selection.from,
    toSeconds,
    traceSeconds,
    shortened,
    locations: selection.locations.map((location) => ({
      rank: trace.threads[location].rank,
      thread: trace.threads[location].thread,
    })),
    calls: collector.calls.finish(),
    regions: collector.regions.finish(),
    messages: collector.messages.finish(),
    criticalPath: criticalPathIn(replay, selection, toSeconds),
  };
}
