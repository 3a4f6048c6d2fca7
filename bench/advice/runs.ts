/** Recording runs for the benchmark of advice, and printing its tables. */
import { join } from "node:path";
import { open, type Run } from "../../src/index.ts";
import { formatShare, formatSigned } from "../../src/model/units.ts";
import { type Outcome, rankscope, scratch } from "../../test/support/mpi.ts";

/** Whether to measure the case with this name. */
export type Choice = (name: string) => boolean;

/** As in production, ranks that wait keep their CPU, unless there are more ranks than CPUs. */
export const spinning = { OMPI_MCA_mpi_yield_when_idle: "0" };

/** Traces a launcher's command. `start` runs `rankscope` with some words. */
export async function record(
  job: readonly string[],
  start: (words: string[]) => Promise<Outcome> = (words) => rankscope(words, { env: spinning }),
): Promise<Run> {
  const folder = join(scratch(), "job.rankscope");
  const { status, stderr } = await start(["run", "-o", folder, "--trace", "--", ...job]);
  if (status !== 0) throw new Error(`${job.join(" ")} failed:\n${stderr}`);
  return open(folder);
}

export function wallSecondsOf({ profile }: Run): number {
  return Math.max(...profile.ranks.wallSeconds);
}

/** Such as `+3.1%`, or `+31% (missed)` beyond the tolerance. */
export function errorOf(promised: number, measured: number, tolerance: number): string {
  const error = promised / measured - 1;
  return formatSigned(error, formatShare) + (Math.abs(error) <= tolerance ? "" : " (missed)");
}

export function printRow(...cells: readonly (string | number)[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

export function printHead(...titles: readonly string[]): void {
  console.log();
  printRow(...titles);
  printRow(...titles.map(() => "---"));
}
