/** The gzipped protocol buffer that Go's pprof reads, with a sample for each stack, state and rank. */
import { gzipSync } from "node:zlib";
import { PbfWriter } from "pbf";
import type { Frame, Profile } from "../../model/profile.ts";
import { checkpoint } from "../../model/progress.ts";
import { regionNames } from "../../model/regions.ts";
import type { Chunks, ExportSource } from "../exporter.ts";
import { longestWallSeconds } from "../per-rank.ts";
import { nameOf, type State, type TimedStack, timedStacks } from "./timed.ts";

/** Field numbers, by message. */
const profileField = {
  sampleType: 1,
  sample: 2,
  mapping: 3,
  location: 4,
  function: 5,
  string: 6,
  time: 9,
  duration: 10,
  comment: 13,
  defaultType: 14,
} as const;
const typeField = { name: 1, unit: 2 } as const;
const sampleField = { locations: 1, values: 2, label: 3 } as const;
const labelField = { key: 1, text: 2, number: 3, unit: 4 } as const;
const mappingField = { id: 1, hasFunctions: 7, hasFiles: 8, hasLines: 9 } as const;
const locationField = { id: 1, mapping: 2, line: 4 } as const;
const lineField = { function: 1, line: 2 } as const;
const functionField = { id: 1, name: 2, systemName: 3, file: 4 } as const;

/** What `-sample_index` chooses from, and the states that each sums. The first is the default. */
const metrics: Readonly<Record<string, readonly State[]>> = {
  time: ["running", "blocked", "idle", "mpi", "waiting"],
  computing: ["running"],
  blocked: ["blocked"],
  idle: ["idle"],
  mpi: ["mpi", "waiting"],
  waiting: ["waiting"],
};

/** pprof holds every sample in memory, at about a kilobyte each. */
const mostSamplesByRank = 250_000;

const nanoseconds = (seconds: number): number => Math.round(seconds * 1e9);

/** The id of `key`. A new one is counted up from `first`, and passed to `define`. */
function intern(ids: Map<string, number>, key: string, first: number, define: (id: number) => void): number {
  let id = ids.get(key);
  if (id === undefined) {
    id = first + ids.size;
    ids.set(key, id);
    define(id);
  }
  return id;
}

/** Fields may come in any order, so each string, function and location is written just before its first use. */
class Encoder {
  readonly out = new PbfWriter();
  private readonly profile: Profile;
  private readonly strings = new Map<string, number>();
  private readonly functions = new Map<string, number>();
  private readonly locations = new Map<string, number>();
  private readonly stacks = new Map<readonly Frame[], number[]>();

  constructor(profile: Profile) {
    this.profile = profile;
    const { out } = this;
    const { command, startedAt } = profile.run;
    this.string("");
    for (const name of Object.keys(metrics)) {
      const type = { name: this.string(name), unit: this.string("nanoseconds") };
      out.writeMessage(profileField.sampleType, () => this.numbers(typeField, type), null);
    }
    // A mapping that says that it is resolved keeps pprof from looking for the program.
    const mapping = { id: 1, hasFunctions: 1, hasFiles: 1, hasLines: 1 };
    out.writeMessage(profileField.mapping, () => this.numbers(mappingField, mapping), null);
    this.numbers(profileField, {
      defaultType: this.string("time"),
      time: nanoseconds(startedAt ?? 0),
      duration: nanoseconds(longestWallSeconds(profile) || 0),
      ...(command && { comment: this.string(command) }),
    });
  }

  add({ frames, state, rank, region, seconds }: TimedStack): void {
    const { out } = this;
    const locations = this.stacks.get(frames) ?? frames.map((frame) => this.location(frame));
    this.stacks.set(frames, locations);
    const values = Object.values(metrics).map((states) => (states.includes(state) ? nanoseconds(seconds) : 0));
    const texts = [["state", state], ...regionNames(this.profile, region).map((name) => ["region", name])];
    const labels = [
      ...texts.map(([key, text]) => ({ key: this.string(key), text: this.string(text) })),
      // Without a unit, pprof drops a label of 0.
      ...(rank < 0 ? [] : [{ key: this.string("rank"), number: rank, unit: this.string("rank") }]),
    ];
    const write = (): void => {
      out.writePackedVarint(sampleField.locations, locations);
      out.writePackedVarint(sampleField.values, values);
      for (const label of labels) out.writeMessage(sampleField.label, () => this.numbers(labelField, label), null);
    };
    out.writeMessage(profileField.sample, write, null);
  }

  private numbers<Name extends string>(fields: Record<Name, number>, values: Partial<Record<Name, number>>): void {
    for (const name in values) this.out.writeVarintField(fields[name], values[name] ?? 0);
  }

  private string(text: string): number {
    return intern(this.strings, text, 0, () => this.out.writeStringField(profileField.string, text));
  }

  private location(frame: Frame): number {
    const { out } = this;
    const [name, file, line] = [this.string(nameOf(frame)), this.string(frame.file ?? ""), frame.line ?? 0];
    const owner = intern(this.functions, `${name} ${file}`, 1, (id) =>
      out.writeMessage(
        profileField.function,
        () => this.numbers(functionField, { id, name, systemName: name, file }),
        null,
      ),
    );
    return intern(this.locations, `${owner} ${line}`, 1, (id) => {
      const write = (): void => {
        this.numbers(locationField, { id, mapping: 1 });
        out.writeMessage(locationField.line, () => this.numbers(lineField, { function: owner, line }), null);
      };
      out.writeMessage(profileField.location, write, null);
    });
  }
}

export async function* writePprof({ profile, watch, warn }: ExportSource): Chunks {
  const rows = (profile.pathRanks ?? profile.calls).length + (profile.samples?.stackRanks.length ?? 0);
  const byRank = rows <= mostSamplesByRank;
  if (!byRank) warn("The ranks are summed, because their separate call stacks would be too many for pprof.");
  const encoder = new Encoder(profile);
  let done = 0;
  for (const stack of timedStacks(profile, byRank)) {
    encoder.add(stack);
    await checkpoint(watch, "Writing stacks", done++, 0);
  }
  yield gzipSync(encoder.out.finish());
}
