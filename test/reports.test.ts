/** `report`, `diff` and `scaling` as a user types them, on runs with made-up times. */
import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { HostWriter, type RankSpec, writeRun } from "./support/host-writer.ts";
import { rankscope, rankscopeJson, scratch } from "./support/mpi.ts";
import { ringHosts } from "./support/sample-run.ts";

function timed(ranks: number, spec: RankSpec): string {
  const host = new HostWriter("n1");
  for (let rank = 0; rank < ranks; rank++)
    host.rank(rank, ranks, spec).counter({ call: "MPI_Barrier a.c:4", seconds: 0.1 });
  return writeRun(scratch(), [host], { endedAt: 0 });
}

test("report shows the tables that are asked for, as text and as JSON", async () => {
  const run = writeRun(scratch(), ringHosts(["n1", "n1", "n2", "n2"]));
  const { stdout } = await rankscope(["report", run, "--all", "--top", "3"]);
  for (const title of [
    "Ranks  3 of 4",
    "Functions",
    "Call sites",
    "Call paths",
    "Peers",
    "Message sizes",
    "Communicators",
  ]) {
    expect(stdout).toContain(`\n${title}`);
  }
  const json = await rankscopeJson(["report", run, "--rank", "2", "--json"]);
  expect(json.ranks.rows).toMatchObject([{ rank: 2, host: "n2", wallSeconds: 12 }]);
  expect(json.peers.rows.map(({ peer }) => peer).sort()).toEqual([1, 3]);
  expect(json.efficiency.parallel).toBeCloseTo(json.efficiency.loadBalance * json.efficiency.communication);
  expect(await rankscope(["report", run, "--rank", "9"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("no rank 9"),
  });
});

test("diff --fail-above passes a small change, and fails a large one or a run that crashed", async () => {
  const [before, after] = [timed(2, { wall: 10 }), timed(2, { wall: 11 })];
  const status = async (run: string, percent: string) =>
    (await rankscope(["diff", before, run, "--fail-above", percent])).status;
  expect([await status(after, "15"), await status(after, "5%")]).toEqual([0, 1]);
  expect(await status(timed(2, { wall: 1, state: "aborted" }), "5")).toBe(2);
});

test("scaling prints its table and writes its page", async () => {
  const page = join(scratch(), "scaling.html");
  const { stdout, status } = await rankscope([
    "scaling",
    timed(4, { wall: 4 }),
    timed(1, { wall: 12 }),
    "--html",
    page,
  ]);
  expect(status).toBe(0);
  expect(stdout).toMatch(/^ +4 +4.00 s +3.00× +4.00× +75%/m);
  expect(readFileSync(page, "utf8")).toMatch(/^<!doctype html>/i);
});

test("scaling takes all the jobs of one run", async () => {
  const [run, other] = [timed(1, { wall: 12 }), timed(4, { wall: 4 })];
  renameSync(join(other, "jobs/job"), join(run, "jobs/second"));
  const { points } = await rankscopeJson(["scaling", run, "--json"]);
  expect(points.map(({ ranks }) => ranks)).toEqual([1, 4]);
});
