/** What a trace costs to write, store and replay. Arguments: [cost,size,replay [ROUNDS [CALLS]]]. */
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatBytes, formatCount } from "../src/analysis/units.ts";
import { exportRun, open } from "../src/index.ts";
import { cli, compile, execute, launch, mpis, openmpi, profile, scratch } from "../test/support/mpi.ts";
import {
  againstFloor,
  type Costs,
  floorEnvironment,
  measure,
  median,
  medianCosts,
  patternsProgram,
  probeEnvironment,
} from "./percall/measure.ts";

const eztrace = ["eztrace", "-t", "openmpi"];
const meltInput = "/usr/share/lammps/examples/melt/in.melt";
const meltSteps = 2000;
const timings = 3;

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

async function timed(command: readonly string[]): Promise<{ seconds: number; output: string }> {
  const started = performance.now();
  const output = await succeed(command);
  return { seconds: (performance.now() - started) / 1000, output };
}

async function replay(calls: string): Promise<void> {
  const program = compile(openmpi, join(import.meta.dirname, "trace/solver.c"), ["-O2"]);
  const { run } = await profile(openmpi, 2, [program, calls], { flags: ["-q", "--trace"] });
  const archive = join(scratch(), "otf2");
  const opened = await open(run);
  await exportRun(opened, "otf2", archive);
  const peak = 'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';
  const [ours, decoding, peaks]: number[][] = [[], [], []];
  for (let round = 0; round < timings; round++) {
    const report = await timed([process.execPath, "--import", peak, cli, "report", run]);
    ours.push(report.seconds);
    peaks.push(1024 * Number(/^peak (\d+)$/m.exec(report.output)?.[1]));
    decoding.push((await timed(["otf2-print", "--silent", "-Werror", join(archive, "traces.otf2")])).seconds);
  }
  const [seconds, peer] = [median(ours), median(decoding)];
  console.log(
    `report on ${formatCount(opened.replay?.summary.calls)} calls: ${seconds.toFixed(2)} s in ${formatBytes(median(peaks))}`,
  );
  console.log(`  ${(seconds / peer).toFixed(2)} × the ${peer.toFixed(2)} s in which otf2-print decodes the same trace`);
}

export async function run([chosen = "cost,size,replay", rounds = "9", calls = "10000000"]: string[]): Promise<void> {
  const parts = chosen.split(",");
  if (parts.includes("cost")) await cost(Number(rounds));
  if (parts.includes("size")) await size();
  if (parts.includes("replay")) await replay(calls);
}
