/**
 * Reading other tools' profiles, each time in a new process, against merely reading their bytes.
 * `npm run bench -- import [RANKS] [PPROF]`; given the path of TAU's pprof, it also times `pprof -s` on the TAU folder.
 */
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { medianOf } from "../src/analysis/spread.ts";
import { root, scratch } from "../test/support/mpi.ts";
import { inputs } from "./import/inputs.ts";

const rounds = 5;

const readBytes = `import { readdirSync, readFileSync, statSync } from "node:fs";
const path = process.argv[1];
for (const file of statSync(path).isFile() ? [path] : readdirSync(path).map((name) => path + "/" + name)) readFileSync(file);`;

const openProfile = `import { open } from ${JSON.stringify(join(root, "dist/index.js"))};
const { profile } = await open(process.argv[1]);
if (profile.run.ranks !== Number(process.argv[2])) throw new Error("Ranks were lost.");`;

function secondsOf([command, ...words]: readonly string[], folder: string): number {
  const started = performance.now();
  execFileSync(command, words, { stdio: ["ignore", "ignore", "inherit"], env: { ...process.env, PROFILEDIR: folder } });
  return (performance.now() - started) / 1000;
}

/** Takes the commands in turn, so that a change in the machine's load meets them all. */
function mediansOf(commands: readonly (readonly string[])[], folder: string): number[] {
  const times = Array.from({ length: rounds }, () => commands.map((command) => secondsOf(command, folder)));
  return commands.map((_, which) => medianOf(times.map((round) => round[which])));
}

export async function run(options: string[]): Promise<void> {
  const ranks = Number(options.find((word) => /^\d+$/.test(word)) ?? 10_000);
  const pprof = options.find((word) => !/^\d+$/.test(word));
  const node = (script: string, path: string): string[] => [
    process.execPath,
    "--input-type=module",
    "-e",
    script,
    path,
    `${ranks}`,
  ];
  console.log(`${ranks} ranks; whole processes, medians of ${rounds}`);
  for (const [name, write] of Object.entries(inputs)) {
    const path = join(scratch(), "input");
    write(path, ranks);
    const peer = pprof && name === "TAU" ? [[pprof, "-s"]] : [];
    const [ours, bytes, theirs] = mediansOf([node(openProfile, path), node(readBytes, path), ...peer], path);
    const beside = theirs ? `, ${(ours / theirs).toFixed(2)} x pprof -s (${theirs.toFixed(2)} s)` : "";
    const perRank = `${((1e6 * ours) / ranks).toFixed(0)} µs a rank`;
    console.log(
      `${name.padEnd(11)}${ours.toFixed(2)} s, ${perRank}: ${(ours / bytes).toFixed(1)} x reading the bytes${beside}`,
    );
    rmSync(path, { recursive: true });
  }
}
