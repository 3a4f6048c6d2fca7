import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { checkLibraryManual } from "./support/library-manual.ts";
import { execute, launch, openmpi, root, scratch } from "./support/mpi.ts";
import { inRealTime } from "./support/patience.ts";
import { expectRing, ring } from "./support/ring.ts";
import { followTutorial } from "./support/tutorial.ts";

const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

test("the package depends on exactly what its build imports", () => {
  const bundles = readdirSync(join(root, "dist")).filter((name) => /\.c?js$/.test(name) && name !== "page.js");
  const code = bundles.map((name) => readFileSync(join(root, "dist", name), "utf8")).join("\n");
  const imports = code.matchAll(
    /(?:^(?:import|\}).* from |\b(?:import|require)\(|\.url\)\()"(?!node:|\.)((?:@[\w-]+\/)?[\w.-]+)/gm,
  );
  expect([...new Set(Array.from(imports, (match) => match[1]))].sort()).toEqual(
    Object.keys({ ...manifest.optionalDependencies, ...manifest.dependencies }),
  );
});

test("installing runs no script but the build, and the lock file names no registry", () => {
  expect(Object.keys(manifest.scripts).filter((name) => /install|prepare/.test(name))).toEqual(["prepare"]);
  expect(readFileSync(join(root, "package-lock.json"), "utf8")).not.toContain('"resolved"');
});

test("the archive profiles a job from wherever it is unpacked, with no other Node.js", async () => {
  const [archive, place, bin] = [join(scratch(), "all.tar"), join(scratch(), "it's here"), scratch()];
  execFileSync("node_modules/.bin/tsx", ["scripts/archive.ts", archive], { cwd: root });
  mkdirSync(place);
  execFileSync("tar", ["-xf", archive, "--strip-components=1", "-C", place]);
  symlinkSync(join(place, "bin/rankscope"), join(bin, "rankscope"));
  writeFileSync(join(bin, "node"), "#!/bin/sh\nexit 99\n", { mode: 0o755 });
  const job = `sh -c 'echo "$PATH"; ${launch(openmpi, 2, [ring(openmpi)]).join(" ")}'`;
  const [cwd, PATH] = [scratch(), `${bin}:${process.env.PATH}`];
  const uses = [`run -o out -- ${job}`, "export out --to parquet", "view out --no-open", "collect store out"];
  const lines = uses.map((words) => `rankscope ${words}`).join("\n");
  const { status, stdout, stderr } = await execute(["sh", "-ec", lines], { cwd, env: { PATH } });
  expect([status, stdout.split("\n")[0]], stderr).toEqual([0, PATH]);
  await expectRing(join(cwd, "out"), 2);
});

describe("installed from its tarball", () => {
  const project = scratch();

  beforeAll(() => {
    // Packing builds anew, which must not happen under the other tests.
    const copy = scratch();
    for (const name of [...manifest.files, "package.json", "tsconfig.json", "src", "scripts"]) {
      if (name !== "dist" && existsSync(join(root, name)))
        cpSync(join(root, name), join(copy, name), { recursive: true });
    }
    symlinkSync(join(root, "node_modules"), join(copy, "node_modules"));
    execFileSync("npm", ["pack", "--silent", "--pack-destination", project], { cwd: copy });
    writeFileSync(join(project, "package.json"), '{ "type": "module" }');
    const install = ["install", "--prefer-offline", "--no-audit", "--no-fund", `./rankscope-${manifest.version}.tgz`];
    execFileSync("npm", install, { cwd: project });
  });

  test("`rankscope demo` finds the flaw in its example", inRealTime, async () => {
    const { status, stdout, stderr } = await execute(["node_modules/.bin/rankscope", "demo"], { cwd: project });
    expect(status, stderr).toBe(0);
    expect(stdout).toContain("Heat in the rod");
    expect(stderr).toMatch(/\d\. Load imbalance.*MPI_Allreduce, flame\.c:\d+/s);
    expect(stderr).toMatch(/rankscope \w+ flame(-\d)?\.rankscope/);
  });

  test("the tutorial's commands work, and say what the tutorial shows", inRealTime, async () => {
    const home = scratch();
    const tarball = `rankscope-${manifest.version}.tgz`;
    cpSync(join(project, tarball), join(home, tarball));
    const steps = await followTutorial(home);
    const lessons = [
      /Heat in the rod after 600 steps: 6\d{3}\.\d\d.*Load imbalance.*Rank 1 .* more in .*burn at flame\.c:33.*Outside MPI.*Call sites/s,
      /^before\.html$/m,
      /Heat in the rod/,
      /^Wall time .*^MPI_Allreduce .*flame\.c:40/ms,
    ];
    const ofRankscope = steps.filter(({ command }) => command.startsWith("rankscope"));
    for (const side of ["shown", "printed"] as const) {
      const texts = ofRankscope.map((step) => step[side].replace(/\n +/g, " "));
      expect(texts).toEqual(lessons.map((lesson) => expect.stringMatching(lesson)));
      expect(new Set(texts.join("\n").match(/^Heat in the rod.*/gm)).size).toBe(1);
    }
  });

  test("the examples of the library's manual print what it says", () => checkLibraryManual(project));

  test("the library comes with its types", async () => {
    const source =
      'import { profileCommand } from "rankscope";\nconst wrong: string = (await profileCommand([])).exitStatus;\n';
    writeFileSync(join(project, "use.ts"), source);
    const types = ["--types", "node", "--typeRoots", join(root, "node_modules/@types")];
    const options = ["--noEmit", "--strict", "--module", "nodenext", ...types];
    const { stdout } = await execute([join(root, "node_modules/.bin/tsc"), ...options, "use.ts"], { cwd: project });
    expect(stdout.trim().split("\n")).toEqual([
      expect.stringMatching(/^use\.ts\(2,.*'number' is not assignable to type 'string'/),
    ]);
  });
});
