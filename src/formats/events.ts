/** A trace as two tables, for CSV and Parquet. */
import { hidesFromTrace } from "../model/functions.ts";
import { type Playback, type PlayedCall, type Viewer, waitKinds } from "../model/playback.ts";
import { eventKind, none, type Part, partKind } from "../model/trace.ts";
import { choice, count, integer, maybe, number, type RowOf, text } from "./tables/fields.ts";
import type { PlayedTable } from "./tables/stream.ts";

const eventFields = {
  rank: integer(),
  thread: integer("From 0 on each rank."),
  kind: choice(["call", "polls", "unfinished", "region"]),
  name: text("The function or region."),
  path: maybe(integer("An id in `paths`.")),
  startSeconds: number(),
  endSeconds: number(),
  count: count("Above 1 for a run of polls that found nothing."),
  waitSeconds: maybe(number("Unknown where the trace does not name the call's partners.")),
  waitKind: maybe(choice(waitKinds)),
  waitedFor: maybe(integer("A rank.")),
  peer: maybe(integer("Of a call's only message or request, as are the next three. A collective's root.")),
  tag: maybe(integer()),
  communicator: maybe(integer("Tells communicators apart within one export.")),
  request: maybe(integer()),
  sentBytes: maybe(count()),
  receivedBytes: maybe(count("Counted where a receive completes.")),
};

const messageFields = {
  id: count("From 1. Those of one sender rise in the order of sending."),
  sender: integer(),
  receiver: integer(),
  communicator: integer(),
  tag: integer(),
  bytes: count(),
  sentSeconds: number("The start of the sending call."),
  receivedSeconds: number("The end of the call that completed the receive."),
  sendPath: integer("An id in `paths`."),
  receivePath: integer("The call that posted the receive."),
};

type EventRow = RowOf<typeof eventFields>;
type MessageRow = RowOf<typeof messageFields>;

const given = (value: number | undefined): number | null => (value === undefined || value < 0 ? null : value);
const untagged: readonly number[] = [partKind.collective, partKind.transfer, partKind.poll];

function callRow(
  { trace, locations }: Playback,
  place: number,
  call: PlayedCall,
  hiding: readonly boolean[],
): EventRow {
  const { rank, thread } = trace.threads[locations[place]];
  const only: Part | undefined = call.partCount === 1 ? call.parts[0] : undefined;
  const called = trace.paths[call.path].function;
  const waited = call.waitSeconds > 0;
  return {
    rank,
    thread,
    kind: call.kind === eventKind.call ? "call" : call.kind === eventKind.polls ? "polls" : "unfinished",
    name: trace.functions[called].name,
    path: call.path,
    startSeconds: call.start,
    endSeconds: call.end,
    count: call.count,
    waitSeconds: hiding[called] && !waited ? null : call.waitSeconds,
    waitKind: waited ? waitKinds[call.waitKind] : null,
    waitedFor: waited && call.partner !== none ? trace.threads[call.partner].rank : null,
    peer: given(only?.peer),
    tag: only && !untagged.includes(only.kind) && only.peer !== none ? given(only.tag) : null,
    communicator: given(only?.communicator),
    request: given(only?.request),
    sentBytes: call.total("sentBytes"),
    receivedBytes: call.total("receivedBytes"),
  };
}

function regionRow(
  { trace, locations }: Playback,
  place: number,
  region: number,
  start: number,
  end: number,
): EventRow {
  const { rank, thread } = trace.threads[locations[place]];
  return {
    rank,
    thread,
    kind: "region",
    name: trace.regionTree[region].name,
    path: null,
    startSeconds: start,
    endSeconds: end,
    count: 1,
    waitSeconds: null,
    waitKind: null,
    waitedFor: null,
    peer: null,
    tag: null,
    communicator: null,
    request: null,
    sentBytes: null,
    receivedBytes: null,
  };
}

/** Messages that arrived in the window, from a rank in it. */
function addMessages(
  { trace, locations, places }: Playback,
  place: number,
  call: PlayedCall,
  rows: MessageRow[],
): void {
  for (let index = 0; index < call.partCount; index++) {
    const part = call.parts[index];
    const message = part.kind === partKind.receive && call.messageAt(index);
    if (!message || places[message.sender] === none) continue;
    rows.push({
      id: message.id,
      sender: part.peer,
      receiver: trace.threads[locations[place]].rank,
      communicator: part.communicator,
      tag: part.tag,
      bytes: part.receivedBytes,
      sentSeconds: message.sentAt,
      receivedSeconds: call.end,
      sendPath: message.sendPath,
      receivePath: part.path,
    });
  }
}

function* stepsOf<Row>(
  playback: Playback,
  viewerFor: (rows: Row[]) => Viewer,
): Generator<{ rows: Row[]; done: number }> {
  const rows: Row[] = [];
  for (const done of playback.play(viewerFor(rows))) yield { rows: rows.splice(0), done };
}

/** Each thread's rows come in the order of their ends. */
export function traceTables(playback: Playback): [PlayedTable<typeof eventFields>, PlayedTable<typeof messageFields>] {
  const hiding = playback.trace.functions.map(hidesFromTrace);
  const events = stepsOf<EventRow>(playback, (rows) => ({
    call: (place, call) => rows.push(callRow(playback, place, call, hiding)),
    leave: (place, region, start, end) => rows.push(regionRow(playback, place, region, start, end)),
  }));
  const messages = stepsOf<MessageRow>(playback, (rows) => ({
    call: (place, call) => addMessages(playback, place, call, rows),
  }));
  return [
    { name: "events", fields: eventFields, steps: events },
    { name: "messages", fields: messageFields, steps: messages },
  ];
}
