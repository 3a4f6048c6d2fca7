/** Reads exported traces by other means than those that wrote them. */
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import protobuf from "protobufjs";

/** The lines of `otf2-print`, with spaces squeezed. It throws on any warning. */
export function printOtf2(folder: string, ...flags: string[]): string[] {
  const print = (words: string[]): string => {
    const options = { encoding: "utf8", maxBuffer: 2 ** 28, timeout: 60_000 } as const;
    const { status, stdout, stderr, error } = spawnSync("otf2-print", [...words, join(folder, "traces.otf2")], options);
    if (status !== 0 || stderr) throw new Error(`otf2-print failed: ${error ?? stderr}`);
    return stdout;
  };
  print(["--silent", "-Werror"]);
  return print(["-Werror", ...flags])
    .split("\n")
    .map((line) =>
      line
        .replace(/ <\d+>/g, "")
        .replace(/\s+/g, " ")
        .trim(),
    );
}

const schema = `
  message Trace { repeated Packet packet = 1; }
  message Packet {
    optional uint64 timestamp = 8; optional uint32 sequence = 10; optional Event event = 11;
    optional Interned interned = 12; optional uint32 flags = 13; optional Track track = 60;
  }
  message Track { optional uint64 uuid = 1; optional Owner process = 3; optional Owner thread = 4; }
  message Owner { optional int32 pid = 1; optional int32 tid = 2; optional string thread = 5; optional string process = 6; }
  message Interned { repeated Name names = 2; }
  message Name { optional uint64 id = 1; optional string name = 2; }
  message Annotation { optional uint64 number = 3; optional string text = 6; optional string name = 10; }
  message Event {
    repeated Annotation annotations = 4; optional int32 type = 9; optional uint64 name = 10; optional uint64 track = 11;
    repeated fixed64 flows = 47; repeated fixed64 lastFlows = 48;
  }`;

export interface Slice {
  thread: string;
  name: string;
  start: number;
  end: number;
  depth: number;
  annotations: Record<string, string | number>;
}

/** Follows Perfetto's rules, and throws where its importer would drop or misplace something. */
export function readPerfetto(bytes: Uint8Array): { slices: Slice[]; flows: { from: Slice; to: Slice }[] } {
  const type = protobuf.parse(schema).root.lookupType("Trace");
  const { packet } = type.toObject(type.decode(bytes), { longs: Number, arrays: true });
  const names = new Map<number, string>();
  const tracks = new Map<number, { thread: string; open: Slice[]; time: number }>();
  const slices: Slice[] = [];
  const starts = new Map<number, Slice>();
  const ends: [id: number, around: Slice, time: number][] = [];
  for (const { timestamp = 0, sequence, flags, interned, track, event } of packet) {
    if (!sequence) throw new Error("a packet has no sequence");
    for (const { id, name } of (flags === 3 && interned?.names) || []) names.set(id, name);
    if (track?.thread)
      tracks.set(track.uuid, { thread: `${track.thread.pid} ${track.thread.thread}`, open: [], time: 0 });
    if (!event) continue;
    const on = tracks.get(event.track);
    if (!on || timestamp < on.time) throw new Error("an event has no track, or goes back in time");
    on.time = timestamp;
    if (event.type === 1) {
      const name = flags === 2 && names.get(event.name);
      if (!name) throw new Error("a slice has no name");
      const annotations = Object.fromEntries(event.annotations.map(({ name, text, number }) => [name, text ?? number]));
      const slice = { thread: on.thread, name, start: timestamp, end: Number.NaN, depth: on.open.length, annotations };
      on.open.push(slice);
      for (const id of event.flows) starts.set(id, slice);
    } else if (event.type === 3) {
      for (const id of event.lastFlows) ends.push([id, on.open[on.open.length - 1], timestamp]);
    } else {
      const slice = on.open.pop();
      if (!slice) throw new Error("an end has no beginning");
      slices.push(Object.assign(slice, { end: timestamp }));
    }
  }
  if ([...tracks.values()].some(({ open }) => open.length > 0)) throw new Error("a slice never ends");
  const flows = ends.map(([id, to, time]) => {
    const from = starts.get(id);
    if (!from || from.start > time) throw new Error(`flow ${id} ends before it starts`);
    return { from, to };
  });
  return { slices, flows };
}
