/**
 * How much longer real applications take with the probe, on 2 ranks under Open MPI, and what the report says that the
 * probe cost. Arguments: [ROUNDS [NAME...]].
 */
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { medianOf } from "../src/analysis/spread.ts";
import { open } from "../src/index.ts";
import { sumOf } from "../src/model/lists.ts";
import { compile, openmpi } from "../test/support/mpi.ts";
import { type Application, chooseApplications, prepareApplication, runApplication } from "./gallery/applications.ts";
import { probeEnvironment, source } from "./percall/measure.ts";

/** Programs that make far more calls than those of the gallery. Each writes its input and gives its command. */
const extremes: Readonly<Record<string, (cwd: string) => string>> = {
  hpcc: (cwd) => {
    const example = readFileSync("/usr/share/doc/hpcc/examples/_hpccinf.txt", "utf8");
    writeFileSync(join(cwd, "hpccinf.txt"), example.replace(/^\d+(\s+Ps)/m, "1$1"));
    return "hpcc";
  },
  tree: () => compile(openmpi, source("tree.c"), ["-O2"]),
};

async function prepare(name: string): Promise<{ application: Application; cwd: string }> {
  const [application] =
    name in extremes ? [{ name, packages: [], lesson: "", command: "" }] : chooseApplications([name]);
  const cwd = await prepareApplication(application);
  return { application: { ...application, command: extremes[name]?.(cwd) ?? application.command }, cwd };
}

/** The slowdown is of the whole launch, and so the reported cost is given as a share of that too. */
async function compare(name: string, rounds: number): Promise<void> {
  const { application, cwd } = await prepare(name);
  const output = join(cwd, "run");
  const env = { ...application.env, ...(await probeEnvironment(openmpi)), RANKSCOPE_OUTPUT: output };
  const [bare, slowdowns, reported]: number[][] = [[], [], []];
  let [calls, bytes] = [0, 0];
  for (let round = 0; round < rounds; round++) {
    rmSync(output, { recursive: true, force: true });
    const seconds = [0, 0];
    for (const profiled of round % 2 ? [1, 0] : [0, 1])
      seconds[profiled] = await runApplication(profiled ? { ...application, env } : application, cwd);
    const { profile } = await open(output);
    bare.push(seconds[0]);
    slowdowns.push(100 * (seconds[1] / seconds[0] - 1));
    reported.push((100 * sumOf(profile.ranks.probeSeconds, Number)) / profile.ranks.length / seconds[0]);
    calls = sumOf(profile.calls.count, Number) / profile.ranks.length;
    bytes = Math.max(...profile.ranks.probeBytes);
  }
  slowdowns.sort((a, b) => a - b);
  const quartiles = [1, 3].map((quarter) => slowdowns[(quarter * slowdowns.length) >> 2].toFixed(1)).join(" to ");
  console.log(
    `${name}: ${medianOf(bare).toFixed(2)} s bare, ${medianOf(slowdowns).toFixed(1)}% more profiled ` +
      `(quartiles ${quartiles}), reported as ${medianOf(reported).toFixed(1)}%; ${Math.round(calls)} calls and ` +
      `${(bytes / 2 ** 20).toFixed(1)} MiB of probe for each rank`,
  );
}

export async function run([rounds = "15", ...names]: string[]): Promise<void> {
  const all = [...chooseApplications([]).map(({ name }) => name), ...Object.keys(extremes)];
  for (const name of names.length > 0 ? names : all) await compare(name, Number(rounds));
}
