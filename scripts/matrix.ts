/** `npm run matrix -- [NAME...]` installs MPIs from conda-forge and runs the tests that are made for every MPI on each. */
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { shellWord } from "../src/model/text.ts";
import { buildProbe } from "../src/probe/build.ts";
import { cacheFolder } from "../src/probe/cache.ts";
import { findExecutable, here } from "../src/probe/discover/files.ts";
import { type MatrixMpi, matrixMpis } from "../test/matrix/mpis.ts";

const files = ["exact", "repeats", "paths", "harmless", "interception", "languages", "run", "staging", "cluster"];
const compilers = { mpicc: "gcc", mpicxx: "g++", mpifort: "gfortran" };
const home = process.env.RANKSCOPE_MATRIX ?? join(cacheFolder(), "matrix");

interface Result {
  readonly fullName: string;
  readonly status: string;
}

function install(mpi: MatrixMpi): { prefix: string; version: string } {
  const [name] = mpi.package.split("=");
  const prefix = join(home, name);
  if (!existsSync(join(prefix, "bin/mpiexec"))) {
    console.error(`Installing ${mpi.package} from conda-forge into ${prefix}.`);
    const words = ["create", "-q", "-y", "-r", join(home, "root"), "-p", prefix, "-c", "conda-forge", mpi.package];
    execFileSync("micromamba", words, { stdio: ["ignore", process.stderr, process.stderr] });
  }
  const versions = readdirSync(join(prefix, "conda-meta")).map((file) => new RegExp(`^${name}-(\\d[^-]*)`).exec(file));
  return { prefix, version: versions.find(Boolean)?.[1] ?? "?" };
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

function runTests(mpi: MatrixMpi, prefix: string): Result[] {
  const folder = mkdtempSync(join(tmpdir(), "rankscope-matrix-"));
  try {
    const substitute = {
      mpi: { name: mpi.like, ...writeWrappers(mpi, prefix, folder), mpirun: join(prefix, "bin/mpiexec") },
      // As after loading the MPI's module.
      env: { ...mpi.env?.(prefix), PATH: `${join(prefix, "bin")}:${process.env.PATH}` },
    };
    const left = Object.keys(mpi.without ?? {}).map((pattern) => `(?!.*(${pattern}))`);
    const report = join(folder, "report.json");
    const words = [
      ...["run", "--config", "test/matrix/vitest.config.ts", "-t", `^${left.join("")}.*under '${mpi.like}'`],
      ...["--reporter=default", "--reporter=json", `--outputFile=${report}`],
      ...files.map((file) => `test/${file}.test.ts`),
    ];
    const env = { ...process.env, RANKSCOPE_TEST_MPI: JSON.stringify(substitute) };
    spawnSync("node_modules/.bin/vitest", words, { env, stdio: ["ignore", process.stderr, process.stderr] });
    const { testResults } = JSON.parse(readFileSync(report, "utf8"));
    return testResults.flatMap((file: { assertionResults: Result[] }) => file.assertionResults);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function tableRow(mpi: MatrixMpi): Promise<string> {
  const { prefix, version } = install(mpi);
  // Otherwise the first tests would each compile the probe, against their time limits.
  const mpicc = join(prefix, `bin/mpicc${mpi.ending ?? ""}`);
  if (existsSync(mpicc)) await buildProbe({ mpicc });
  const results = runTests(mpi, prefix);
  const [passed, failed] = ["passed", "failed"].map((status) => results.filter((result) => result.status === status));
  if (failed.length > 0 || passed.length === 0) process.exitCode = 1;
  const leftOut = Object.values(mpi.without ?? {}).join("; ");
  return `| ${[mpi.title, version, passed.length, failed.length, leftOut].join(" | ")} |`;
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(matrixMpis);
if (!names.every((name) => Object.hasOwn(matrixMpis, name))) {
  console.error(`Choose from: ${Object.keys(matrixMpis).join(", ")}.`);
  process.exitCode = 2;
} else if (!findExecutable("micromamba", here())) {
  console.error("The matrix needs micromamba on the PATH, to install MPIs from conda-forge.");
  process.exitCode = 2;
} else {
  const rows: string[] = [];
  for (const name of names) rows.push(await tableRow(matrixMpis[name]));
  console.log(["| MPI | Version | Passed | Failed | Left out |", "|---|---|---|---|---|", ...rows].join("\n"));
}
