/** Regions by their names. */
import { RankscopeError } from "./error.ts";
import type { Profile, RunInfo } from "./profile.ts";
import { firstFew } from "./words.ts";

const namesOffered = 12;

export interface RegionValue {
  readonly name: string;
  /** Whether `value` is the largest amount given, and not their sum. */
  readonly maximised: boolean;
  readonly value: number;
}

/** The names from the outermost region down to `region`, which may be -1 for none. */
export function regionNames({ regionTree }: Pick<Profile, "regionTree">, region: number): string[] {
  const names: string[] = [];
  for (let node = region; node >= 0; node = regionTree[node].parent) names.push(regionTree[node].name);
  return names.reverse();
}

/** `in region halo`, `under solve` or both, for a profile that is narrowed to a part of its run; otherwise `null`. */
export function partOfRun({ region, focus }: Pick<RunInfo, "region" | "focus">): string | null {
  return (
    [region !== null && `in region ${region}`, focus !== null && `under ${focus}`].filter(Boolean).join(" ") || null
  );
}

/** `wanted` is a region's name, which may follow those of its parents: `halo` or `step/halo`. */
export function isRegionNamed(tree: Profile["regionTree"], node: number, wanted: string): boolean {
  const { name, parent } = tree[node];
  if (name === wanted) return true;
  const outer = wanted.endsWith(name) ? /^(.+?) ?\/ ?$/s.exec(wanted.slice(0, -name.length)) : null;
  return outer !== null && parent >= 0 && isRegionNamed(tree, parent, outer[1]);
}

export function noSuchRegion(tree: Profile["regionTree"], wanted: string): RankscopeError {
  const names = [...new Set(tree.map(({ name }) => `"${name}"`))];
  return new RankscopeError(
    `This run recorded no region named "${wanted}".`,
    names.length === 0
      ? "The program marks none. See docs/regions.md for rankscope_begin and rankscope_end."
      : `Its regions are ${firstFew(names, namesOffered)}.`,
  );
}
