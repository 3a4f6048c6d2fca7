/** The tables of a store's history. */
import type { FunctionUse, History, ProgramUse, Regression, SizeUse, Use } from "../analysis/history/results.ts";
import type { MaybeNumber } from "../model/units.ts";
import { coreTimeUnit, formatAmount, formatBytes, formatCount, formatShare } from "../model/units.ts";
import { capitalised } from "../model/words.ts";
import type { Column, TableSpec } from "./table.ts";
import { barColumn, nameColumn, numberColumn } from "./table.ts";

const over = (part: MaybeNumber, whole: MaybeNumber): number => (part ?? Number.NaN) / (whole ?? Number.NaN);

/** All tables of a history have one unit, which suits its total. */
export function coreTimeOf({ coreSeconds }: History): {
  title: string;
  seconds: number;
  format(coreSeconds: MaybeNumber): string;
} {
  const { name, seconds } = coreTimeUnit(coreSeconds ?? 0);
  return { title: capitalised(name), seconds, format: (value) => formatAmount(over(value, seconds)) };
}

function costColumns<Row extends Pick<Use, "jobs" | "coreSeconds">>(history: History): Column<Row>[] {
  const { title, format } = coreTimeOf(history);
  return [
    numberColumn("Jobs", (row) => row.jobs, formatCount),
    numberColumn(title, (row) => row.coreSeconds, format),
    numberColumn("Share", (row) => over(row.coreSeconds, history.coreSeconds), formatShare, { optional: 2 }),
  ];
}

function useColumns<Row extends Use>(history: History): Column<Row>[] {
  return [
    ...costColumns<Row>(history),
    numberColumn("In MPI", (row) => row.mpiShare, formatShare, { optional: 1 }),
    numberColumn("At stake", (row) => row.stakeSeconds, coreTimeOf(history).format),
  ];
}

export function programTable(history: History): TableSpec<ProgramUse> {
  const columns: Column<ProgramUse>[] = [
    nameColumn("Program", (row) => row.program),
    ...useColumns<ProgramUse>(history),
    barColumn("", ({ coreSeconds, mpiShare }) => [
      ["computing", (coreSeconds ?? 0) * (1 - (mpiShare ?? 0))],
      ["moving", (coreSeconds ?? 0) * (mpiShare ?? 0)],
    ]),
    numberColumn("Users", (row) => row.users, formatCount, { optional: 3 }),
    numberColumn("Incomplete", (row) => row.incompleteJobs, formatCount, { optional: 3 }),
  ];
  return { title: "Programs", remarks: ["costliest first"], columns, rows: history.programs };
}

export function stakeTable(history: History): TableSpec<ProgramUse> {
  const { title, format } = coreTimeOf(history);
  const findingsOf = ({ findings, jobs }: ProgramUse): string =>
    findings.map((finding) => `${finding.title} ${formatShare(finding.jobs / jobs)}`).join(", ");
  const columns: Column<ProgramUse>[] = [
    nameColumn("Program", (row) => row.program),
    numberColumn(title, (row) => row.stakeSeconds, format),
    numberColumn("Of its time", (row) => over(row.stakeSeconds, row.coreSeconds), formatShare, { optional: 1 }),
    nameColumn("Commonest findings (share of its jobs)", findingsOf),
  ];
  const rows = history.programs
    .filter(({ findings }) => findings.length > 0)
    .sort((a, b) => (b.stakeSeconds ?? 0) - (a.stakeSeconds ?? 0));
  return { title: "At stake", remarks: ["what fixing each job's largest finding would have saved"], columns, rows };
}

export function mpiUseTable(history: History): TableSpec<FunctionUse> {
  const columns: Column<FunctionUse>[] = [
    nameColumn("Function", (row) => row.function),
    ...costColumns<FunctionUse>(history),
    numberColumn("Waiting", (row) => row.waitShare, formatShare),
    numberColumn("Calls", (row) => row.count, formatCount, { optional: 1 }),
    numberColumn("Sent", (row) => row.sentBytes, formatBytes, { optional: 3 }),
  ];
  return {
    title: "MPI functions",
    remarks: ["counting only the costliest functions of each job"],
    columns,
    rows: history.functions,
  };
}

export function jobSizeTable(history: History): TableSpec<SizeUse> {
  const ranksOf = ({ minRanks, maxRanks }: SizeUse): string =>
    [...new Set([minRanks, maxRanks])].map(formatCount).join(" to ");
  const columns: Column<SizeUse>[] = [{ title: "Ranks", text: ranksOf }, ...useColumns<SizeUse>(history)];
  return { title: "Job sizes", remarks: [], columns, rows: history.sizes, ordered: true };
}

export function regressionTable(history: History): TableSpec<Regression> {
  const { title, format } = coreTimeOf(history);
  const columns: Column<Regression>[] = [
    nameColumn("Program", (row) => row.program),
    nameColumn("User", (row) => row.user),
    numberColumn("Ranks", (row) => row.ranks, formatCount),
    nameColumn("Since", (row) => row.date),
    numberColumn("Slower by", (row) => row.factor - 1, formatShare),
    numberColumn(`${title} lost`, (row) => row.lostCoreSeconds, format),
    nameColumn("What grew", (row) => (row.work ?? row.waiting)?.name ?? null),
  ];
  return { title: "All slowdowns", remarks: ["costliest first"], columns, rows: history.regressions };
}

export const noRegressions =
  "No lasting slowdown was found. Finding one takes at least three runs before it and three after, with the same program, input and number of ranks.";
