/** The sentences of a history. */
import { counted, formatCoreTime, formatSeconds, formatShare } from "../../model/units.ts";
import type { Cause, History, Regression } from "./results.ts";

function growthOf({ beforeSeconds, afterSeconds }: Cause): string {
  const from = beforeSeconds === null ? "" : `from ${formatSeconds(beforeSeconds)} `;
  return `${from}to ${formatSeconds(afterSeconds)} per rank`;
}

export function regressionMessage(regression: Omit<Regression, "message">): string {
  const { program, ranks, factor, date, slowerRuns, beforeSeconds, afterSeconds, work, waiting, rebuilt } = regression;
  const sentences = [
    `${program} on ${counted(ranks, "rank")} became ${formatShare(factor - 1)} slower on ${date}, from ` +
      `${formatSeconds(beforeSeconds)} to ${formatSeconds(afterSeconds)}, and has stayed so for ${counted(slowerRuns, "run")}.`,
    work && `The time in ${work.name} grew ${growthOf(work)}.`,
    waiting && `Waiting in ${waiting.name} grew ${growthOf(waiting)}.`,
    !work && !waiting && "No single function or call explains it.",
    rebuilt && "The first slower run has a new build of the program.",
  ];
  return sentences.filter(Boolean).join(" ");
}

export function verdictOf(history: Omit<History, "verdict">): string {
  const { jobs, programs, coreSeconds, stakeSeconds, mpiShare, days, filter } = history;
  if (jobs === 0) return Object.keys(filter).length > 0 ? "No job matches the filter." : "The store holds no jobs yet.";
  const [first, last] = [days[0]?.date, days.at(-1)?.date];
  const when = first === undefined ? "" : first === last ? ` on ${first}` : ` from ${first} to ${last}`;
  const what = `${counted(jobs, "job")} of ${programs.length === 1 ? programs[0].program : counted(programs.length, "program")}${when}`;
  if (!coreSeconds) return `${what}, with no wall times.`;
  const inMpi = mpiShare === null ? "" : `, ${formatShare(mpiShare)} in MPI`;
  const atStake = stakeSeconds
    ? ` Fixing their findings could save ${formatShare(stakeSeconds / coreSeconds)} of that.`
    : "";
  return `${what} used ${formatCoreTime(coreSeconds)}${inMpi}.${atStake}`;
}
