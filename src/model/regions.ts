/** Regions by their names. */
import type { Profile, RunInfo } from "./profile.ts";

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
