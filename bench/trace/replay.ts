/** The time and memory of `report` on a traced run: beside otf2-print, and as the ranks grow in number. */

import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { medianOf } from "../../src/analysis/spread.ts";
import { formatCount } from "../../src/analysis/units.ts";
import { exportRun, open } from "../../src/index.ts";
import { cli, compile, openmpi, profile, scratch } from "../../test/support/mpi.ts";
import { callsPerStep, writeSyntheticTrace } from "../../test/support/synthetic-trace.ts";
import { type Cost, costOf } from "../support/usage.ts";

const timings = 5;
const steps = 10;

function report(run: string): Cost {
  const cost = costOf([cli, "report", run]);
  if (cost.failure) throw new Error(`report failed: ${cost.failure}`);
  return cost;
}

function decodingSeconds(archive: string): number {
  const started = performance.now();
  execFileSync("otf2-print", ["--silent", "-Werror", join(archive, "traces.otf2")]);
  return (performance.now() - started) / 1000;
}

export async function againstDecoding(calls: string): Promise<void> {
  const program = compile(openmpi, join(import.meta.dirname, "solver.c"), ["-O2"]);
  const { run } = await profile(openmpi, 2, [program, calls], { flags: ["-q", "--trace"] });
  const archive = join(scratch(), "otf2");
  const opened = await open(run);
  await exportRun(opened, "otf2", archive);
  const rounds = Array.from({ length: timings }, () => ({ ...report(run), peer: decodingSeconds(archive) }));
  const [seconds, mebibytes, peer] = (["seconds", "mebibytes", "peer"] as const).map((figure) =>
    medianOf(rounds.map((round) => round[figure])),
  );
  console.log(
    `report on ${formatCount(opened.replay?.summary.calls)} calls: ${seconds.toFixed(2)} s in ${mebibytes.toFixed(0)} MiB`,
  );
  console.log(`  ${(seconds / peer).toFixed(2)} × the ${peer.toFixed(2)} s in which otf2-print decodes the same trace`);
}

/** The largest of three made-up runs has this many calls. */
export function overRanks(calls: number): void {
  const most = calls / (steps * callsPerStep);
  let smaller: Cost | undefined;
  for (const ranks of [most / 100, most / 10, most].map(Math.ceil)) {
    const run = writeSyntheticTrace(scratch(), { ranks, steps, slowRank: 2 });
    const cost = report(run);
    rmSync(run, { recursive: true });
    const size = `${formatCount(ranks)} ranks of ${steps * callsPerStep} calls`;
    console.log(`report on ${size}: ${cost.seconds.toFixed(2)} s in ${cost.mebibytes.toFixed(0)} MiB`);
    if (smaller) {
      const [time, memory] = [cost.seconds / smaller.seconds, cost.mebibytes / smaller.mebibytes];
      console.log(`  ${time.toFixed(1)} × the time and ${memory.toFixed(1)} × the memory of a tenth of the ranks`);
    }
    smaller = cost;
  }
}
