/** The tables and sentences about the time outside MPI. All of it is estimated from samples. */
import type { Listing } from "../analysis/breakdown.ts";
import type * as Compute from "../analysis/compute/results.ts";
import { leastSamples } from "../analysis/compute/stacks.ts";
import { isUnnamed, lineOf, linesOf } from "../analysis/names.ts";
import type { Code, Report } from "../analysis/results.ts";
import { sumOf } from "../model/lists.ts";
import { counted, formatCount, formatSeconds, formatShare } from "../model/units.ts";
import { spreadColumns } from "./costs.ts";
import { lacking } from "./run.ts";
import type { Column, TableSpec } from "./table.ts";
import { barColumn, nameColumn, numberColumn } from "./table.ts";

type Sampled = Pick<Report, "run" | "sampling">;

/** Why a run has no samples. */
export function whyComputingIsUnknown({ run, notes }: Pick<Report, "run" | "notes">): string {
  return (
    notes.find(({ kind }) => kind === "sampling")?.message ??
    lacking(run, "samples, so it cannot show where the program computes")
  );
}

export function hasEnoughSamples({ samples }: Pick<Compute.Estimate, "samples">): boolean {
  return samples === null || samples >= leastSamples;
}

function estimateRemark({ sampling }: Sampled): string {
  const samples = sampling?.samples ?? null;
  return samples === null ? "times are per rank" : `times are per rank, estimated from ${counted(samples, "sample")}`;
}

/** The standard error of a share p that rests on n samples is p × √((1 − p) / n). */
function errorOf({ samples, share }: Compute.Estimate): number | null {
  return samples && share !== null ? share * Math.sqrt(Math.max(0, 1 - share) / samples) : null;
}

function estimateColumns<Row extends Compute.Estimate>(
  { run }: Sampled,
  title: string,
  seconds: (row: Row) => number,
): Column<Row>[] {
  const tone = (row: Row): "faint" | undefined => (hasEnoughSamples(row) ? undefined : "faint");
  return [
    numberColumn(title, seconds, formatSeconds, { term: title === "Self" ? "Self" : "Sampled time", tone }),
    numberColumn("Share", (row) => row.share, formatShare, { term: "Share of threads", tone }),
    numberColumn("±", errorOf, (error) => (error === null ? "" : formatShare(error)), {
      term: "Sampling error",
      optional: 5,
    }),
    ...(run.ranks > 1 ? spreadColumns<Row>((row) => row.spread) : []),
  ];
}

const activityMarks: Readonly<Record<Compute.SampleActivity, string>> = {
  computing: "",
  blocked: " (blocked)",
  gpu: " (waiting for the GPU)",
};

const whereColumn = <Row>(where: (row: Row) => string | null): Column<Row> =>
  nameColumn("Where", (row) => where(row) ?? "", { tone: () => "accent" });

/** The function in which the time is spent, marked if that is not computing. */
export function nameOfCode(code: Compute.ActiveCode): string {
  return (code.via ?? code.symbol) + activityMarks[code.activity];
}

export function codeNameColumn<Row>(codeOf: (row: Row) => Compute.ActiveCode): Column<Row> {
  return nameColumn("Function", (row) => nameOfCode(codeOf(row)), { term: "Hotspot", cut: "middle" });
}

/** A library function is placed by its caller, and a function of the program by its costliest line or else its module. */
export function placeOfCode(code: Code): string | null {
  const lines = linesOf(code);
  if (code.via === null) return lines ?? code.module;
  return `← ${lines === null ? "" : `${lines} in `}${isUnnamed(code) ? code.module : code.symbol}`;
}

export function codePlaceColumn<Row>(codeOf: (row: Row) => Code): Column<Row> {
  return whereColumn((row) => placeOfCode(codeOf(row)));
}

/** `rows` are some or all of the run's hotspots. */
export function hotspotTable(report: Sampled, rows: readonly Compute.Hotspot[]): TableSpec<Compute.Hotspot> {
  const columns: Column<Compute.Hotspot>[] = [
    codeNameColumn((row) => row),
    ...estimateColumns<Compute.Hotspot>(report, "Time", (row) => row.seconds),
    codePlaceColumn((row) => row),
  ];
  return { title: "Outside MPI", remarks: [estimateRemark(report)], columns, rows };
}

export function computeTable(report: Sampled & Pick<Report, "compute">): TableSpec<Compute.ComputeFunction> {
  const [self, ...others] = estimateColumns<Compute.ComputeFunction>(report, "Self", (row) => row.selfSeconds);
  const columns: Column<Compute.ComputeFunction>[] = [
    nameColumn("Function", (row) => row.symbol, { cut: "middle" }),
    numberColumn("Total", (row) => row.totalSeconds, formatSeconds, { term: "Total", optional: 2 }),
    self,
    ...others,
    whereColumn((row) => lineOf(row) ?? (row.under === null ? row.module : `under ${row.under}`)),
  ];
  const rows = report.compute?.filter(({ selfSeconds }) => selfSeconds > 0) ?? [];
  const aboutPart = (shown: readonly Compute.ComputeFunction[]): string => {
    const [part, whole] = [shown, rows].map((some) => sumOf(some, (row) => row.selfSeconds));
    return `, making up ${formatShare(part / whole)} of the computing`;
  };
  return { title: "Computing by function", remarks: ["estimated times per rank"], columns, rows, aboutPart };
}

export function lineTable(report: Sampled, lines: Listing<Compute.Hotspot>): TableSpec<Compute.Hotspot> {
  const columns: Column<Compute.Hotspot>[] = [
    nameColumn("Line", (row) => lineOf(row) + activityMarks[row.activity], { cut: "start", tone: () => "accent" }),
    ...estimateColumns<Compute.Hotspot>(report, "Time", (row) => row.seconds),
    nameColumn("Function", (row) => row.symbol),
  ];
  return {
    title: "Lines",
    remarks: ["estimated times per rank, including the libraries that each line calls"],
    columns,
    ...lines,
  };
}

export function libraryTable(report: Sampled): TableSpec<Compute.LibraryCost> {
  const columns: Column<Compute.LibraryCost>[] = [
    nameColumn("Library", (row) => row.library),
    ...estimateColumns<Compute.LibraryCost>(report, "Time", (row) => row.seconds),
  ];
  const rows = report.sampling?.libraries ?? [];
  return { title: "Computing by library", remarks: ["estimated times per rank"], columns, rows };
}

export function computingTreeTable(
  report: Sampled,
  nodes: Listing<Compute.CallTreeNode>,
): TableSpec<Compute.CallTreeNode> {
  const columns: Column<Compute.CallTreeNode>[] = [
    nameColumn("Function", (row) => " ".repeat(row.depth) + row.symbol),
    numberColumn("Self", (row) => row.selfSeconds, formatSeconds, { term: "Self", optional: 2 }),
    ...estimateColumns<Compute.CallTreeNode>(report, "Total", (row) => row.totalSeconds),
  ];
  return {
    title: "Call tree of the computing",
    remarks: ["estimated times per rank"],
    columns,
    ordered: true,
    ...nodes,
  };
}

export function threadTable({ run }: Sampled, threads: Listing<Compute.ThreadRow>): TableSpec<Compute.ThreadRow> {
  type Row = Compute.ThreadRow;
  const columns: Column<Row>[] = [
    numberColumn("Thread", (row) => row.thread, formatCount),
    numberColumn("Ranks", (row) => row.ranks, formatCount, { optional: 5 }),
    numberColumn("Work", (row) => row.workSeconds, formatSeconds, { term: "Computing" }),
    numberColumn("Idle", (row) => row.idleSeconds, formatSeconds, { term: "Idle" }),
    numberColumn("Blocked", (row) => row.blockedSeconds, formatSeconds, { term: "Blocked" }),
    numberColumn("In MPI", (row) => row.mpiSeconds, formatSeconds, { term: "In MPI" }),
    numberColumn("Queued", (row) => row.queuedSeconds, formatSeconds, { term: "Queued", optional: 1 }),
    numberColumn("CPU", (row) => row.cpuSeconds, formatSeconds, { optional: 2 }),
    ...(run.ranks > 1 ? spreadColumns<Row>((row) => row.spread) : []),
    barColumn<Row>(
      "Outside MPI",
      (row) => [
        ["computing", row.workSeconds],
        ["idle", row.idleSeconds],
        ["blocked", row.blockedSeconds],
      ],
      { pageOnly: true },
    ),
  ];
  const remarks = [
    run.ranks > 1 ? "estimated means over ranks" : "estimates",
    "thread 0 is the main one",
    ...(run.ranks > 1 ? ["Least and Most refer to Work"] : []),
  ];
  return { title: "Threads", remarks, columns, ...threads };
}

/** The serial sections and the uneven parallel ones. */
export function idleCauseTables({ serialSections, unevenSections }: Compute.ThreadUse): TableSpec<Compute.IdleCause>[] {
  const columns: Column<Compute.IdleCause>[] = [
    nameColumn("Function", (row) => row.via ?? row.symbol, { cut: "middle" }),
    numberColumn("Time", (row) => row.seconds, formatSeconds, { term: "Sampled time" }),
    numberColumn("Could save", (row) => row.gainSeconds, formatSeconds),
    codePlaceColumn((row) => row),
  ];
  return [
    { title: "Serial sections", remarks: ["the main thread works alone"], columns, rows: serialSections },
    {
      title: "Uneven parallel sections",
      remarks: ["some threads finish before others"],
      columns,
      rows: unevenSections,
    },
  ].filter(({ rows }) => rows.length > 0);
}

/** `62% with 4 threads = serial sections 80% × balance 78%`. */
export function threadEfficiencyText({ threads, efficiency, serial, cpu, balance }: Compute.ThreadUse): string {
  const factors = [
    `serial sections ${formatShare(serial)}`,
    `balance ${formatShare(balance)}`,
    ...(cpu < 0.99 ? [`CPU available ${formatShare(cpu)}`] : []),
  ];
  return `${formatShare(efficiency)} efficient with ${counted(threads, "thread")} = ${factors.join(" × ")}`;
}

const mostNamed = 4;

/** `libblas.so.3 40%, solver 31%`, or "" where nearly all computing is in one of them. */
export function librariesText({ libraries }: Compute.Sampling): string {
  const all = sumOf(libraries, ({ seconds }) => seconds);
  const large = libraries.filter((cost) => cost.library && cost.seconds >= 0.05 * all && hasEnoughSamples(cost));
  const named = large.slice(0, mostNamed).map(({ library, share }) => `${library} ${formatShare(share)}`);
  return named.length > 1 ? named.join(", ") : "";
}

/** `main → solve (run.py:25) 60%, solve (run.py:26) 28%`, or "" unless the time divides among functions with names. */
export function branchesText({ trunk, branches }: Compute.Sampling): string {
  const shown = branches.slice(0, mostNamed);
  const named = shown.map(({ symbol, calledAt, share }) => {
    const hasNamesake = shown.filter((other) => other.symbol === symbol).length > 1;
    return `${symbol}${hasNamesake ? ` (${calledAt})` : ""} ${formatShare(share)}`;
  });
  if (named.length < 2 || sumOf(shown, ({ share }) => share) < 0.5) return "";
  return (trunk === null ? "" : `${trunk} → `) + named.join(", ");
}
