/** The concise report's times of tasks: the most and the least with their ranks, the mean and the sum. */
import type { Draft } from "../reading/draft.ts";
import type { SectionRow } from "./sections.ts";

interface Statistic {
  readonly seconds: number;
  readonly rank: number;
}

type Statistics = Map<string, Statistic>;

/** Each rank's time, where the extremes and the sum leave no more than one rank open. */
function solve(statistics: Statistics, ranks: number): number[] | null {
  if (ranks > 3) return null;
  const seconds = new Array<number>(ranks).fill(Number.NaN);
  for (const statistic of [statistics.get("Max"), statistics.get("Min")]) {
    if (statistic && statistic.rank < ranks) seconds[statistic.rank] = statistic.seconds;
  }
  const rest = seconds.reduce((left, part) => left - (part || 0), statistics.get("Aggregate")?.seconds ?? Number.NaN);
  return seconds.filter(Number.isNaN).length > 1 ? null : seconds.map((part) => (part >= 0 ? part : Math.max(0, rest)));
}

function describe(statistics: Statistics): string {
  const [mean, min, max] = ["Mean", "Min", "Max"].map((label) => statistics.get(label));
  return `${mean?.seconds} s on average, from ${min?.seconds} s on rank ${min?.rank} to ${max?.seconds} s on rank ${max?.rank}`;
}

export class TaskSummary {
  private readonly wall: Statistics = new Map();
  private readonly mpi: Statistics = new Map();

  add(row: SectionRow): void {
    const [label] = row.cells;
    if (!["Max", "Mean", "Min", "Aggregate"].includes(label)) return;
    // The label has no heading, and the rows with ranks leave MPI% blank.
    const rankAt = (shift: number): number => (label === "Max" || label === "Min" ? row.number("MPITime", shift) : -1);
    this.wall.set(label, { seconds: row.number("AppTime", 1), rank: rankAt(2) });
    this.mpi.set(label, { seconds: row.number("MPITime", 1), rank: rankAt(3) });
  }

  /** False if the report had no such section. */
  addRanks(draft: Draft): boolean {
    const [sum, mean] = [this.wall.get("Aggregate"), this.wall.get("Mean")];
    if (!sum || !mean || this.wall.size < 4) return false;
    const ranks = Math.round(sum.seconds / mean.seconds);
    draft.expectRanks(ranks);
    const [wall, mpi] = [solve(this.wall, ranks), solve(this.mpi, ranks)];
    for (let rank = 0; rank < ranks; rank++) {
      draft.setRank(rank, { wallSeconds: wall?.[rank] ?? Number.NaN, mpiSeconds: mpi?.[rank] ?? Number.NaN });
    }
    if (!wall || !mpi) {
      const times = `Wall time was ${describe(this.wall)}; time in MPI ${describe(this.mpi)}.`;
      draft.noteInexact(`A concise mpiP report does not have each rank's time. ${times}`);
    }
    return true;
  }
}
