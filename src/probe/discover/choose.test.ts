import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { compile, mpich, openmpi, scratch } from "../../../test/support/mpi.ts";
import { chooseMpis } from "./choose.ts";
import { readCommand } from "./command.ts";
import { describeHeaders } from "./installation.ts";

const cwd = scratch();

async function chosen(words: string[], env: NodeJS.ProcessEnv = { PATH: "/usr/bin" }): Promise<string[]> {
  const where = { cwd, env };
  return chooseMpis(await readCommand(words, where), where).map(({ headers }) => describeHeaders(headers));
}

test("the program decides, behind any tool and before any launcher", async () => {
  const program = compile(mpich, "../../demo/hello.c");
  expect(await chosen(["srun", "-n", "2", "env", "A=1", "taskset", "1", program, "lmp"])).toEqual([mpich.mpicc]);
  const tool = join(cwd, "tool.so");
  copyFileSync(compile(openmpi, "../../demo/hello.c"), tool);
  expect(await chosen([mpich.mpirun, "-genv", "LD_PRELOAD", tool, program])).toEqual([mpich.mpicc]);
  expect(await chosen(["srun", "lmp", "-in", "in.melt"])).toEqual([openmpi.mpicc]);
});

test("MPI is found behind another library", async () => {
  const library = compile(mpich, "../../demo/hello.c", ["-shared", "-fPIC", "-Dmain=hello"]);
  writeFileSync(join(cwd, "outer.c"), "int hello(void); int main(void) { return hello(); }");
  execFileSync("cc", ["outer.c", library, "-o", "outer"], { cwd });
  expect(await chosen(["srun", "outer"])).toEqual([mpich.mpicc]);
});

test("Python's MPI is that of its mpi4py", async () => {
  writeFileSync(join(cwd, "job.py"), "#!/usr/bin/env python3\n", { mode: 0o755 });
  expect(await chosen(["srun", "python3", "other.py"])).toEqual([openmpi.mpicc]);
  expect(await chosen(["srun", "./job.py"])).toEqual([openmpi.mpicc]);
});

test("where a script hides the program the launcher decides, or else every family gets a probe", async () => {
  expect(await chosen([mpich.mpirun, "sh", "rank.sh"])).toEqual([mpich.mpicc]);
  expect(await chosen([openmpi.mpirun, "sh", "rank.sh"])).toEqual([openmpi.mpicc]);
  expect((await chosen(["sh", "job.sh"])).sort()).toEqual([mpich.mpicc, openmpi.mpicc]);
});

test("Cray's environment names headers, for want of a wrapper", async () => {
  mkdirSync(join(cwd, "cray/include"), { recursive: true });
  writeFileSync(join(cwd, "cray/include/mpi.h"), "#define MPICH 1\n");
  const env = { PATH: cwd, CRAY_MPICH_DIR: join(cwd, "cray") };
  expect(await chosen(["/bin/sh"], env)).toEqual([join(cwd, "cray/include/mpi.h")]);
});
