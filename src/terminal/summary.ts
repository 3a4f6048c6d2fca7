/** The report of one run: a screenful by default, or the tables that were asked for. */
import type { Breakdown } from "../analysis/breakdown.ts";
import type { Report } from "../analysis/results.ts";
import { printable, shellWord } from "../model/text.ts";
import { communicatorSection, peerSection, rankSection, sizeSection } from "./breakdown.ts";
import { functionSection, pathSection, siteSection } from "./costs.ts";
import { findingsSection } from "./findings.ts";
import { notesSection, timeSection, titleSection } from "./overview.ts";
import { regionSection } from "./regions.ts";
import { joinSections, paint, paragraph, type Screen, textWidth } from "./screen.ts";

const findingsInFull = 2;

/** `path` is the run as the user would type it. */
export function summaryText(screen: Screen, report: Report, path: string): string {
  // Findings take their room from the tables.
  const rows = report.findings.length > 1 ? 3 : 5;
  return joinSections([
    titleSection(screen, report, path),
    paragraph(screen, report.verdict, { tone: "strong" }),
    findingsSection(screen, report, findingsInFull),
    timeSection(screen, report),
    functionSection(screen, report.functions, report.run.ranks, rows),
    siteSection(screen, report.sites ?? [], report.run.ranks, rows),
    regionSection(screen, report.regions, rows),
    notesSection(screen, report.notes),
    nextSection(screen, report, path),
  ]);
}

function nextSection(screen: Screen, { run, sites }: Report, path: string): string[] {
  const word = printable(shellWord(path.startsWith("-") ? `./${path}` : path));
  const unfinished = {
    complete: [],
    running: [["top", "", "watch it live"]],
    incomplete: [["stuck", "", "where it stopped"]],
  };
  const steps = [
    ...(run.tool === "rankscope" ? unfinished[run.status] : []),
    ["view", "", "all of this as a web page"],
    ["report", sites ? " --paths" : " --ranks", "more tables: see --help"],
  ].map(([command, option, purpose]) => ({ line: `rankscope ${command} ${word}${option}`, purpose }));
  const width = Math.max(...steps.map(({ line }) => textWidth(line)));
  const explained = steps.every(({ purpose }) => "Next:   # ".length + width + purpose.length <= screen.width);
  return steps.map(({ line, purpose }, index) => {
    const remark = explained ? `${" ".repeat(width - textWidth(line))}  # ${purpose}` : "";
    const lead = index === 0 ? paint(screen, "strong", "Next: ") : "      ";
    return lead + paint(screen, "accent", line) + paint(screen, "faint", remark);
  });
}

export type TableName = "findings" | "functions" | "sites" | "regions" | keyof Breakdown;

export interface TablesRequest {
  readonly names: readonly TableName[];
  readonly breakdown: Partial<Breakdown>;
  readonly top: number;
}

export function tablesText(screen: Screen, report: Report, path: string, request: TablesRequest): string {
  const { ranks, paths, peers, sizes, communicators } = request.breakdown;
  const { run } = report;
  const sections: Record<TableName, () => string[] | null | undefined> = {
    findings: () => findingsSection(screen, report, Number.POSITIVE_INFINITY),
    functions: () => functionSection(screen, report.functions, run.ranks, request.top),
    sites: () => report.sites && siteSection(screen, report.sites, run.ranks, request.top),
    regions: () => regionSection(screen, report.regions, request.top),
    ranks: () => ranks && rankSection(screen, ranks),
    paths: () => paths && pathSection(screen, paths, run.ranks),
    peers: () => peers && peerSection(screen, peers),
    sizes: () => sizes && sizeSection(screen, sizes),
    communicators: () => communicators && communicatorSection(screen, communicators),
  };
  const shown = request.names.map((name) => {
    const lines = sections[name]();
    if (!lines) return paragraph(screen, `This ${run.tool} profile does not record ${name}.`);
    return lines.length > 0 ? lines : paragraph(screen, `There are no ${name}.`);
  });
  return joinSections([titleSection(screen, report, path), ...shown, notesSection(screen, report.notes)]);
}
