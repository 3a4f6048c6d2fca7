/**
 * Traces with made-up times, written as text. Each thread is a list of events such as
 *
 *   "1..3 Recv:12 receive peer=0 tag=1"          from second 1 to 3, MPI_Recv at app.c:12
 *   "4..9 Waitall:20 complete request=1, receive peer=2 request=2"
 *   "2..5 Test:30 poll count=100 seconds=2"       a run of polls
 *   "6 enter solve", "8 leave solve", "7.. Recv:12" (never returns), "9 stop limit"
 *
 * Parts are on communicator 0, which is the world, unless they say otherwise.
 */
import { ResolvedWindow } from "../../src/analysis/trace/window.ts";
import { traceTables } from "../../src/formats/events.ts";
import { blankProfile } from "../../src/model/blank.ts";
import type { CallPath } from "../../src/model/profile.ts";
import { EventBuffer, type EventCursor, eventKind, type Part, partKind, type Trace } from "../../src/model/trace.ts";
import { describeFunction } from "../../src/mpi/functions.ts";

export interface TraceSpec extends Partial<Pick<Trace, "clock" | "communicators">> {
  /** The end of every rank; by default that of its last event. */
  end?: number;
  size?: number;
  /** The rank of each thread; by default its index. */
  ranks?: number[];
}

export function textTrace(threads: readonly (readonly string[])[], spec: TraceSpec = {}): Trace {
  const names: string[] = [];
  const sites: string[] = [];
  const regions: string[] = [];
  const paths: Pick<CallPath, "function" | "frames">[] = [];
  const idOf = (list: string[], name: string): number =>
    list.includes(name) ? list.indexOf(name) : list.push(name) - 1;
  const pathOf = (site: string): number => {
    const [name, line] = site.split(":");
    const frame = { symbol: "main", file: "/src/app.c", line: Number(line ?? 1), module: null, offset: null };
    paths[idOf(sites, site)] = { function: idOf(names, `MPI_${name}`), frames: [frame] };
    return idOf(sites, site);
  };
  const partOf = (text: string, path: number): Part => {
    const [kind, ...fields] = text.split(" ");
    const given = Object.fromEntries(
      fields.map((field) => field.split("=")).map(([k, v]) => [k, v === "any" ? -3 : +v]),
    );
    const blank = {
      peer: -1,
      tag: 0,
      communicator: 0,
      request: -1,
      sentBytes: 0,
      receivedBytes: 0,
      count: 0,
      seconds: 0,
      wildcard: false,
      synchronous: false,
    };
    return { ...blank, kind: partKind[kind as keyof typeof partKind], path, ...given };
  };
  const eventOf = (line: string) => {
    const [times, what, ...rest] = line.split(" ");
    const [start, end = start] = times.split("..").map((time) => (time === "" ? (spec.end ?? 0) : Number(time)));
    const event = { kind: 0, start, end, path: -1, region: -1, parts: [] as Part[], stop: null };
    if (what === "stop") return { ...event, stop: rest[0] };
    if (what === "enter" || what === "leave") {
      return { ...event, kind: eventKind[`${what}Region`], region: idOf(regions, rest.join(" ")) };
    }
    const path = pathOf(what);
    const parts =
      rest.length > 0
        ? rest
            .join(" ")
            .split(", ")
            .map((text) => partOf(text, path))
        : [];
    const kind = times.endsWith("..") ? eventKind.unfinished : rest[0] === "poll" ? eventKind.polls : eventKind.call;
    return { ...event, kind, path, parts };
  };
  const ranks = spec.ranks ?? [...threads.keys()];
  const events = threads.map((lines) => lines.map(eventOf));
  const size = spec.size ?? (ranks.at(-1) ?? 0) + 1;
  const open = (lane: number): EventCursor => {
    let at = 0;
    const next = (room: EventBuffer = cursor): boolean => {
      const event = events[lane][at++];
      if (event?.stop) Object.assign(cursor, { stop: { seconds: event.start, reason: event.stop } });
      if (!event || event.stop) return false;
      room.begin(event.kind, event.start, event.end, event.path);
      room.region = event.region;
      for (const part of event.parts) Object.assign(room.addPart(), part);
      return true;
    };
    const cursor = Object.assign(new EventBuffer(), { next, stop: null });
    return cursor;
  };
  return {
    run: blankProfile({ ranks: size, tool: "rankscope", command: "./app" }).run,
    functions: names.map(describeFunction),
    paths: paths as CallPath[],
    regionTree: regions.map((name) => ({ name, parent: -1 })),
    hosts: ["n1"],
    hostOfRank: new Int32Array(size),
    threads: ranks.map((rank, lane) => ({
      rank,
      thread: lane - ranks.indexOf(rank),
      start: 0,
      end:
        spec.end ??
        Math.max(0, ...events.flatMap((own, other) => (ranks[other] === rank ? (own.at(-1)?.end ?? 0) : 0))),
      cancels: threads[lane].some((line) => line.includes("Cancel")),
      open: () => open(lane),
    })),
    communicators: [
      { name: "MPI_COMM_WORLD", members: [{ first: 0, count: size, stride: 1 }], remoteMembers: [] },
      ...(spec.communicators ?? []),
    ],
    clock: spec.clock ?? { method: "shared", uncertaintySeconds: 0 },
    hasGaps: false,
    regularUntil: Number.POSITIVE_INFINITY,
    bytes: 1000,
  };
}

/** The rows of a trace's two tables. */
export function traceRows(trace: Trace) {
  const [events, messages] = traceTables(new ResolvedWindow(trace, {}));
  return {
    events: [...events.steps].flatMap(({ rows }) => rows),
    messages: [...messages.steps].flatMap(({ rows }) => rows),
  };
}

/** `Recv:12` for a path of a text trace, and `-` for none. */
export function siteIn(trace: Trace, path: number): string {
  if (path < 0) return "-";
  const { function: called, frames } = trace.paths[path];
  return `${trace.functions[called].name.slice("MPI_".length)}:${frames[0]?.line}`;
}
