/** How much longer LAMMPS and hpcc take with the probe, on 2 ranks under Open MPI. Arguments: [ROUNDS]. */
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { medianOf } from "../src/analysis/spread.ts";
import { open } from "../src/index.ts";
import { execute, launch, openmpi, scratch } from "../test/support/mpi.ts";
import { probeEnvironment } from "./percall/measure.ts";

interface Application {
  readonly name: string;
  readonly command: readonly string[];
  readonly input: { readonly file: string; readonly text: string };
}

function applications(): Application[] {
  const melt = readFileSync("/usr/share/lammps/examples/melt/in.melt", "utf8");
  const hpcc = readFileSync("/usr/share/doc/hpcc/examples/_hpccinf.txt", "utf8");
  return [
    {
      name: "LAMMPS",
      command: ["lmp", "-in", "in.melt", "-screen", "none", "-log", "none"],
      input: { file: "in.melt", text: melt.replace(/^run\s+\d+/m, "run 2000") },
    },
    { name: "hpcc", command: ["hpcc"], input: { file: "hpccinf.txt", text: hpcc.replace(/^\d+(\s+Ps)/m, "1$1") } },
  ];
}

async function secondsOf({ command }: Application, cwd: string, env: NodeJS.ProcessEnv): Promise<number> {
  const started = performance.now();
  const outcome = await execute(launch(openmpi, 2, command), {
    cwd,
    env: { OMPI_MCA_mpi_yield_when_idle: "0", ...env },
  });
  if (outcome.status !== 0) throw new Error(outcome.stderr);
  return (performance.now() - started) / 1000;
}

export async function run([rounds = "15"]: string[]): Promise<void> {
  for (const application of applications()) {
    const cwd = scratch();
    writeFileSync(join(cwd, application.input.file), application.input.text);
    const env = { ...(await probeEnvironment(openmpi)), RANKSCOPE_OUTPUT: join(cwd, "run") };
    const bare: number[] = [];
    const slowdowns: number[] = [];
    for (let round = 0; round < Number(rounds); round++) {
      rmSync(env.RANKSCOPE_OUTPUT, { recursive: true, force: true });
      bare.push(await secondsOf(application, cwd, {}));
      slowdowns.push(100 * ((await secondsOf(application, cwd, env)) / bare[round] - 1));
    }
    slowdowns.sort((a, b) => a - b);
    const quartiles = [1, 3].map((quarter) => slowdowns[(quarter * slowdowns.length) >> 2].toFixed(1)).join(" to ");
    const { calls, ranks } = (await open(env.RANKSCOPE_OUTPUT)).profile;
    const callsPerRank = calls.count.reduce((sum, count) => sum + count) / ranks.length;
    console.log(
      `${application.name}: ${medianOf(bare).toFixed(2)} s bare, ${medianOf(slowdowns).toFixed(1)}% more profiled ` +
        `(quartiles ${quartiles}); ${Math.round(callsPerRank)} calls and ` +
        `${Math.ceil(Math.max(...ranks.probeBytes) / 1024)} KiB of probe for each rank`,
    );
  }
}
