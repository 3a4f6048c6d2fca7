/** A rank's sampling records, and the stacks of the whole job that they stand for. */
import { wordsOf } from "../host/fields.ts";
import type { HostFile, HostProcess, Values } from "../host/host-file.ts";
import { sampledThread, sampleFlag, sampleRecord, samplerRecord } from "../layout/samples.ts";
import type { Catalog } from "./catalog.ts";
import { HashCache } from "./hashes.ts";

export type Sampler = Values<typeof samplerRecord.fields>;
export type SampledThread = Values<typeof sampledThread.fields>;

/** `null` for a rank that was recorded by a probe without a sampler, or killed as it started. */
export function samplerOf(process: HostProcess): Sampler | null {
  const [ref] = process.refs(samplerRecord);
  return ref === undefined ? null : process.file.read(samplerRecord, ref);
}

/** The main thread comes first. */
export function sampledThreadsOf(process: HostProcess): SampledThread[] {
  return process.refs(sampledThread).map((ref) => process.file.read(sampledThread, ref));
}

/** What the samples of one record have in common. `stack`, `region` and `after` are the catalog's numbers, or -1. */
export interface SampleType {
  readonly stack: number;
  readonly state: number;
  readonly mainThread: boolean;
  /** Its innermost frame stands for a whole function. */
  readonly noLine: boolean;
  readonly region: number;
  readonly after: number;
}

/** Numbers the types of samples for the whole job, from 0. */
export class SampleTypes {
  readonly all: SampleType[] = [];
  private readonly ids = new Map<string, number>();
  private readonly hashes = new HashCache(wordsOf(sampleRecord).hash, (file, ref) => this.follow(file, ref));

  constructor(private readonly catalog: Catalog) {}

  idOf(file: HostFile, ref: number): number {
    return this.hashes.idOf(file, ref);
  }

  private follow(file: HostFile, ref: number): number {
    const { frame, state, thread, flags, region, after } = file.read(sampleRecord, ref);
    const path = this.catalog.pathId(file, after);
    // A trace knows the first compute burst by -1, and not by the path of Init.
    const isFirst = this.catalog.functions[this.catalog.functionOf(path)]?.kind === "lifecycle";
    const type: SampleType = {
      stack: this.catalog.stacks.idOf(file, frame),
      state,
      mainThread: thread === 0,
      noLine: (flags & sampleFlag.noLine) !== 0,
      region: this.catalog.regions.nodeOf(file, region),
      after: isFirst ? -1 : path,
    };
    const key = Object.values(type).join();
    if (!this.ids.has(key)) this.ids.set(key, this.all.push(type) - 1);
    return this.ids.get(key) as number;
  }
}
