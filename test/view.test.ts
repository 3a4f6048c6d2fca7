import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { rankscope, scratch } from "./support/mpi.ts";
import { writeSyntheticRun } from "./support/synthetic.ts";

let run: string;

beforeAll(() => {
  run = writeSyntheticRun(join(scratch(), "my app.rankscope"), { ranks: 4, paths: 12, peers: 2 });
});

const view = (cwd: string, words: string[], env = {}) => rankscope(["view", ...words], { cwd, env });

test("writes a file named after the run, and replaces only an earlier page of the same run", async () => {
  const cwd = scratch();
  expect(await view(cwd, [run])).toMatchObject({ status: 0, stdout: "my app.html\n", stderr: "" });
  expect(await view(cwd, [run])).toMatchObject({ status: 0 });

  const page = readFileSync(join(cwd, "my app.html"), "utf8");
  const other = writeSyntheticRun(join(scratch(), "other"), { ranks: 2, paths: 12, peers: 2 });
  const refused = await view(cwd, [other, "-o", "my app.html"]);
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining("already exists") });
  expect(readFileSync(join(cwd, "my app.html"), "utf8")).toBe(page);
  expect(await view(cwd, [other, "-o", "my app.html", "--force"])).toMatchObject({ status: 0 });
  expect(readFileSync(join(cwd, "my app.html"), "utf8")).not.toBe(page);
});

test("refuses a window of a run without a trace, and leaves no file", async () => {
  const cwd = scratch();
  expect(await view(cwd, [run, "--from", "1"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--trace"),
  });
  expect(existsSync(join(cwd, "my app.html"))).toBe(false);
});

describe.runIf(process.platform === "linux")("opening", () => {
  test("happens only on a desktop", async () => {
    const cwd = scratch();
    const log = join(cwd, "opened");
    writeFileSync(join(cwd, "xdg-open"), `#!/bin/sh\necho "$1" >> ${log}\n`, { mode: 0o755 });
    const PATH = `${cwd}:${process.env.PATH}`;
    await view(cwd, [run, "-o", "headless.html"], { PATH });
    await view(cwd, [run, "-o", "remote.html"], { PATH, DISPLAY: ":7", SSH_CONNECTION: "a 1 b 2" });
    await view(cwd, [run, "-o", "declined.html", "--no-open"], { PATH, DISPLAY: ":7" });
    await view(cwd, [run, "-o", "shown.html"], { PATH, DISPLAY: ":7" });
    await expect.poll(() => readFileSync(log, "utf8")).toBe(`${join(cwd, "shown.html")}\n`);
  });
});
