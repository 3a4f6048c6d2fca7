/** What the timeline draws, and where the parts of a lane lie. */
import type { BurstCode } from "../../../../analysis/views/burst-code.ts";
import type { CallSums, LaneTimeline } from "../../../../analysis/views/lanes.ts";
import type { Profile } from "../../../../model/profile.ts";
import { rowHeight, type Sheet, yOf } from "../../canvas/paint.ts";

export interface Scene {
  readonly timeline: LaneTimeline;
  readonly profile: Profile;
  /** Over the calls whose paths are chosen. */
  readonly sums: CallSums;
  /** 1 for each call path in the selection, and for each lane of a selected rank. */
  readonly chosenPaths: Uint8Array;
  readonly chosenLanes: Uint8Array;
  /** The compute burst that ends at a row of `calls`. */
  burstBefore(lane: number, next: number): BurstCode;
}

/** In pixels, from the top of a lane: rows of regions, then the calls, then room for the critical path. */
export interface LaneLayout {
  readonly regionHeight: number;
  readonly callsTop: number;
  readonly callsHeight: number;
}

export const mostRegionHeight = 14;

export function laneLayout(sheet: Sheet, { regionDepths }: LaneTimeline): LaneLayout {
  const height = rowHeight(sheet);
  const gap = height >= 24 ? 9 : height >= 10 ? 3 : height >= 4 ? 1 : 0;
  const regionHeight =
    height >= 24 && regionDepths > 0
      ? Math.min(mostRegionHeight, Math.floor((height - gap) / (regionDepths + 1.5)))
      : 0;
  const callsTop = regionHeight * regionDepths;
  return { regionHeight, callsTop, callsHeight: Math.floor(height - gap - callsTop) };
}

export function laneTop(sheet: Sheet, lane: number): number {
  return Math.round(yOf(sheet, lane));
}

export function lanesInView(sheet: Sheet, { lanes }: LaneTimeline): number[] {
  const first = Math.floor(sheet.y.from);
  return Array.from({ length: Math.min(lanes.length, Math.ceil(sheet.y.to)) - first }, (_, at) => first + at);
}

export function nameLane({ lanes }: LaneTimeline, lane: number): string {
  const { rank, thread } = lanes[lane];
  return thread === 0 ? `${rank}` : `${rank}.${thread}`;
}

export function functionOfPath({ paths, functions }: Profile, path: number): string {
  return functions[paths?.[path]?.function ?? -1]?.name ?? "MPI call";
}
