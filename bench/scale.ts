/**
 * Times every command and library call on large synthetic runs, each in a process of its own, with its peak memory.
 * `npm run bench -- scale [WORD...]` keeps to the runs and the commands that the words name: `scale 100000 report csv`.
 * With no command named, all are timed on 1,000 ranks, and only `report` and `stuck` on the rest. `every` names all.
 * Given the path of another build's cli.cjs, the step `report` also times that build on the same run.
 * Given the path of TAU's pprof, the step `tau` also times `pprof -s` on what it wrote.
 */
import { execFileSync } from "node:child_process";
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { exporters } from "../src/formats/exporters.ts";
import { cli, scratch } from "../test/support/mpi.ts";
import { type SyntheticSpec, writeSyntheticRun } from "../test/support/synthetic.ts";
import { libraryCalls } from "./support/library-calls.ts";
import { type Cost, costOf } from "./support/usage.ts";

const stacks = 300;
const runs: Record<string, SyntheticSpec> = {
  small: { ranks: 4, stacks },
  1000: { ranks: 1000, stacks },
  10000: { ranks: 10_000, stacks },
  100000: { ranks: 100_000, stacks },
  unsampled: { ranks: 100_000 },
  "all-to-all": { ranks: 2000, peers: 1999 },
  paths: { ranks: 16, paths: 50_000 },
};

interface Step {
  /** What follows `node`. */
  readonly words: (run: string, output: string) => string[];
  /** What it writes is a profile, whose reading is timed too. */
  readonly readable?: boolean;
}

const needTrace = ["perfetto", "otf2"];
const readable = ["json", "darshan", "tau"];

const steps: Record<string, Step> = {
  report: { words: (run) => [cli, "report", run] },
  "report-json": { words: (run) => [cli, "report", run, "--json"] },
  "report-all": { words: (run) => [cli, "report", run, "--all"] },
  "report-focus": { words: (run) => [cli, "report", run, "--focus", "stage1"] },
  "report-hide": { words: (run) => [cli, "report", run, "--hide", "advance"] },
  stuck: { words: (run) => [cli, "stuck", run] },
  top: { words: (run) => [cli, "top", run] },
  view: { words: (run, output) => [cli, "view", run, "-o", output] },
  diff: { words: (run) => [cli, "diff", run, run] },
  scaling: { words: (run) => [cli, "scaling", join(run, "..", "base"), run] },
  pack: { words: (run, output) => [cli, "pack", run, "-o", output], readable: true },
};
for (const format of Object.keys(exporters).filter((name) => !needTrace.some((word) => name.startsWith(word)))) {
  steps[format] = {
    words: (run, output) => [cli, "export", run, "--to", format, "-o", output],
    readable: readable.includes(format),
  };
}
for (const { name, script } of libraryCalls)
  steps[name] = { words: (run) => ["--input-type=module", "-e", script, run] };

const runPprof = `require("node:child_process").execFileSync(process.argv[1], ["-s"], { cwd: process.argv[2], stdio: "ignore" })`;

const readBytes = `const fs = require("node:fs");
const buffer = Buffer.alloc(2 ** 22);
for (const name of fs.readdirSync(process.argv[1])) {
  const file = fs.openSync(process.argv[1] + "/" + name);
  while (fs.readSync(file, buffer) > 0);
  fs.closeSync(file);
}`;

/** The fastest of as many tries, up to five, as fit into a few seconds. */
function measure(words: readonly string[], prepare = (): void => {}): Cost {
  const costs: Cost[] = [];
  do {
    prepare();
    // Else the kernel would write the input to disk during the measurement.
    execFileSync("sync", ["--file-system", scratch()]);
    costs.push(costOf(words));
  } while (costs.length < 5 && costs.length * costs[0].seconds < 2);
  return costs.reduce((best, cost) => (cost.seconds < best.seconds ? cost : best));
}

function line(name: string, columns: readonly string[]): void {
  console.log(name.padEnd(20) + columns.map((column) => column.padStart(11)).join(""));
}

function benchmark(
  name: string,
  chosen: readonly string[],
  smaller: Map<string, Cost>,
  { pprof, otherBuild }: { pprof?: string; otherBuild?: string },
): Map<string, Cost> {
  const folder = scratch();
  const { ranks } = runs[name];
  const run = writeSyntheticRun(join(folder, "run"), runs[name]);
  writeSyntheticRun(join(folder, "base"), { ranks: 2 });
  const [job, output] = [join(run, "jobs", "job"), join(folder, "output")];
  const bytes = readdirSync(job).reduce((sum, file) => sum + statSync(join(job, file)).size, 0);
  const reading = measure(["-e", readBytes, job]);
  const costs = new Map<string, Cost>();
  const show = (step: string, cost: Cost): void => {
    costs.set(step, cost);
    const before = smaller.get(step);
    const growth = before ? [cost.seconds / before.seconds, cost.mebibytes / before.mebibytes] : [];
    const columns = [cost.seconds.toFixed(3), cost.cpuSeconds.toFixed(2), ((1e6 * cost.seconds) / ranks).toFixed(1)];
    columns.push(
      cost.mebibytes.toFixed(0),
      ...[cost.seconds / reading.seconds, ...growth].map((ratio) => ratio.toFixed(1)),
    );
    line(step, cost.failure ? [cost.failure] : columns.map((column) => column.replace("NaN", "")));
  };
  console.log(`\n${name}: ${ranks} ranks in ${(bytes / 2 ** 20).toFixed(1)} MiB`);
  line("", ["seconds", "CPU", "µs/rank", "MiB", "× reading", ...(smaller.size > 0 ? ["× time", "× memory"] : [])]);
  show("empty Node.js", measure(["-e", ""]));
  show("reading the bytes", reading);
  for (const step of chosen) {
    show(
      step,
      measure(steps[step].words(run, output), () => rmSync(output, { recursive: true, force: true })),
    );
    if (step === "report" && otherBuild) show("other build", measure([otherBuild, "report", run]));
    if (steps[step].readable) show(`report of ${step}`, measure([cli, "report", output]));
    if (step === "tau" && pprof)
      show("pprof -s", { ...measure(["-e", runPprof, pprof, output]), cpuSeconds: Number.NaN, mebibytes: Number.NaN });
  }
  rmSync(folder, { recursive: true });
  return costs;
}

export async function run(words: string[]): Promise<void> {
  const otherBuild = words.find((word) => word.endsWith(".cjs"));
  const pprof = words.find((word) => word.includes("/") && word !== otherBuild);
  const unknown = words.find(
    (word) => !(word in runs || word in steps || word === "every" || word === pprof || word === otherBuild),
  );
  if (unknown) throw new Error(`"${unknown}" is none of: ${[...Object.keys(runs), ...Object.keys(steps)].join(", ")}.`);
  const pick = (all: string[], otherwise: string[]): string[] => {
    const named = all.filter((name) => words.includes(name));
    return named.length > 0 ? named : otherwise;
  };
  const allSteps = Object.keys(steps);
  console.log('"× time" and "× memory" compare with the run of a tenth of the ranks.');
  const measured = new Map<string, Map<string, Cost>>();
  for (const name of pick(Object.keys(runs), Object.keys(runs))) {
    const chosen = pick(allSteps, name === "1000" || words.includes("every") ? allSteps : ["report", "stuck"]);
    measured.set(
      name,
      benchmark(name, chosen, measured.get(`${Number(name) / 10}`) ?? new Map(), { pprof, otherBuild }),
    );
  }
}
