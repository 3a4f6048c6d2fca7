import { type Breakdown, breakdownOf, type Selection } from "../analysis/breakdown.ts";
import { reportOf } from "../analysis/report.ts";
import type { Report } from "../analysis/results.ts";
import type { Run } from "./open.ts";

export type * from "../analysis/breakdown.ts";
export type * from "../analysis/regions.ts";
export type * from "../analysis/results.ts";

/** Where the time went, the efficiencies, the findings, and the cost of each function, call site and region. */
export async function report(run: Run): Promise<Report> {
  return reportOf(run.profile, null);
}

/** The named tables, each cut to its most telling rows. */
export function breakdown<Name extends keyof Breakdown>(
  run: Run,
  tables: readonly Name[],
  selection?: Selection,
): Pick<Breakdown, Name> {
  return breakdownOf(run.profile, tables, selection);
}
