/**
 * The call sites and the code that have taken a job's time lately.
 *
 * Totals are kept for whole stacks, and only their differences are grouped by telling frame. That frame can change as the
 * job shows more of its call paths, and a site would then seem to have done all its work since the last look.
 */
import { groupBy, sumOf } from "../../model/lists.ts";
import { memoised } from "../../model/memo.ts";
import type { Frame, Profile } from "../../model/profile.ts";
import type { Samples } from "../../model/samples.ts";
import { hotspotKey } from "../compute/functions.ts";
import type { ActiveCode } from "../compute/results.ts";
import { describeCode, type SampledStack, sampledOf } from "../compute/stacks.ts";
import { frameKey, functionKey } from "../frame-keys.ts";
import { placeOfSite, siteOf } from "../names.ts";
import type { Site } from "../results.ts";

export interface SitePulse extends Pick<Site, "function" | "place"> {
  /** The calling line alone; empty where unknown. */
  readonly frames: readonly Frame[];
  /** Of all ranks' time. */
  readonly share: number;
  readonly callsPerSecond: number;
  readonly bytesPerSecond: number;
}

/** Code outside MPI. Its shares are estimated from samples. */
export interface CodePulse extends ActiveCode {
  /** Of the time of all ranks' working threads. */
  readonly share: number;
  /** The rank that has the largest share, and that share. `null` for one rank, and for a job too large to follow by rank. */
  readonly most: { readonly rank: number; readonly share: number } | null;
}

export interface PlaceTotals {
  /** For each path and for each sampled stack of the profile, a key that it has in later profiles too. */
  readonly pathKeys: readonly string[];
  readonly stackKeys: readonly string[];
  readonly paths: readonly Readonly<Record<"count" | "seconds" | "bytes", number>>[];
  readonly stackSeconds: readonly number[];
  readonly stackRanks: Samples["stackRanks"] | null;
}

const mostHotspots = 20;
/** Several totals are kept at once, so a longer table of stacks by rank is not. */
const mostStackRows = 1e6;

const lastingKey = memoised((frame: Frame): string => (frame.line === null ? functionKey(frame) : frameKey(frame)));
const keyOf = (frames: readonly Frame[]): string => frames.map(lastingKey).join("\0");

export function placeTotalsOf({ paths, functions, samples }: Profile): PlaceTotals {
  const stacks = samples?.stacks ?? [];
  return {
    pathKeys: (paths ?? []).map((path) => `${functions[path.function].name}\0${keyOf(path.frames)}`),
    stackKeys: stacks.map(({ state, mainThread, frames }) => `${state} ${mainThread}\0${keyOf(frames)}`),
    paths: (paths ?? []).map((path) => ({
      count: path.count,
      seconds: path.seconds,
      bytes: path.sentBytes + path.receivedBytes,
    })),
    stackSeconds: stacks.map(({ seconds }) => seconds),
    stackRanks: samples && samples.stackRanks.length <= mostStackRows ? samples.stackRanks : null,
  };
}

/** For each of the earlier keys, the index of an equal one among the present keys, or -1. */
function presentIndices(keys: readonly string[], earlier: readonly string[] = []): number[] {
  const indices = new Map(keys.map((key, index) => [key, index]));
  return earlier.map((key) => indices.get(key) ?? -1);
}

/** Takes each earlier value from the present one that `places` gives for it. Only sums over equal keys mean anything. */
function subtract(now: readonly number[], earlier: readonly number[], places: readonly number[]): number[] {
  const left = [...now];
  for (const [index, place] of places.entries()) if (place >= 0) left[place] -= earlier[index];
  return left;
}

/** `passed` has the seconds for which each rank has run since `before`, or 0. The busiest site comes first. */
export function sitePulses(
  profile: Profile,
  passed: Float64Array,
  now: PlaceTotals,
  before?: PlaceTotals,
): SitePulse[] {
  const places = presentIndices(now.pathKeys, before?.pathKeys);
  const [count, seconds, bytes] = (["count", "seconds", "bytes"] as const).map((metric) =>
    subtract(
      now.paths.map((path) => path[metric]),
      before?.paths.map((path) => path[metric]) ?? [],
      places,
    ),
  );
  const rankSeconds = sumOf(passed, Number);
  const window = rankSeconds / sumOf(passed, (time) => Number(time > 0));
  const sites = (profile.paths ?? []).flatMap((path, id) =>
    profile.functions[path.function].kind === "lifecycle" ? [] : siteOf(profile, id),
  );
  return [...groupBy(sites, (site) => `${site.function}\0${placeOfSite(site)}`).values()]
    .map((group) => {
      const sum = (values: readonly number[]): number =>
        Math.max(
          0,
          sumOf(group, ({ path }) => values[path]),
        );
      const [{ function: called, place, frames }] = group;
      const rates = { callsPerSecond: sum(count) / window, bytesPerSecond: sum(bytes) / window };
      return { function: called, place, frames: frames.slice(0, 1), share: sum(seconds) / rankSeconds, ...rates };
    })
    .filter((site) => site.share > 1e-9 || site.callsPerSecond > 0)
    .sort((a, b) => b.share - a.share);
}

/** The same for the costliest code outside MPI. It is empty for a job without samples. */
export function codePulses(
  profile: Profile,
  passed: Float64Array,
  now: PlaceTotals,
  before?: PlaceTotals,
): CodePulse[] {
  const sampled = sampledOf(profile);
  const threadSeconds = passed.map((time, rank) => time * (sampled?.teams.sizes[rank] ?? 0));
  const allSeconds = sumOf(threadSeconds, Number);
  if (!sampled || allSeconds === 0) return [];
  const places = presentIndices(now.stackKeys, before?.stackKeys);
  const recent = subtract(now.stackSeconds, before?.stackSeconds ?? [], places);
  const weightOf = ({ id }: SampledStack): number => recent[id];
  const groups = [...groupBy(sampled.active, hotspotKey).values()]
    .map((stacks) => ({ stacks, seconds: sumOf(stacks, weightOf) }))
    // Totals are scaled anew at each look, so code that has not run since may still have grown a little.
    .filter(({ seconds }) => seconds >= (sampled.samples.periodSeconds ?? 0) / 2 && seconds > 0)
    .sort((a, b) => b.seconds - a.seconds)
    .slice(0, mostHotspots);

  const byRank = now.stackRanks && before?.stackRanks !== null && passed.length > 1;
  const ofRanks = groups.map(() => new Float64Array(byRank ? passed.length : 0));
  const sumsOfStack = new Map(groups.flatMap(({ stacks }, group) => stacks.map(({ id }) => [id, ofRanks[group]])));
  const addRows = (
    rows: PlaceTotals["stackRanks"] | undefined,
    sign: number,
    idOf: (stack: number) => number,
  ): void => {
    for (let row = 0; byRank && rows && row < rows.length; row++) {
      const sums = sumsOfStack.get(idOf(rows.stack[row]));
      const rank = rows.rank[row];
      if (sums && threadSeconds[rank] > 0) sums[rank] += (sign * rows.seconds[row]) / threadSeconds[rank];
    }
  };
  addRows(now.stackRanks, 1, (stack) => stack);
  addRows(before?.stackRanks, -1, (stack) => places[stack]);

  return groups.map(({ stacks, seconds }, group) => {
    const shares = ofRanks[group];
    const rank = shares.reduce((most, share, at) => (share > shares[most] ? at : most), 0);
    const most = byRank ? { rank, share: Math.min(1, shares[rank]) } : null;
    return {
      ...describeCode(stacks, weightOf),
      activity: stacks[0].activity,
      share: Math.min(1, seconds / allSeconds),
      most,
    };
  });
}
