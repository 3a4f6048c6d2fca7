/** Reads a job's host files into a profile. Each rank is decoded once, and handed to the reader of every table. */
import { blankProfile } from "../../model/blank.ts";
import type { RankCounters } from "../../model/counters.ts";
import type { OptionalPart, Profile } from "../../model/profile.ts";
import { checkpoint, type ReadOptions } from "../../model/progress.ts";
import type { JobDecoder } from "../decode/job.ts";
import type { DecodedRank } from "../decode/rank.ts";
import { resolveFrames } from "../symbols/frames.ts";
import { ActivityReader } from "./activity.ts";
import { CallReader } from "./calls.ts";
import { CommunicatorReader } from "./communicators.ts";
import { FileReader } from "./files.ts";
import { LeakReader } from "./leaks.ts";
import { mergePaths } from "./merge.ts";
import { runNotes } from "./notes.ts";
import { PathReader } from "./paths.ts";
import { PeerReader } from "./peers.ts";
import { RankReader } from "./ranks.ts";
import { RegionReader } from "./regions.ts";
import { RunFacts } from "./run-facts.ts";
import { SampleReader } from "./samples.ts";
import { SizeReader } from "./sizes.ts";
import type { TableReader } from "./table-reader.ts";

export interface ProfileReadOptions extends ReadOptions {
  /** Narrows the profile to the regions of this name and those inside them. */
  readonly region?: string;
  /** These parts are left `null`, which saves time. Without its trace or its replay, a traced run has estimated waiting. */
  readonly omit?: readonly (OptionalPart | "trace" | "replay")[];
}

export interface ReadProfile {
  /** It says nothing about waiting yet: see `analysis/waiting/apply.ts`. */
  readonly profile: Profile;
  /** For each path of the catalog, the profile's path, or -1. */
  readonly finalPath: Int32Array;
  readonly countersPerRank: number;
  /** Leaves a rank only the counters that belong in the profile. */
  narrow(rank: DecodedRank): DecodedRank;
}

/** The readers of the tables that add up the counters of all call paths. A profile alone cannot narrow those. */
function readersAcrossPaths({ catalog, ranks }: JobDecoder, { omit = [] }: ProfileReadOptions): TableReader[] {
  return [
    new PeerReader(ranks),
    new FileReader(catalog, ranks),
    !omit.includes("sizes") && new SizeReader(ranks),
    !omit.includes("communicators") && new CommunicatorReader(catalog),
  ].filter((reader) => reader !== false);
}

/** The readers that depend on no other. A new table gets a row here or above. */
function tableReaders(decoder: JobDecoder, options: ProfileReadOptions): TableReader[] {
  const { catalog, ranks } = decoder;
  const { region, omit = [] } = options;
  return [
    new CallReader(ranks),
    new LeakReader(catalog, ranks),
    ...readersAcrossPaths(decoder, options),
    !omit.includes("activity") && region === undefined && new ActivityReader(ranks),
  ].filter((reader) => reader !== false);
}

/** `visit` sees the counters of each rank too, which spares an analysis of them a second reading of the files. */
export async function readProfile(
  decoder: JobDecoder,
  options: ProfileReadOptions,
  visit?: (rank: RankCounters) => void,
): Promise<ReadProfile> {
  const { job, catalog } = decoder;
  const region = options.region ?? null;
  const facts = new RunFacts(job, decoder.ranks);
  const ranks = new RankReader(decoder.ranks);
  const wholeRun = region === null ? undefined : new RankReader(decoder.ranks);
  const paths = new PathReader(catalog, decoder.ranks);
  const regions = new RegionReader(catalog, decoder.ranks, region);
  const samples = new SampleReader(catalog, decoder.ranks, region === null ? null : (node) => regions.selects(node));
  const tables: TableReader[] = [ranks, regions, samples, ...tableReaders(decoder, options)];
  const narrow = (rank: DecodedRank): DecodedRank => {
    if (region !== null)
      rank.counters = rank.counters.filter(({ type }) => regions.selects(catalog.regionOf(type.path)));
    return rank;
  };
  let counters = 0;
  const add = (rank: DecodedRank): void => {
    wholeRun?.add(rank);
    counters += narrow(rank).counters.length;
    facts.add(rank);
    paths.add(rank);
    for (const table of tables) table.add(rank);
    if (region !== null) ranks.narrow(rank, regions.secondsInside);
    visit?.(rank);
  };
  await decoder.forEachRank("Reading ranks", options, add, (host) => facts.addHost(host));

  const used = paths.usedPaths();
  const stacks = [...new Set(tables.flatMap((table) => [...(table.stacks?.() ?? [])]))];
  const symbols = await resolveFrames(job, catalog, used, options, stacks);
  await checkpoint(options, "Summing up", 0, 0);
  const merged = mergePaths(catalog, used, symbols.frames);
  const { finalPath } = merged;
  const parts = [paths.finish(merged), ...tables.map((table) => table.finish({ finalPath, frames: symbols.stacks }))];
  const profile: Profile = Object.assign(blankProfile({ ranks: 0, tool: "rankscope" }), ...parts, {
    run: facts.runInfo(region),
    wholeRunRanks: wholeRun?.table,
    functions: [...catalog.functions],
    notes: [...runNotes(facts, ranks.table), ...parts.flatMap(({ notes }) => notes ?? []), ...symbols.notes],
  });
  return { profile, finalPath, countersPerRank: counters / decoder.ranks, narrow };
}

/** Reads the job again, for the peers, files, sizes and communicators of those of the profile's paths that `kept` marks. */
export async function readTablesOfPaths(
  decoder: JobDecoder,
  { finalPath, narrow }: ReadProfile,
  kept: Uint8Array,
  options: ProfileReadOptions,
): Promise<Partial<Profile>> {
  const tables = readersAcrossPaths(decoder, options);
  await decoder.forEachRank("Narrowing to the function", options, (rank) => {
    rank.counters = narrow(rank).counters.filter(({ type }) => kept[finalPath[type.path]]);
    for (const table of tables) table.add(rank);
  });
  return Object.assign({}, ...tables.map((table) => table.finish({ finalPath, frames: new Map() })));
}
