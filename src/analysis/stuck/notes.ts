/** Says what limits a verdict: guesses, old data, and ranks or calls that were not recorded. */
import { nameRanks } from "../../model/ranges.ts";
import { formatSeconds } from "../../model/units.ts";
import { capitalised } from "../../model/words.ts";
import { ranksWhere } from "./job-state.ts";
import { type Explanation, ranksAre } from "./summary.ts";

export function findNotes({ job, diagnosis, stoppedSeconds }: Explanation): string[] {
  const { ranks, dataAgeSeconds, copySeconds } = job.snapshot;
  const unrecorded = ranksWhere(job, ({ state }) => state === "unrecorded");
  const unknown =
    unrecorded.length > 0 &&
    `Nothing is known of ${nameRanks(unrecorded)} (not started, not profiled, or recorded in a damaged file)`;
  if (diagnosis.verdict === "finished")
    return unknown ? [`${unknown}, so this report covers only the other ranks.`] : [];
  const inexact = ranksWhere(job, (_, rank) => ranks[rank]?.exact === false);
  const silent = ranksWhere(job, (_, rank) => ranks[rank]?.silent);
  const stopped = ranksWhere(job, ({ state }) => state === "stopped");
  const { first, running } = job.failures;
  const notes = [
    diagnosis.verdict === "deadlock" &&
      !diagnosis.proven &&
      "This deadlock is likely but not proven: the records cannot rule out that data is still on its way to one of " +
        "these calls. --stop-if-stuck does not end a job for it.",
    stopped.length > 0 &&
      diagnosis.cause !== "stopped" &&
      `${capitalised(ranksAre(job, stopped))} also stopped, by a signal, a scheduler or a debugger.`,
    silent.length > 0 &&
      `There has been no sign of life from ${nameRanks(silent)} for ${formatSeconds(stoppedSeconds)}. ` +
        "The records do not show whether such a rank is suspended or was killed.",
    dataAgeSeconds !== null &&
      `The records are copied from their hosts at least every ${formatSeconds(copySeconds)}, so this is the state ` +
        `up to ${formatSeconds(dataAgeSeconds)} ${running ? "ago" : "before the end"}.`,
    unknown && `${unknown}, so a deadlock that involves them cannot be seen.`,
    inexact.length > 0 &&
      `Not every call and message of ${nameRanks(inexact)} was recorded in full, for example because recording was ` +
        "paused or --exclude was given. A deadlock that involves those cannot be seen.",
    first.length > 0 && diagnosis.cause !== "failure" && `${capitalised(nameRanks(first))} ended before the others.`,
  ];
  return notes.filter((note) => note !== false);
}
