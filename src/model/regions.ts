/** Regions by their names. */
import type { Profile } from "./profile.ts";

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
