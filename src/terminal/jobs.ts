/** What `run` prints in place of a summary when the command started several jobs. */
import type { Report } from "../analysis/results.ts";
import { printable, shellWord } from "../model/text.ts";
import { counted, formatCount, formatSeconds, formatShare, unknown } from "../model/units.ts";
import { heading, joinSections, noteLines, paint, type Screen } from "./screen.ts";
import { type Column, renderTable } from "./table.ts";

export interface JobReport {
  readonly path: string;
  readonly report: Report;
}

const mostListed = 20;

const columns: Column<JobReport>[] = [
  { title: "Ranks", text: ({ report }) => formatCount(report.run.ranks) },
  { title: "Wall time", text: ({ report }) => formatSeconds(report.time.wallSeconds) },
  { title: "In MPI", text: ({ report }) => formatShare(report.time.mpiShare?.mean), optional: 1 },
  {
    title: "Status",
    text: ({ report }) => report.run.status,
    align: "left",
    tone: ({ report }) => (report.run.status === "complete" ? undefined : "warning"),
  },
  { title: "Command", text: ({ report }) => (report.run.command ?? unknown).slice(0, 60), align: "left", cut: "start" },
  { title: "Run", text: ({ path }) => path, align: "left", tone: () => "accent" },
];

/** In the order in which the jobs started. */
export function jobListText(screen: Screen, jobs: readonly JobReport[]): string {
  const ordered = jobs.toSorted((a, b) => (a.report.run.startedAt ?? 0) - (b.report.run.startedAt ?? 0));
  const left = ordered.length - mostListed;
  const launchNote = ordered.flatMap(({ report }) => report.notes).find(({ kind }) => kind === "wrong-launcher");
  return joinSections([
    [
      ...heading(screen, `The command started ${counted(jobs.length, "MPI job")}`, "each is a run of its own"),
      ...renderTable(screen, columns, ordered.slice(0, mostListed)),
      ...(left > 0 ? [`and ${formatCount(left)} more`] : []),
    ],
    launchNote ? noteLines(screen, launchNote.message) : [],
    [`Next: ${paint(screen, "accent", printable(`rankscope report ${shellWord(ordered[0].path)}`))}`],
  ]);
}
