/** What `rankscope run` adds to a launch when the probe is in the cache. */
import { spawnSync } from "node:child_process";
import { medianOf } from "../src/analysis/spread.ts";
import { cli, compile, launch, mpiEnvironment, mpis, scratch } from "../test/support/mpi.ts";

const rounds = 21;

function milliseconds(command: readonly string[], env: NodeJS.ProcessEnv): number {
  const cwd = scratch();
  const started = performance.now();
  const { status, stderr } = spawnSync(command[0], command.slice(1), { cwd, env, timeout: 120_000 });
  if (status !== 0) throw new Error(`${command.join(" ")} failed:\n${stderr}`);
  return performance.now() - started;
}

export async function run(): Promise<void> {
  // The tests' choice of transport halves Open MPI's start, and users do not make it.
  const env = { ...mpiEnvironment, OMPI_MCA_pml: undefined, OMPI_MCA_btl: undefined, UCX_TLS: undefined };
  for (const mpi of mpis) {
    const bare = launch(mpi, 2, [compile(mpi, "../../demo/hello.c")]);
    const commands = [[process.execPath, "-e", ""], bare, [process.execPath, cli, "run", "--", ...bare]];
    milliseconds(commands[2], env);
    const times = Array.from({ length: rounds }, () => commands.map((command) => milliseconds(command, env)));
    const [node, alone, profiled] = commands.map((_, index) => medianOf(times.map((round) => round[index])));
    console.log(
      `${mpi.name}: Node.js starts in ${node.toFixed(0)} ms; hello on 2 ranks takes ${alone.toFixed(0)} ms bare and ` +
        `${profiled.toFixed(0)} ms under run, with its summary (medians of ${rounds}).\n` +
        `  Beyond Node's start, run adds ${((profiled - alone - node) / alone).toFixed(2)} of the bare launch.`,
    );
  }
}
