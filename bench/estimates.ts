/**
 * Estimated against traced waiting in real applications. One traced run gives both, since its counters are those of any run.
 * `npm run bench -- estimates [NAME...]` keeps to the applications that are named. It needs an idle machine.
 */
import { join } from "node:path";
import { sumsByKey } from "../src/analysis/spread.ts";
import { open, type Profile } from "../src/index.ts";
import { sumOf } from "../src/model/lists.ts";
import { formatSeconds, formatShare, formatSigned } from "../src/model/units.ts";
import { chooseApplications, prepareApplication, runApplication } from "./gallery/applications.ts";

const leastShare = 0.05;

/** By function name, leaving out Init and Finalize. */
function totals({ calls, functions }: Profile, column: "seconds" | "waitSeconds"): Map<string, number> {
  const sums = sumsByKey(calls.function, calls[column], functions.length);
  return new Map(functions.flatMap(({ name, kind }, id) => (kind === "lifecycle" ? [] : [[name, sums[id]]])));
}

function line(name: string, called: string, columns: readonly string[]): void {
  console.log(name.padEnd(17) + called.padEnd(25) + columns.map((column) => column.padStart(11)).join(""));
}

export async function run(names: string[]): Promise<void> {
  console.log(
    `Functions with over ${formatShare(leastShare)} of the time in MPI, summed over ranks. Target: within 15%.`,
  );
  line("", "", ["time", "traced", "estimated", "error"]);
  for (const application of chooseApplications(names)) {
    const cwd = await prepareApplication(application);
    const folder = join(cwd, "traced.rankscope");
    await runApplication(application, cwd, ["-q", "--trace", "-o", folder]);
    const { profile } = await open(folder);
    if (profile.run.waitMethod !== "traced")
      throw new Error(`The trace of ${application.name} does not cover its run.`);
    const [times, traced] = [totals(profile, "seconds"), totals(profile, "waitSeconds")];
    const estimated = totals((await open(folder, { omit: ["trace"] })).profile, "waitSeconds");
    for (const [called, seconds] of [...times].sort(([, a], [, b]) => b - a)) {
      if (seconds <= leastShare * sumOf(times.values(), (one) => one)) break;
      const [truth = Number.NaN, estimate = Number.NaN] = [traced.get(called), estimated.get(called)];
      const error = truth > 0 ? formatSigned(estimate / truth - 1, formatShare) : "";
      line(application.name, called, [...[seconds, truth, estimate].map((one) => formatSeconds(one)), error]);
    }
  }
}
