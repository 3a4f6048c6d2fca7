/**
 * `npm run bench -- sampling [loop] [calls] [size]`: what sampling costs a compute loop, an MPI call and the host file.
 * Each is the difference between runs with and without `--no-sampling`, which alternate.
 */
import { statSync } from "node:fs";
import { join } from "node:path";
import { medianOf } from "../src/analysis/spread.ts";
import { formatBytes } from "../src/model/units.ts";
import { compile, filesIn, openmpi, profile, scratch } from "../test/support/mpi.ts";
import { chooseApplications, prepareApplication, runApplication } from "./gallery/applications.ts";

/** What a program prints in runs with and without sampling: numbers, one to a line. */
async function withAndWithout(command: readonly string[], rounds: number): Promise<number[][]> {
  const numbers: number[][] = [[], []];
  for (let round = 0; round < rounds; round++) {
    for (const [index, flags] of [[], ["--no-sampling"]].entries()) {
      const { stdout } = await profile(openmpi, 1, command, { flags });
      numbers[index].push(...stdout.trim().split("\n").map(Number));
    }
  }
  return numbers;
}

async function loop(): Promise<void> {
  const program = compile(openmpi, "../../bench/sampling/gaps.c", ["-O2"]);
  const [sampled, plain] = (await withAndWithout([program, "9"], 3)).map((shares) => 100 * medianOf(shares));
  console.log(
    `A compute loop loses ${sampled.toFixed(2)}% to interruptions, and ${plain.toFixed(2)}% without sampling.`,
  );
  console.log(`  Sampling slows it by ${(sampled - plain).toFixed(2)}%.`);
}

async function calls(): Promise<void> {
  const program = compile(openmpi, "../../bench/live.c", ["-O2"]);
  const [sampled, plain] = (await withAndWithout([program], 9)).map(medianOf);
  console.log(
    `A call takes ${sampled.toFixed(1)} ns, MPI's own time included, and ${plain.toFixed(1)} ns without sampling.`,
  );
}

/** At the highest rate, a run of seconds takes as many samples as one of many minutes at the usual rate. */
async function size(): Promise<void> {
  const [lammps] = chooseApplications(["lammps"]);
  const cwd = await prepareApplication(lammps);
  const bytesPerRank = async (flags: readonly string[]): Promise<number> => {
    const run = join(scratch(), "run");
    await runApplication(lammps, cwd, ["-o", run, ...flags]);
    return statSync(filesIn(run, ".host")[0]).size / 2;
  };
  const plain = await bytesPerRank(["--no-sampling"]);
  for (const rate of ["100", "20000"]) {
    const added = (await bytesPerRank(["--sampling-rate", rate])) - plain;
    console.log(`Sampling LAMMPS at ${rate} Hz adds ${formatBytes(added)} for each rank.`);
  }
}

export async function run(names: string[]): Promise<void> {
  for (const [name, measure] of Object.entries({ loop, calls, size }))
    if (names.length === 0 || names.includes(name)) await measure();
}
