/** What MPI-IO did with each file, over all ranks. */
import { sumOf } from "../model/lists.ts";
import type { Profile } from "../model/profile.ts";
import { known } from "../model/table.ts";
import { siteOf } from "./names.ts";
import type { Site } from "./results.ts";
import { sumsByKey } from "./spread.ts";

/** Counts and bytes are summed over the ranks that opened the file. */
export interface FileCost {
  readonly name: string;
  readonly ranks: number;
  readonly openCount: number;
  readonly readCount: number;
  readonly readBytes: number;
  readonly writeCount: number;
  readonly writeBytes: number;
  /** How many of the reads and writes were collective. The others were independent. */
  readonly collectiveCount: number;
  /** The smallest, mean and largest read or write; `null` if there was none. */
  readonly minBytes: number | null;
  readonly meanBytes: number | null;
  readonly maxBytes: number | null;
  /** The time in all calls on the file, summed over ranks, and the parts of it in reads and in writes. */
  readonly totalSeconds: number;
  readonly totalReadSeconds: number;
  readonly totalWriteSeconds: number;
  /** The rank that spent the most time on the file, and that time. */
  readonly slowestRank: number;
  readonly maxSeconds: number;
  /** All bytes, divided by the slowest rank's time. Opening and closing count, since data may be written only then. */
  readonly bytesPerSecond: number | null;
  /** The call that took the most time on the slowest rank. */
  readonly site: Site | null;
}

export interface FileReport {
  /** The costliest files, costliest first. */
  readonly rows: readonly FileCost[];
  /** The number of files in all. */
  readonly total: number;
}

/** A job with a file for each rank would otherwise make its report as long as its profile. */
const mostFiles = 1000;

/** Gives `null` where the source does not hold the files. */
export function fileReport(profile: Profile): FileReport | null {
  const { files, fileNames, paths } = profile;
  if (!files) return null;
  const seconds = sumsByKey(files.name, files.seconds, fileNames.length);
  const used = [...new Set(files.name)].sort((a, b) => seconds[b] - seconds[a]);
  const rowsByName = new Map<number, number[]>(used.slice(0, mostFiles).map((name) => [name, []]));
  for (let row = 0; row < files.length; row++) rowsByName.get(files.name[row])?.push(row);

  const costOf = ([name, rows]: [number, number[]]): FileCost => {
    const sum = (column: Float64Array): number => sumOf(rows, (row) => column[row]);
    const extreme = (column: Float64Array, choose: (a: number, b: number) => number): number | null => {
      const values = rows.map((row) => column[row]).filter(Number.isFinite);
      return values.length > 0 ? values.reduce((a, b) => choose(a, b)) : null;
    };
    const slowest = rows.reduce((a, b) => (files.seconds[b] > files.seconds[a] ? b : a));
    const bytes = sum(files.readBytes) + sum(files.writeBytes);
    const path = files.path[slowest];
    return {
      name: fileNames[name],
      ranks: rows.length,
      openCount: sum(files.openCount),
      readCount: sum(files.readCount),
      readBytes: sum(files.readBytes),
      writeCount: sum(files.writeCount),
      writeBytes: sum(files.writeBytes),
      collectiveCount: sum(files.collectiveCount),
      minBytes: extreme(files.minBytes, Math.min),
      meanBytes: known(bytes / (sum(files.readCount) + sum(files.writeCount) || Number.NaN)),
      maxBytes: extreme(files.maxBytes, Math.max),
      totalSeconds: seconds[name],
      totalReadSeconds: sum(files.readSeconds),
      totalWriteSeconds: sum(files.writeSeconds),
      slowestRank: files.rank[slowest],
      maxSeconds: files.seconds[slowest],
      bytesPerSecond: bytes > 0 && files.seconds[slowest] > 0 ? bytes / files.seconds[slowest] : null,
      site: paths?.[path] ? siteOf(profile, path) : null,
    };
  };
  return { rows: [...rowsByName].map(costOf), total: used.length };
}
