/**
 * What a trace costs to write, store and replay. Arguments: [cost,size,replay,ranks,exports [ROUNDS [CALLS]]].
 * The last two are left out unless named: they take minutes on made-up runs of 1,000, 10,000 and 100,000 ranks.
 */
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { open } from "../src/index.ts";
import { formatCount } from "../src/model/units.ts";
import { execute, launch, mpis, openmpi, profile, scratch } from "../test/support/mpi.ts";
import {
  againstFloor,
  type Costs,
  floorEnvironment,
  measure,
  medianCosts,
  patternsProgram,
  probeEnvironment,
} from "./percall/measure.ts";
import { againstDecoding, overRanks } from "./trace/replay.ts";

const eztrace = ["eztrace", "-t", "openmpi"];
const meltInput = "/usr/share/lammps/examples/melt/in.melt";
const meltSteps = 2000;
const timings = 3;
const timedOverRanks: Record<string, string[]> = {
  ranks: ["report", "predict"],
  exports: ["view", "perfetto", "otf2", "csv", "parquet"],
};

async function succeed(command: readonly string[], cwd?: string): Promise<string> {
  const { status, stdout, stderr } = await execute(command, { cwd });
  if (status !== 0) throw new Error(`${command.join(" ")} failed:\n${stderr}`);
  return stdout + stderr;
}

async function cost(rounds: number): Promise<void> {
  for (const mpi of mpis) {
    const command = [patternsProgram(mpi), "basic"];
    const tracing = { ...(await probeEnvironment(mpi)), RANKSCOPE_TRACE: "1" };
    const [floors, ours, peers]: Costs[][] = [[], [], []];
    for (let round = 0; round < rounds; round++) {
      floors.push(await measure(mpi, 2, command, floorEnvironment(mpi)));
      ours.push(await measure(mpi, 2, command, tracing));
      if (mpi === openmpi && round < timings) peers.push(await measure(mpi, 2, [...eztrace, ...command, "11"], {}));
    }
    console.log(`${mpi.name}, tracing adds to a call: ${againstFloor(ours, floors)}`);
    console.log(`  in ns: ${Array.from(medianCosts(ours), ([name, ns]) => `${name} ${ns.toFixed(1)}`).join(", ")}`);
    if (peers.length > 0) console.log(`  EZTrace: ${againstFloor(peers, floors)}`);
  }
}

function bytesIn(folder: string, ending: string): number {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(ending));
  return names.reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
}

async function size(): Promise<void> {
  const folder = scratch();
  const input = join(folder, "in.melt");
  writeFileSync(input, readFileSync(meltInput, "utf8").replace(/^run\s+\d+/m, `run ${meltSteps}`));
  const lammps = ["lmp", "-in", input, "-log", "none", "-screen", "none"];
  const { run } = await profile(openmpi, 4, lammps, { flags: ["-q", "--trace"] });
  const summary = (await open(run)).replay?.summary;
  if (!summary) throw new Error("LAMMPS was not traced.");
  await succeed(launch(openmpi, 4, [...eztrace, ...lammps]), folder);
  const perCall = (bytes: number): string => (bytes / summary.calls).toFixed(1);
  console.log(`LAMMPS on 4 ranks, ${formatCount(summary.calls)} calls: ${perCall(summary.bytes)} bytes a call`);
  console.log(`  EZTrace: ${perCall(bytesIn(folder, ".evt"))}`);
}

export async function run([chosen = "cost,size,replay", rounds = "9", calls = "10000000"]: string[]): Promise<void> {
  const parts = chosen.split(",");
  if (parts.includes("cost")) await cost(Number(rounds));
  if (parts.includes("size")) await size();
  if (parts.includes("replay")) await againstDecoding(calls);
  const commands = parts.flatMap((part) => timedOverRanks[part] ?? []);
  if (commands.length > 0) overRanks(Number(calls), commands);
}
