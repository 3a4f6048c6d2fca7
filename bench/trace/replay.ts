/** The time and memory of reading a traced run: beside otf2-print, and as the ranks grow in number. */
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { medianOf } from "../../src/analysis/spread.ts";
import { exportRun, open } from "../../src/index.ts";
import { formatCount } from "../../src/model/units.ts";
import { cli, compile, openmpi, profile, scratch } from "../../test/support/mpi.ts";
import { callsPerStep, writeSyntheticTrace } from "../../test/support/synthetic-trace.ts";
import { type Cost, costOf } from "../support/usage.ts";

const timings = 5;
const steps = 10;

function costOfCommand(...words: string[]): Cost {
  const cost = costOf([cli, ...words]);
  if (cost.failure) throw new Error(`${words[0]} failed: ${cost.failure}`);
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
  const rounds = Array.from({ length: timings }, () => ({
    ...costOfCommand("report", run),
    peer: decodingSeconds(archive),
  }));
  const [seconds, mebibytes, peer] = (["seconds", "mebibytes", "peer"] as const).map((figure) =>
    medianOf(rounds.map((round) => round[figure])),
  );
  console.log(
    `report on ${formatCount(opened.replay?.summary.calls)} calls: ${seconds.toFixed(2)} s in ${mebibytes.toFixed(0)} MiB`,
  );
  console.log(`  ${(seconds / peer).toFixed(2)} × the ${peer.toFixed(2)} s in which otf2-print decodes the same trace`);
}

function wordsFor(command: string, run: string, output: string): string[] {
  if (command === "report") return [command, run];
  if (command === "predict") return [command, run, "--balance"];
  return [...(command === "view" ? [command, run] : ["export", run, "--to", command]), "-o", output];
}

function describe({ seconds, mebibytes }: Cost, smaller: Cost | undefined): string {
  const figures = `${seconds.toFixed(2).padStart(7)} s ${mebibytes.toFixed(0).padStart(5)} MiB`;
  if (!smaller) return figures;
  const [time, memory] = [seconds / smaller.seconds, mebibytes / smaller.mebibytes];
  return `${figures}   ${time.toFixed(1)} × the time and ${memory.toFixed(1)} × the memory of a tenth of the ranks`;
}

/** The largest of three made-up runs has this many calls. `commands` are `report`, `predict`, `view` or formats to export. */
export function overRanks(calls: number, commands: readonly string[]): void {
  const most = calls / (steps * callsPerStep);
  const smaller = new Map<string, Cost>();
  for (const ranks of [most / 100, most / 10, most].map(Math.ceil)) {
    const folder = scratch();
    const [run, output] = [
      writeSyntheticTrace(join(folder, "run"), { ranks, steps, slowRank: 2 }),
      join(folder, "output"),
    ];
    // Else the kernel would write the run to disk during the first measurement.
    execFileSync("sync", ["--file-system", folder]);
    console.log(`${formatCount(ranks)} ranks of ${steps * callsPerStep} calls`);
    for (const command of commands) {
      const cost = costOfCommand(...wordsFor(command, run, output));
      rmSync(output, { recursive: true, force: true });
      console.log(`  ${command.padEnd(9)}${describe(cost, smaller.get(command))}`);
      smaller.set(command, cost);
    }
    rmSync(folder, { recursive: true });
  }
}
