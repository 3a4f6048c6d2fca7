/**
 * `npm run matrix -- [NAME...] [TEST FILE...]` installs MPIs from conda-forge and runs on each the tests that are made for
 * every MPI. It also runs the other tests that need packages of conda-forge.
 */
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { shellWord } from "../src/model/text.ts";
import { buildProbe } from "../src/probe/build.ts";
import { cacheFolder } from "../src/probe/cache.ts";
import { findExecutable, here } from "../src/probe/discover/files.ts";
import { type MatrixCheck, matrixChecks } from "../test/matrix/environments.ts";
import { type MatrixMpi, matrixMpis } from "../test/matrix/mpis.ts";

const files = ["exact", "repeats", "paths", "harmless", "interception", "languages", "run", "staging", "cluster"];
const compilers = { mpicc: "gcc", mpicxx: "g++", mpifort: "gfortran" };
const home = process.env.RANKSCOPE_MATRIX ?? join(cacheFolder(), "matrix");
const chosenFiles = process.argv.slice(2).filter((word) => word.endsWith(".test.ts"));

type Row = readonly (string | number)[];

/** Makes an environment unless it is there, and gives the version of its first package. */
function install(environment: string, packages: readonly string[]): string {
  const prefix = join(home, environment);
  if (!existsSync(join(prefix, "conda-meta/history"))) {
    console.error(`Installing ${packages.join(", ")} from conda-forge into ${prefix}.`);
    const words = ["create", "-q", "-y", "-r", join(home, "root"), "-p", prefix, "-c", "conda-forge", ...packages];
    // An environment with the oldest glibc gets builds that run on it.
    const env = { ...process.env, ...(environment === "glibc" && { CONDA_OVERRIDE_GLIBC: "2.17" }) };
    execFileSync("micromamba", words, { env, stdio: ["ignore", process.stderr, process.stderr] });
  }
  const record = new RegExp(`^${packages[0].split("=")[0]}-(\\d[^-]*)`);
  const versions = readdirSync(join(prefix, "conda-meta")).map((file) => record.exec(file));
  return versions.find(Boolean)?.[1] ?? "?";
}

function writeWrappers(mpi: MatrixMpi, prefix: string, folder: string): Record<string, string> {
  const entries = Object.entries(compilers).map(([wrapper, compiler]) => {
    const name = wrapper + (mpi.ending ?? "");
    const path = join(folder, name);
    writeFileSync(path, `#!/bin/sh\n${mpi.compiler(shellWord(prefix), name, compiler)}\n`, { mode: 0o755 });
    return [wrapper, path];
  });
  return Object.fromEntries(entries);
}

/** Runs vitest with these words and variables, and gives the numbers of tests that passed and failed. */
function runTests(words: readonly string[], variables: NodeJS.ProcessEnv, folder: string): number[] {
  const report = join(folder, "report.json");
  spawnSync(
    "node_modules/.bin/vitest",
    ["run", "--reporter=default", "--reporter=json", `--outputFile=${report}`, ...words],
    {
      env: { ...process.env, ...variables },
      stdio: ["ignore", process.stderr, process.stderr],
    },
  );
  const { numPassedTests, numFailedTests, success } = JSON.parse(readFileSync(report, "utf8"));
  if (!success || numPassedTests === 0) process.exitCode = 1;
  return [numPassedTests, numFailedTests];
}

async function testMpi(mpi: MatrixMpi, folder: string): Promise<Row> {
  const [environment] = mpi.package.split("=");
  const version = install(environment, [mpi.package]);
  const prefix = join(home, environment);
  // Otherwise the first tests would each compile the probe, against their time limits.
  const mpicc = join(prefix, `bin/mpicc${mpi.ending ?? ""}`);
  if (existsSync(mpicc)) await buildProbe({ mpicc });
  const substitute = {
    mpi: { name: mpi.like, ...writeWrappers(mpi, prefix, folder), mpirun: join(prefix, "bin/mpiexec") },
    // As after loading the MPI's module.
    env: { ...mpi.env?.(prefix), PATH: `${join(prefix, "bin")}:${process.env.PATH}` },
  };
  const left = Object.keys(mpi.without ?? {}).map((pattern) => `(?!.*(${pattern}))`);
  const words = [
    ...["--config", "test/matrix/vitest.config.ts", "-t", `^${left.join("")}.*under '${mpi.like}'`],
    ...(chosenFiles.length > 0 ? chosenFiles : files.map((file) => `test/${file}.test.ts`)),
  ];
  const counts = runTests(words, { RANKSCOPE_TEST_MPI: JSON.stringify(substitute) }, folder);
  return [mpi.title, version, ...counts, Object.values(mpi.without ?? {}).join("; ")];
}

function runCheck({ title, file, environments }: MatrixCheck, folder: string): Row {
  const [version] = Object.entries(environments).map(([name, packages]) => install(name, packages));
  return [title, version, ...runTests([file], { RANKSCOPE_TEST_ENVIRONMENTS: home }, folder), ""];
}

async function tableRow(name: string): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), "rankscope-matrix-"));
  try {
    const row = name in matrixMpis ? await testMpi(matrixMpis[name], folder) : runCheck(matrixChecks[name], folder);
    return `| ${row.join(" | ")} |`;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

const known = Object.keys({ ...matrixMpis, ...matrixChecks });
const names = process.argv.slice(2).filter((word) => !chosenFiles.includes(word));
if (!names.every((name) => known.includes(name))) {
  console.error(`Choose from: ${known.join(", ")}.`);
  process.exitCode = 2;
} else if (!findExecutable("micromamba", here())) {
  console.error("The matrix needs micromamba on the PATH, to install MPIs from conda-forge.");
  process.exitCode = 2;
} else {
  const rows: string[] = [];
  for (const name of names.length > 0 ? names : known) rows.push(await tableRow(name));
  console.log(["| With | Version | Passed | Failed | Left out |", "|---|---|---|---|---|", ...rows].join("\n"));
}
