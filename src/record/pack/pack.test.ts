import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { saved } from "../../../test/support/formats.ts";
import { writeRun } from "../../../test/support/host-writer.ts";
import { rankscope, scratch } from "../../../test/support/mpi.ts";
import { ringHosts } from "../../../test/support/sample-run.ts";
import { open, pack } from "../../library/open.ts";
import { blockBytes, packBlock } from "./block.ts";
import { packedFiles } from "./read.ts";

const longName = "h".repeat(120);
const run = writeRun(scratch(), ringHosts(["a", "a", "b", longName]), { endedAt: 1.8e9 });
const intact = (await open(run)).profile;
const packed = join(scratch(), "ring.tgz");
await pack(run, packed);

const block = (name, index = 0) => packBlock({ name, index, skip: 0, bytes: 2 }, Buffer.from("{}"));

it("reads as its folder does", async () => {
  expect((await open(packed)).profile).toEqual(intact);
});

it("unpacks with tar", async () => {
  const cwd = scratch();
  execFileSync("tar", ["xzf", packed], { cwd });
  expect(readdirSync(join(cwd, "ring/jobs/job")).sort()).toEqual([
    "a.host",
    "b.host",
    `${longName}.host`,
    "symbols.json",
  ]);
  expect((await open(join(cwd, "ring"))).profile).toEqual(intact);
});

it("reads any stretch of a file of several blocks", async () => {
  const [folder, file] = [writeRun(scratch(), ringHosts(["a"])), join(scratch(), "x.tgz")];
  const data = Buffer.alloc(2.5 * blockBytes, createHash("sha512").digest().subarray(0, 61));
  writeFileSync(join(folder, "jobs/job/a.extra"), data);
  await pack(folder, file);
  const files = packedFiles(file).folder("jobs").folder("job");
  fc.assert(
    fc.property(fc.noBias(fc.nat(3 * blockBytes)), fc.noBias(fc.nat(2 * blockBytes)), (start, length) => {
      const into = Buffer.alloc(length);
      return into.subarray(0, files.read("a.extra", into, start)).equals(data.subarray(start, start + length));
    }),
    { numRuns: 20 },
  );
});

it("ignores names that lead out of the run", async () => {
  const blocks = await Promise.all(["../x", "/x", "jobs/../../x", "x"].map((name) => block(name)));
  const files = packedFiles(saved(Buffer.concat(blocks)));
  expect([files.list(), files.folders()]).toEqual([[{ name: "x", bytes: 2 }], []]);
});

it("refuses a file that claims more than it can hold", async () => {
  await expect(open(saved(await block("jobs/job/a.host", 4000)))).rejects.toThrow(/claims more than/);
});

it("is made by the command, of runs alone", async () => {
  const cwd = scratch();
  expect(await rankscope(["pack", run, "-o", "a b.tgz"], { cwd })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("rankscope report 'a b.tgz'"),
  });
  expect((await rankscope(["pack", scratch()], { cwd })).stderr).toMatch(/is not a run folder/);
  expect(readdirSync(cwd)).toEqual(["a b.tgz"]);
});
