/** Says what limits a verdict: old data, and ranks or calls that were not recorded. */
import { nameRanks } from "../../model/ranges.ts";
import { formatSeconds } from "../../model/units.ts";
import { ranksWhere } from "./job-state.ts";
import type { Explanation } from "./summary.ts";

export function findNotes({ job, diagnosis }: Explanation): string[] {
  const { ranks, dataAgeSeconds, copySeconds } = job.snapshot;
  const unrecorded = ranksWhere(job, (_, rank) => !ranks[rank]);
  const unknown =
    unrecorded.length > 0 &&
    `Nothing is known of ${nameRanks(unrecorded)} (no probe, not started, or a damaged record)`;
  if (diagnosis.verdict === "finished") return unknown ? [`${unknown}, so the verdict covers only the others.`] : [];
  const inexact = ranksWhere(job, (_, rank) => ranks[rank]?.exact === false);
  const { first } = job.failures;
  const notes = [
    dataAgeSeconds !== null &&
      `Counters are copied from their hosts every ${formatSeconds(copySeconds)} or sooner; ` +
        `this is the state up to ${formatSeconds(dataAgeSeconds)} ${job.failures.running ? "ago" : "before the end"}.`,
    unknown && `${unknown}, so a deadlock that runs through there cannot be seen.`,
    inexact.length > 0 &&
      `Some calls of ${nameRanks(inexact)} were paused, excluded or folded. Whom such a call waits for is not known.`,
    first.length > 0 && diagnosis.cause !== "failure" && `The first to stop: ${nameRanks(first)}.`,
  ];
  return notes.filter((note) => note !== false);
}
