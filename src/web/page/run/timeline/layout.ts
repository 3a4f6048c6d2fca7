/** What the timeline draws, and where the parts of a location lie. */
import type { BurstCode } from "../../../../analysis/views/burst-code.ts";
import type { CallSums, IndexedTimeline } from "../../../../analysis/views/locations.ts";
import type { Profile } from "../../../../model/profile.ts";
import { rowHeight, type Sheet, yOf } from "../../canvas/paint.ts";

export interface TimelineData {
  readonly timeline: IndexedTimeline;
  readonly profile: Profile;
  /** Over the calls whose paths are chosen. */
  readonly sums: CallSums;
  /** 1 for each call path in the selection, and for each location of a selected rank. */
  readonly chosenPaths: Uint8Array;
  readonly chosenLocations: Uint8Array;
  /** The compute burst that ends at a row of `calls`. */
  burstBefore(location: number, next: number): BurstCode;
}

/** In pixels, from the top of a location: rows of regions, then the calls, then space for the critical path. */
export interface LocationLayout {
  readonly regionHeight: number;
  readonly callsTop: number;
  readonly callsHeight: number;
}

export const mostRegionHeight = 14;

export function locationLayout(sheet: Sheet, { regionDepths }: IndexedTimeline): LocationLayout {
  const height = rowHeight(sheet);
  const gap = height >= 24 ? 9 : height >= 10 ? 3 : height >= 4 ? 1 : 0;
  const regionHeight =
    height >= 24 && regionDepths > 0
      ? Math.min(mostRegionHeight, Math.floor((height - gap) / (regionDepths + 1.5)))
      : 0;
  const callsTop = regionHeight * regionDepths;
  return { regionHeight, callsTop, callsHeight: Math.floor(height - gap - callsTop) };
}

export function locationTop(sheet: Sheet, location: number): number {
  return Math.round(yOf(sheet, location));
}

export function locationsInView(sheet: Sheet, { locations }: IndexedTimeline): number[] {
  const first = Math.floor(sheet.y.from);
  return Array.from({ length: Math.min(locations.length, Math.ceil(sheet.y.to)) - first }, (_, at) => first + at);
}

export function nameLocation({ locations }: IndexedTimeline, location: number): string {
  const { rank, thread } = locations[location];
  return thread === 0 ? `${rank}` : `${rank}.${thread}`;
}

export function functionOfPath({ paths, functions }: Profile, path: number): string {
  return functions[paths?.[path]?.function ?? -1]?.name ?? "MPI call";
}
