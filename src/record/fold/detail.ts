/** Reads a job again, for the figures that are too many to keep. */
import type { RankDetail, Tally, TallyRole } from "../../model/detail.ts";
import type { HostProcess } from "../host-file.ts";
import { cellFlag, cellRole, spread } from "../layout/calls.ts";
import type { Cells } from "./cells.ts";
import type { Survey } from "./survey.ts";

export interface DetailSources {
  readonly survey: Survey;
  /** For each rank, the index of its host file, or -1. */
  readonly files: Int32Array;
  readonly cellsPerRank: number;
  /** With their waiting. */
  cellsOf(process: HostProcess, file: number): Cells;
  /** The profile's path for one of the catalog, or -1: a live run has gained paths since. */
  finalPath(path: number): number;
  functionOf(path: number): number;
  partnersOf(group: number): number;
}

const roleNames: TallyRole[] = [];
for (const [name, role] of Object.entries(cellRole)) roleNames[role] = name as TallyRole;

/** Where ranks are dealt round the hosts, this many tallies wait for their turn, and the files are read more than once. */
const mostHeld = 2 ** 20;

export async function* readDetail(sources: DetailSources): AsyncGenerator<RankDetail> {
  const { survey, files } = sources;
  const horizon = Math.max(1, mostHeld / sources.cellsPerRank);
  const held = new Map<number, Tally[]>();
  for (const [rank, index] of files.entries()) {
    if (index < 0) continue;
    for (const process of held.has(rank) ? [] : survey.read(index).processes) {
      const other = process.info.rank;
      const due = other >= rank && other < rank + horizon && files[other] === index && !held.has(other);
      if (due && survey.belongs(process)) held.set(other, talliesOf(process, sources.cellsOf(process, index), sources));
    }
    yield { rank, tallies: held.get(rank) ?? [] };
    held.delete(rank);
  }
}

function talliesOf(process: HostProcess, cells: Cells, sources: DetailSources): Tally[] {
  const tallies: Tally[] = [];
  for (let row = 0; row < cells.length; row++) {
    const counts = cells.count[row] > 0 || cells.seconds[row] > 0;
    if (counts && sources.finalPath(cells.path[row]) >= 0) tallies.push(tallyOf(process, cells, row, sources));
  }
  return tallies;
}

function tallyOf({ file }: HostProcess, cells: Cells, row: number, sources: DetailSources): Tally {
  const role = cells.role[row];
  // The `size` of a Wait or Test call is what was pending, not what it moved.
  const moves = role !== cellRole.call && role !== cellRole.emptyPoll;
  const size = moves ? cells.size[row] : 0;
  const usual = cells.usualCount(file, row);
  const ref = moves && usual < cells.count[row] ? cells.spread[row] : 0;
  const least = ref ? file.u64(ref, spread.at.minBytes) : size;
  const most = ref ? file.u64(ref, spread.at.maxBytes) : size;
  const completedVia = cells.via[row];
  return {
    function: sources.functionOf(cells.path[row]),
    path: sources.finalPath(cells.path[row]),
    role: roleNames[role],
    completedBy: sources.finalPath(completedVia) < 0 ? -1 : sources.functionOf(completedVia),
    peer: Math.max(-1, cells.peer[row]),
    wildcard: (cells.flags[row] & cellFlag.wildcard) !== 0,
    failed: (cells.flags[row] & cellFlag.failed) !== 0,
    communicatorSize: sources.partnersOf(cells.group[row]),
    count: cells.count[row],
    seconds: cells.seconds[row],
    waitCount: cells.waitCount[row],
    waitSeconds: cells.waitSeconds[row],
    bytes: moves ? cells.bytes[row] : 0,
    minBytes: usual > 0 ? Math.min(size, least) : least,
    maxBytes: usual > 0 ? Math.max(size, most) : most,
    sumOfSquaredBytes: usual * size * size + (ref ? file.f64(ref, spread.at.sumOfSquares) : 0),
  };
}
