import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { writeRun } from "../../test/support/host-writer.ts";
import { root, scratch } from "../../test/support/mpi.ts";
import { ringHosts } from "../../test/support/sample-run.ts";
import { writeWhole } from "./output.ts";

const run = writeRun(scratch(), ringHosts(["a", "b"]), { endedAt: 1.8e9 });

function inShell(prelude, words, cwd = scratch()) {
  const command = [process.execPath, join(root, "dist/cli.cjs"), ...words];
  const { status, stderr } = spawnSync("sh", ["-c", `${prelude}; exec "$@"`, "sh", ...command], {
    cwd,
    timeout: 60_000,
  });
  return { status, stderr: `${stderr}`, left: readdirSync(cwd) };
}

it.each([["pack"], ["view", "--no-open"], ...["json", "csv", "tau"].map((format) => ["export", "--to", format])])(
  "%s %s %s names the path and the limit that stopped it, and leaves nothing",
  (...words) => {
    expect(inShell("ulimit -f 0", [...words, run, "-o", "out"])).toEqual({
      status: 2,
      stderr: expect.stringMatching(/Cannot write \S*out: it would pass the limit.*\n.*ulimit -f/),
      left: [],
    });
  },
);

it("says that the disk is full, for a device and for standard output", () => {
  expect(inShell(":", ["pack", run, "-o", "/dev/full"]).stderr).toMatch(/Cannot write \/dev\/full: the disk is full/);
  expect(inShell("exec >/dev/full", ["export", run, "--to", "json"]).stderr).toMatch(
    /^rankscope: Cannot write standard output: the disk is full.\n.*Free some space.*\n$/,
  );
});

it("does not blame the output for a failure to read", async () => {
  const write = async () => void readFileSync("/no/such/input");
  await expect(writeWhole(join(scratch(), "out"), false, write)).rejects.toThrow(/^ENOENT.*input/);
});
