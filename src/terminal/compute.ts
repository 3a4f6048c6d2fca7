/** The time outside MPI: a few lines for the summary, and the tables of --compute and --threads. */
import type { Breakdown } from "../analysis/breakdown.ts";
import type { Report } from "../analysis/results.ts";
import * as display from "../display/compute.ts";
import { sumOf } from "../model/lists.ts";
import { counted } from "../model/units.ts";
import { labelled } from "./overview.ts";
import { paragraph, type Screen, spaced } from "./screen.ts";
import { tableSection } from "./table.ts";

/** A hotspot with less of the time outside MPI than this is not worth a line of the summary. */
const leastShare = 0.01;

/** The lines that follow the efficiencies in the summary. */
export function computeLines(screen: Screen, { sampling, threadUse }: Report): string[] {
  if (!sampling || !display.hasEnoughSamples(sampling)) return [];
  return [
    ...(threadUse ? labelled(screen, "Threads", display.threadEfficiencyText(threadUse)) : []),
    ...labelled(screen, "Call tree", display.branchesText(sampling)),
    ...labelled(screen, "Libraries", display.librariesText(sampling)),
  ];
}

export function hotspotSection(screen: Screen, report: Report, most: number): string[] {
  const { sampling, notes } = report;
  if (!sampling) {
    const explained = notes.some(({ kind }) => kind === "sampling");
    return explained ? [] : paragraph(screen, display.whyComputingIsUnknown(report), { tone: "faint" });
  }
  const sure = sampling.hotspots.filter(display.hasEnoughSamples);
  if (sure.length === 0) {
    const text = `The run has ${counted(sampling.samples ?? 0, "sample")} outside MPI, too few to tell which functions take the time.`;
    return paragraph(screen, text, { tone: "faint" });
  }
  const least = leastShare * sumOf(sampling.hotspots, ({ seconds }) => seconds);
  const shown = sure.filter(({ seconds }, index) => index === 0 || seconds >= least).slice(0, most);
  return tableSection(screen, display.hotspotTable(report, sampling.hotspots), shown);
}

export function computeSection(screen: Screen, report: Report, more: Partial<Breakdown>, top: number): string[] | null {
  const { sampling } = report;
  if (!sampling) return null;
  return spaced([
    tableSection(screen, display.hotspotTable(report, sampling.hotspots), top),
    tableSection(screen, display.computeTable(report), top),
    more.lines?.total ? tableSection(screen, display.lineTable(report, more.lines)) : [],
    tableSection(screen, display.libraryTable(report), top),
    more.callTree ? tableSection(screen, display.computingTreeTable(report, more.callTree)) : [],
  ]);
}

export function threadSection(screen: Screen, report: Report, { threads }: Partial<Breakdown>): string[] | null {
  const { threadUse } = report;
  if (!threads) return null;
  return spaced([
    tableSection(screen, display.threadTable(report, threads)),
    threadUse ? labelled(screen, "Threads", display.threadEfficiencyText(threadUse)) : [],
    ...(threadUse ? display.idleCauseTables(threadUse).map((table) => tableSection(screen, table)) : []),
  ]);
}
