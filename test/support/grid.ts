/**
 * Profiles with made-up times, from a few lines of text: ranks, function, place, then metrics.
 *
 *   gridProfile(`
 *     0,2-3  MPI_Recv  halo.c:42:swap<main.c:7  seconds=4 wait=4 peer=1 received=800 count=100
 *     1      MPI_Send  halo.c:50                seconds=0.1      peer=0 sent=800     count=100`);
 *
 * Every rank runs for `wall` seconds, and computes whenever it is not in one of these calls.
 */
import { blankProfile } from "../../src/model/blank.ts";
import * as model from "../../src/model/profile.ts";
import { parseRanks } from "../../src/model/ranges.ts";
import { maxBytesOf, sizeClassOf } from "../../src/model/sizes.ts";
import { type Row, tableOf } from "../../src/model/table.ts";
import { describeFunction } from "../../src/mpi/functions.ts";

export interface GridOptions {
  wall?: number;
  run?: Partial<model.RunInfo>;
  /** Replaces metrics of a rank. */
  rank?: (rank: number) => Partial<Row<typeof model.rankSchema>>;
  /** Replaces parts of the profile. */
  with?: Partial<model.Profile>;
}

function parse(text: string) {
  return text
    .trim()
    .split("\n")
    .flatMap((line) => {
      const [ranks, name, place, ...pairs] = line.trim().split(/ +/);
      const given = Object.fromEntries(pairs.map((pair) => [pair.split("=")[0], Number(pair.split("=")[1])]));
      const metrics = {
        count: 10,
        seconds: given.wait ?? 0,
        wait: 0,
        sent: 0,
        received: 0,
        empty: 0,
        peer: -1,
        ...given,
      };
      return parseRanks(ranks, 1024).map((rank) => ({ rank, name, place, ...metrics }));
    })
    .sort((a, b) => a.rank - b.rank);
}

type Line = ReturnType<typeof parse>[number];

function groups(lines: Line[], key: (line: Line) => unknown): Line[][] {
  const keys = [...new Set(lines.map(key))];
  return keys.map((wanted) => lines.filter((line) => key(line) === wanted));
}

function totals(lines: Line[]) {
  const sum = (value: (line: Line) => number) => lines.reduce((total, line) => total + value(line), 0);
  return {
    count: sum((line) => line.count),
    seconds: sum((line) => line.seconds),
    waitSeconds: sum((line) => line.wait),
    sentBytes: sum((line) => line.sent),
    receivedBytes: sum((line) => line.received),
    sentCount: sum((line) => (line.sent ? line.count : 0)),
    receivedCount: sum((line) => (line.received ? line.count : 0)),
    emptyCount: sum((line) => line.empty),
    emptySeconds: sum((line) => (line.seconds * line.empty) / line.count),
  };
}

function frameOf(text: string): model.Frame {
  const [, module, name = null, offset = "0"] = /^([^:]+\.so)(?::(.+)|\+(\w+))$/.exec(text) ?? [];
  if (module) return { file: null, line: null, symbol: name, module, offset: Number(`0x${offset}`), installed: true };
  const [file, line, symbol = "main"] = text.split(":");
  return { file, line: Number(line), symbol, module: null, offset: null };
}

const knownFrames = new Map<string, model.Frame>();

/**
 * Frames are joined by `<`. Each is `file:line:function` or, in an installed library, `lib.so:function` or
 * `lib.so+offset`. Equal frames are one object, as in a recorded run.
 */
export function framesOf(place: string): model.Frame[] {
  return place.split("<").map((text) => {
    const frame = knownFrames.get(text) ?? frameOf(text);
    knownFrames.set(text, frame);
    return frame;
  });
}

export function gridProfile(text: string, options: GridOptions = {}): model.Profile {
  const lines = parse(text);
  const size = options.run?.ranks ?? Math.max(...lines.map((line) => line.rank)) + 1;
  const names = [...new Set(lines.map((line) => line.name))];
  const byPath = groups(lines, (line) => line.name + line.place);
  const classOf = (line: Line) => sizeClassOf(Math.ceil((line.sent || line.received) / line.count));
  const moves = (line: Line) => line.sent + line.received > 0;
  const keys = (line: Line) => ({
    rank: line.rank,
    peer: line.peer,
    function: names.indexOf(line.name),
    path: byPath.findIndex((group) => group.includes(line)),
  });
  const rows = (some: Line[], key: (line: Line) => unknown) =>
    groups(some, (line) => `${line.rank} ${key(line)}`).map((group) => ({ ...keys(group[0]), ...totals(group) }));
  const paired = lines.filter((line) => line.peer >= 0);
  return {
    ...blankProfile({ ranks: size, tool: "rankscope", command: "./app", waitMethod: "estimated", ...options.run }),
    hosts: ["n1"],
    functions: names.map(describeFunction),
    ranks: tableOf(
      model.rankSchema,
      Array.from({ length: size }, (_, rank) => {
        const { seconds, waitSeconds } = totals(lines.filter((line) => line.rank === rank));
        const times = { wallSeconds: options.wall ?? 10, mpiSeconds: seconds, waitSeconds, pausedSeconds: 0 };
        return { recorded: 1, finalized: 1, host: 0, ...times, ...options.rank?.(rank) };
      }),
    ),
    calls: tableOf(
      model.callSchema,
      rows(lines, (line) => line.name),
    ),
    paths: byPath.map((group) => ({
      ...totals(group),
      function: keys(group[0]).function,
      frames: framesOf(group[0].place),
      region: -1,
      minSeconds: Number.NaN,
      maxSeconds: Number.NaN,
      sizes: group.filter(moves).map((line) => ({ ...totals([line]), maxBytes: maxBytesOf(classOf(line)) })),
    })),
    pathRanks: tableOf(
      model.pathRankSchema,
      rows(lines, (line) => keys(line).path),
    ),
    peers: tableOf(
      model.peerSchema,
      rows(paired, (line) => line.peer),
    ),
    sizes: tableOf(
      model.sizeSchema,
      lines
        .filter(moves)
        .map((line) => ({ ...keys(line), ...totals([line]), firstClass: classOf(line), lastClass: classOf(line) })),
    ),
    waits: tableOf(
      model.waitSchema,
      paired
        .filter((line) => line.wait > 0)
        .map((line) => ({ ...keys(line), waitSeconds: line.wait, sending: Number(line.sent > 0 && !line.received) })),
    ),
    ...options.with,
  };
}
