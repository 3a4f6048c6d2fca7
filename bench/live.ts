/**
 * `npm run bench -- live [RANKS]`: `stuck` beside `report` on large hung runs, and the cost per call of a job with and
 * without a watcher.
 */

import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { medianOf } from "../src/analysis/spread.ts";
import { follow } from "../src/index.ts";
import { compile, launch, openmpi, rankscope, scratch } from "../test/support/mpi.ts";
import { type SyntheticSpec, writeSyntheticRun } from "../test/support/synthetic.ts";

const [commandRounds, jobRounds] = [3, 9];
/** The fastest that `top` can be asked to go. */
const intervalSeconds = 0.25;

async function outputOf(words: readonly string[]): Promise<string> {
  const { status, stdout, stderr } = await rankscope(words, { seconds: 600 });
  if (status !== 0) throw new Error(`rankscope ${words.join(" ")} failed:\n${stderr}`);
  return stdout;
}

async function compareWithReport(ranks: number, hang: SyntheticSpec["hang"]): Promise<void> {
  const run = writeSyntheticRun(join(scratch(), "hung"), { ranks, hang });
  const commands = [["report"], ["stuck"], ["stuck", "--json"]];
  const times = commands.map((): number[] => []);
  for (let round = 0; round < commandRounds; round++) {
    for (const [index, words] of commands.entries()) {
      const started = performance.now();
      await outputOf([...words, run]);
      times[index].push((performance.now() - started) / 1000);
    }
  }
  rmSync(run, { recursive: true });
  console.log(`${ranks} ranks hung in a ${hang}, medians of ${commandRounds}:`);
  const seconds = times.map(medianOf);
  for (const [index, words] of commands.entries()) {
    const ratio = seconds[index] / seconds[0];
    console.log(`  ${words.join(" ").padEnd(14)}${seconds[index].toFixed(2)} s  ${ratio.toFixed(2)}× report`);
  }
}

/** Reads what `top` reads, without drawing it, and counts the looks that found the job running. */
async function watchToTheEnd(run: string): Promise<number> {
  let looks = 0;
  for await (const { pulse } of follow(run, { intervalSeconds })) looks += Number(pulse?.status === "running");
  return looks;
}

async function timeJob(program: string, watched: boolean): Promise<{ nanoseconds: number; looks: number }> {
  const run = join(scratch(), "job");
  mkdirSync(run);
  const job = outputOf(["run", "-o", run, "--", ...launch(openmpi, 1, [program])]);
  const [printed, looks] = await Promise.all([job, watched ? watchToTheEnd(run) : 0]);
  return { nanoseconds: Number(printed), looks };
}

async function compareWatched(): Promise<void> {
  const program = compile(openmpi, "../../bench/live.c", ["-O2"]);
  const [alone, watched, looks]: number[][] = [[], [], []];
  for (let round = 0; round < jobRounds; round++) {
    alone.push((await timeJob(program, false)).nanoseconds);
    const job = await timeJob(program, true);
    watched.push(job.nanoseconds);
    looks.push(job.looks);
  }
  const describe = (times: number[]): string =>
    `${medianOf(times).toFixed(1)} ns (${Math.min(...times).toFixed(1)} to ${Math.max(...times).toFixed(1)})`;
  console.log(`A profiled call, MPI's own time included, medians of ${jobRounds}:`);
  console.log(`  alone ${describe(alone)}, watched every ${intervalSeconds} s ${describe(watched)}`);
  console.log(
    `  ${(medianOf(watched) / medianOf(alone)).toFixed(3)}× the cost, with ${medianOf(looks)} looks at each job`,
  );
}

export async function run([ranks = "100000"]: string[]): Promise<void> {
  for (const hang of ["barrier", "halo"] as const) await compareWithReport(Number(ranks), hang);
  await compareWatched();
}
