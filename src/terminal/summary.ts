/** The report of one run: a screenful by default, or the tables that were asked for. */

import type { Breakdown } from "../analysis/breakdown.ts";
import type { Cost, Report } from "../analysis/results.ts";
import { communicatorTable, peerTable, sizeTable } from "../display/communication.ts";
import { whyComputingIsUnknown } from "../display/compute.ts";
import { pathTable } from "../display/costs.ts";
import { rankTable } from "../display/ranks.ts";
import { lacking, pathWord } from "../display/run.ts";
import { sumOf } from "../model/lists.ts";
import type { Profile } from "../model/profile.ts";
import { partOfRun } from "../model/regions.ts";
import { printable, shellWord } from "../model/text.ts";
import { computeLines, computeSection, hotspotSection, threadSection } from "./compute.ts";
import { findingsSection } from "./findings.ts";
import { timeSection, titleSection } from "./overview.ts";
import { joinSections, noteLines, paint, paragraph, type Screen, spaced, textWidth } from "./screen.ts";
import { fileSection, functionSection, pathSection, regionSection, siteSection } from "./sections.ts";
import { tableSection } from "./table.ts";
import { traceSection } from "./trace.ts";

/** Rows below this share of the time in MPI are not worth a line of the summary. */
const leastShare = 0.005;
/** Nor is a file that takes no rank this share of the wall time. */
const leastFileShare = 0.2;

function worthShowing(costs: readonly Cost[], most: number): number {
  const least = leastShare * sumOf(costs, (cost) => cost.totalSeconds);
  return Math.max(1, costs.slice(0, most).filter((cost) => !((cost.totalSeconds ?? 0) < least)).length);
}

/** How much a summary shows. */
interface Layout {
  readonly findingsInFull: number;
  readonly rows: number;
  readonly regions: number;
  /** Whether MPI's functions get a table, although the call sites name them too. */
  readonly withFunctions: boolean;
}

/** From the fullest to the briefest. The first that fits a screen is used. */
const layouts: readonly Layout[] = [
  { findingsInFull: 2, rows: 5, regions: 8, withFunctions: true },
  { findingsInFull: 2, rows: 3, regions: 8, withFunctions: true },
  { findingsInFull: 2, rows: 3, regions: 8, withFunctions: false },
  { findingsInFull: 1, rows: 2, regions: 5, withFunctions: false },
];
const screenLines = 40;

/** `path` is the run as the user would type it. With the profile, which names its code, a trace's results show too. */
export function summaryText(screen: Screen, report: Report, path: string, profile?: Profile): string {
  const { functions, trace } = report;
  const sites = report.sites ?? [];
  const leastSeconds = leastFileShare * (report.time.wallSeconds ?? 0);
  const costlyFiles = report.files?.rows.filter(({ maxSeconds }) => maxSeconds > leastSeconds).length ?? 0;
  const sectionsOf = ({ findingsInFull, rows, regions, withFunctions }: Layout): string[][] => [
    [...titleSection(screen, report, path), ...paragraph(screen, report.verdict, { tone: "strong" })],
    findingsSection(screen, report, findingsInFull),
    [...timeSection(screen, report), ...computeLines(screen, report)],
    hotspotSection(screen, report, rows),
    withFunctions || sites.length === 0 ? functionSection(screen, report, worthShowing(functions, rows)) : [],
    siteSection(screen, report, worthShowing(sites, rows)),
    report.files && costlyFiles > 0 ? fileSection(screen, report.files, Math.min(costlyFiles, rows)) : [],
    regionSection(screen, report.regions, regions),
    trace && profile ? traceSection(screen, trace, profile, { rows, brief: true }) : [],
    report.notes.flatMap(({ message }) => noteLines(screen, message)),
    nextSection(screen, report, path),
  ];
  const fitting = layouts.find((layout) => spaced(sectionsOf(layout)).length <= screenLines);
  return joinSections(sectionsOf(fitting ?? layouts[layouts.length - 1]));
}

function nextSection(screen: Screen, { run }: Report, path: string): string[] {
  const word = printable(pathWord(path));
  const unfinished = {
    complete: [],
    running: [["top", "watch it live"]],
    incomplete: [["stuck", "where it stopped"]],
  };
  const part = Object.entries({ region: run.region, focus: run.focus })
    .map(([option, name]) => (name === null ? "" : printable(` --${option}=${shellWord(name)}`)))
    .join("");
  const steps = [
    ...(run.tool === "rankscope" ? unfinished[run.status] : []),
    ["view", "as a web page; more tables: rankscope report --help", part],
  ].map(([command, purpose, options = ""]) => ({ line: `rankscope ${command} ${word}${options}`, purpose }));
  const width = Math.max(...steps.map(({ line }) => textWidth(line)));
  const explained = steps.every(({ purpose }) => "Next:   # ".length + width + purpose.length <= screen.width);
  return steps.map(({ line, purpose }, index) => {
    const remark = explained ? `${" ".repeat(width - textWidth(line))}  # ${purpose}` : "";
    const lead = index === 0 ? paint(screen, "strong", "Next: ") : "      ";
    return lead + paint(screen, "accent", line) + paint(screen, "faint", remark);
  });
}

export type TableName =
  | ("findings" | "compute" | "functions" | "sites" | "regions" | "files" | "trace")
  | Exclude<keyof Breakdown, "lines" | "callTree">;

export interface TablesRequest {
  readonly names: readonly TableName[];
  /** All tables were asked for, so those that the run lacks go unmentioned. */
  readonly all: boolean;
  readonly breakdown: Partial<Breakdown>;
  readonly profile: Profile;
  readonly top: number;
}

const needsSamples = (name: TableName): boolean => name === "compute" || name === "threads";

/** Says why a table has no lines. `held` means that the source has such a table, but it is empty. */
function absenceOf(name: TableName, held: boolean, report: Report): string {
  const { run } = report;
  if (needsSamples(name)) return whyComputingIsUnknown(report);
  const part = partOfRun(run) === null ? "" : ` ${partOfRun(run)}`;
  if (held && name === "files") return `The program used no file with MPI-IO${part}.`;
  if (held) return `There are no ${name}${part}.`;
  if (run.focus !== null) return `--${name} cannot be limited to one function. Leave out --focus.`;
  if (run.tool !== "rankscope" || name !== "trace") return lacking(run, name);
  return run.region === null
    ? "This run holds no trace. Record one with rankscope run --trace."
    : "A trace cannot be limited to one region. Leave out --region.";
}

export function tablesText(screen: Screen, report: Report, path: string, request: TablesRequest): string {
  const { ranks, paths, peers, sizes, communicators } = request.breakdown;
  const { run } = report;
  const sections: Record<TableName, () => string[] | null | undefined> = {
    findings: () => findingsSection(screen, report, Number.POSITIVE_INFINITY),
    compute: () => computeSection(screen, report, request.breakdown, request.top),
    threads: () => threadSection(screen, report, request.breakdown),
    functions: () => functionSection(screen, report, request.top),
    sites: () => report.sites && siteSection(screen, report, request.top),
    regions: () => regionSection(screen, report.regions, request.top),
    files: () => report.files && fileSection(screen, report.files, request.top),
    trace: () =>
      report.trace && traceSection(screen, report.trace, request.profile, { rows: request.top, brief: false }),
    ranks: () => ranks && tableSection(screen, rankTable(ranks)),
    paths: () => paths && pathSection(screen, pathTable(paths, run.ranks)),
    peers: () => peers && tableSection(screen, peerTable(peers)),
    sizes: () => sizes && tableSection(screen, sizeTable(sizes)),
    communicators: () => communicators && tableSection(screen, communicatorTable(communicators)),
  };
  const shown = request.names.map((name) => {
    const lines = sections[name]();
    if (lines?.length || request.all) return lines ?? [];
    return paragraph(screen, absenceOf(name, Boolean(lines), report));
  });
  const givesReason = !report.sampling && !request.all && request.names.some(needsSamples);
  const notes = report.notes.filter(({ kind }) => !(givesReason && kind === "sampling"));
  return joinSections([
    titleSection(screen, report, path),
    ...shown,
    notes.flatMap(({ message }) => noteLines(screen, message)),
  ]);
}
