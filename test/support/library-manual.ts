/** The examples of docs/library.md, type-checked and run in order. Their `// →` lines are what they must print. */
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { compile, execute, openmpi, root } from "./mpi.ts";

/** `project` is a folder of ES modules that has the package installed. */
export async function checkLibraryManual(project: string): Promise<void> {
  const cwd = join(project, "manual");
  mkdirSync(cwd);
  copyFileSync(compile(openmpi, join(root, "demo/flame.c"), ["-lm"]), join(cwd, "app"));
  copyFileSync(join(root, "test/fixtures/formats/solver.mpiP"), join(cwd, "old.mpiP"));
  writeFileSync(join(cwd, "mpirun"), `#!/bin/sh\nexec ${openmpi.mpirun} "$@"\n`, { mode: 0o755 });

  const manual = readFileSync(join(root, "docs/library.md"), "utf8");
  const examples = Array.from(manual.matchAll(/^```ts\n(.*?)^```/gms), ([, code], index) => ({
    code,
    name: `example${index}`,
  }));
  expect(examples.length).toBeGreaterThan(0);
  for (const { name, code } of examples) writeFileSync(join(cwd, `${name}.ts`), code);
  const types = ["--types", "node", "--typeRoots", join(root, "node_modules/@types")];
  const options = ["--strict", "--module", "nodenext", "--target", "es2023", ...types];
  const sources = examples.map(({ name }) => `${name}.ts`);
  expect((await execute([join(root, "node_modules/.bin/tsc"), ...options, ...sources], { cwd })).stdout).toBe("");

  const env = { PATH: `${cwd}:${process.env.PATH}` };
  for (const { name, code } of examples) {
    const { status, stdout, stderr } = await execute([process.execPath, `${name}.js`], { cwd, env });
    const promised = Array.from(code.matchAll(/^\/\/ → (.*\n)/gm), ([, line]) => line).join("");
    expect({ status, stdout }, code + stderr).toEqual({ status: 0, stdout: promised });
  }
}
