/** What is said about a trace: the functions in its bursts, and what a reader must know before trusting it. */

import type { Report } from "../analysis/results.ts";
import type { CostlyBurst, TraceSummary } from "../analysis/trace/result.ts";
import { totalWaiting } from "../analysis/trace/result.ts";
import type { Note } from "../model/profile.ts";
import { formatShare } from "../model/units.ts";
import { nameOfCode } from "./compute.ts";
import type { Column } from "./table.ts";

export const functionColumn: Column<CostlyBurst> = {
  title: "Mostly in",
  text: ({ code = [] }) => (code.length > 0 ? `${nameOfCode(code[0])} (${formatShare(code[0].share)})` : ""),
  align: "left",
  cut: "middle",
};

/** The share of all waiting that was spent in calls which never returned. */
export function unfinishedShare(summary: TraceSummary): number {
  return summary.waitSeconds.unfinished / totalWaiting(summary) || 0;
}

/** `whyStuck` says where the ranks of an unfinished run are. */
export function timelineNotes(
  { run, notes, trace }: Pick<Report, "run" | "notes" | "trace">,
  whyStuck = "",
): Pick<Note, "message">[] {
  const share = trace ? unfinishedShare(trace) : 0;
  const ending = [
    run.status === "running"
      ? "The job was still running when this page was made."
      : "The job did not finish, so the timeline ends where the job stopped.",
    whyStuck,
    share > 0 &&
      `${formatShare(share)} of the waiting is in calls that never returned, so no root cause is shown for it.`,
  ];
  return [
    ...(run.status === "complete" ? [] : [{ message: ending.filter(Boolean).join(" ") }]),
    ...notes.filter(({ kind }) => kind.startsWith("trace-")),
  ];
}
