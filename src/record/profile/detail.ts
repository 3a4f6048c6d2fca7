/** Reads a job again, for the figures that are too many to keep. */
import type { RankDetail, Tally } from "../../model/detail.ts";
import { roleNames } from "../cell-type.ts";
import type { Cell, RankCells } from "../cells.ts";
import { usualCount } from "../fold/cell-reader.ts";
import type { HostProcess } from "../host/host-file.ts";
import type { Survey } from "../host/survey.ts";
import { counterFlag, counterRole, sizeStatistics } from "../layout/calls.ts";

export interface DetailSources {
  readonly survey: Survey;
  /** For each rank, the index of its host file, or -1. */
  readonly files: Int32Array;
  readonly cellsPerRank: number;
  /** With their waiting. */
  cellsOf(process: HostProcess, file: number): RankCells;
  /** The profile's path for one of the catalog, or -1: a live run has gained paths since. */
  finalPath(path: number): number;
  functionOf(path: number): number;
  partnersOf(group: number): number;
}

/** Where ranks are dealt round the hosts, this many tallies wait for their turn, and the files are read more than once. */
const mostHeld = 2 ** 20;

export async function* readDetail(sources: DetailSources): AsyncGenerator<RankDetail> {
  const { survey, files } = sources;
  const read = survey.reader();
  const horizon = Math.max(1, mostHeld / sources.cellsPerRank);
  /** Later ranks: those of the file that was read last, and those that were taken from earlier files. */
  const open = new Map<number, () => Tally[]>();
  const held = new Map<number, Tally[]>();
  for (const [rank, index] of files.entries()) {
    if (index < 0) continue;
    if (!held.has(rank) && !open.has(rank)) {
      for (const [later, tallies] of open) if (later < rank + horizon) held.set(later, tallies());
      open.clear();
      for (const process of read(index).processes) {
        const own = process.info.rank;
        const due = own >= rank && files[own] === index && !held.has(own) && !open.has(own);
        if (due && survey.belongs(process)) open.set(own, () => talliesOf(process, index, sources));
      }
    }
    yield { rank, tallies: held.get(rank) ?? open.get(rank)?.() ?? [] };
    held.delete(rank);
    open.delete(rank);
  }
}

function talliesOf(process: HostProcess, file: number, sources: DetailSources): Tally[] {
  return sources
    .cellsOf(process, file)
    .cells.filter((cell) => sources.finalPath(cell.type.path) >= 0)
    .map((cell) => tallyOf(process, cell, sources));
}

function tallyOf({ file }: HostProcess, cell: Cell, sources: DetailSources): Tally {
  const { via } = cell;
  const { role } = cell.type;
  // The `size` of a Wait or Test call is what was pending, not what it moved.
  const moves = role !== counterRole.call && role !== counterRole.emptyPoll;
  const size = moves ? cell.size : 0;
  const usual = usualCount(file, cell);
  const ref = moves && usual < cell.count ? cell.spread : 0;
  const least = ref ? file.u64(ref, sizeStatistics.at.minBytes) : size;
  const most = ref ? file.u64(ref, sizeStatistics.at.maxBytes) : size;
  return {
    function: cell.type.called.id,
    path: sources.finalPath(cell.type.path),
    role: roleNames[role],
    completedBy: sources.finalPath(via) < 0 ? -1 : sources.functionOf(via),
    peer: Math.max(-1, cell.peer),
    wildcard: (cell.type.flags & counterFlag.wildcard) !== 0,
    failed: (cell.type.flags & counterFlag.failed) !== 0,
    communicatorSize: sources.partnersOf(cell.group),
    count: cell.count,
    seconds: cell.seconds,
    waitCount: cell.waitCount,
    waitSeconds: cell.waitSeconds,
    bytes: moves ? cell.bytes : 0,
    minBytes: usual > 0 ? Math.min(size, least) : least,
    maxBytes: usual > 0 ? Math.max(size, most) : most,
    sumOfSquaredBytes: usual * size * size + (ref ? file.f64(ref, sizeStatistics.at.sumOfSquares) : 0),
  };
}
