/** The values of regions, by the row that they belong to. */
import type { Profile } from "../model/profile.ts";
import type { RegionValue } from "../model/regions.ts";

/** Gives the values of any row of `regions`, after one pass over them all. */
export function valuesByRow({ regions, regionValues: values, names }: Profile): (row: number) => RegionValue[] {
  if (!regions || !values) return () => [];
  const first = new Int32Array(regions.length).fill(-1);
  const next = new Int32Array(values.length);
  for (let at = values.length - 1; at >= 0; at--) {
    next[at] = first[values.row[at]];
    first[values.row[at]] = at;
  }
  return (row) => {
    const found: RegionValue[] = [];
    for (let at = first[row]; at >= 0; at = next[at]) {
      found.push({ name: names[values.name[at]], maximised: values.maximised[at] === 1, value: values.value[at] });
    }
    return found;
  };
}
