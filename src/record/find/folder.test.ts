import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { HostWriter, writeRun } from "../../../test/support/host-writer.ts";
import { root, scratch } from "../../../test/support/mpi.ts";
import { ringHosts, rowsOf } from "../../../test/support/sample-run.ts";
import { listJobs, open, pack } from "../../library/open.ts";
import { findRun } from "../find/folder.ts";
import { textTopic } from "../layout/host.ts";
import { writeRunRecord } from "../storage/run-record.ts";

const failure = (path) => open(path).catch((error) => `${error.message}\n${error.cure}`);

/** The job that started later has the name that sorts first. */
function twoJobs() {
  const late = new HostWriter("n1");
  late.rank(0, 1, { process: { originRealtime: 18n * 10n ** 17n } }).text(textTopic.command, "./post\0a b\0");
  return writeRun(writeRun(scratch(), [late], {}, "a"), ringHosts([..."xy"]), { exitStatus: 1 }, "b");
}

it("keeps what the launch knew", async () => {
  const folder = scratch();
  await writeRunRecord(folder, { command: ["a", "b c"], startedAt: 5, signal: "SIGKILL" });
  const launch = { command: ["a", "b c"], startedAt: 5, endedAt: null, exitStatus: null, signal: "SIGKILL" };
  expect(await findRun(folder)).toMatchObject({ launch, jobs: [] });
  expect(await findRun(scratch())).toBeNull();
  expect(await findRun(join(folder, "run.json"))).toBeNull();
});

it("leaves alone another tool's folder that has a `jobs` and a `run.json`", async () => {
  const folder = scratch();
  mkdirSync(join(folder, "jobs"));
  for (const name of ["run.json", "profile.0.0.0"]) writeFileSync(join(folder, name), '{"format": 7}');
  expect([await findRun(folder), await findRun(join(folder, "profile.0.0.0"))]).toEqual([null, null]);
});

it("gives the likely reasons for a run without MPI calls", async () => {
  expect(await failure(writeRun(scratch(), [], { endedAt: 1 }))).toMatch(/No MPI call.*linked statically.*LD_PRELOAD/s);
});

it("lists several jobs in order of starting, and opens each by number or by folder", async () => {
  const run = twoJobs();
  expect(await failure(run)).toContain(`${run}/1  2 ranks  ./ring\n${run}/2  1 rank  ./post 'a b'`);
  expect(await listJobs(run)).toEqual([`${run}/1`, `${run}/2`]);
  for (const path of [`${run}/2`, `${run}/2/`, `${run}/jobs/a`]) {
    expect((await open(path)).profile.run).toMatchObject({ command: "./post 'a b'", exitStatus: null });
  }
  expect(await failure(`${run}/3`)).toMatch(/no job 3.*1 to 2/s);
});

it("opens the jobs of a packed run, and packs one job alone", async () => {
  const [run, all, one] = [twoJobs(), join(scratch(), "all.tgz"), join(scratch(), "one.tgz")];
  await pack(run, all);
  await pack(`${all}/2`, one);
  expect(await listJobs(all)).toEqual([`${all}/1`, `${all}/2`]);
  expect((await open(`${all}/jobs/b`)).profile.run.ranks).toBe(2);
  expect((await open(one)).profile.run).toMatchObject({ command: "./post 'a b'", exitStatus: null });
});

it("opens a job's folder that was copied out of its run", async () => {
  const copy = scratch();
  cpSync(join(twoJobs(), "jobs/b"), copy, { recursive: true });
  expect((await open(copy)).profile.run).toMatchObject({ command: "./ring", status: "complete" });
});

it("reads the counters whatever run.json holds, and ignores stray files", async () => {
  const run = writeRun(scratch(), ringHosts([..."xy"]));
  mkdirSync(join(run, "jobs/empty"));
  for (const name of ["x.1f.host.part", "._x.host"]) writeFileSync(join(run, "jobs/job", name), "half");
  for (const text of ["", "null", '{"command": [1], "endedAt": "x"}', '{"format": 1, "comm']) {
    writeFileSync(join(run, "run.json"), text);
    expect((await open(run)).profile).toMatchObject({ run: { command: "./ring", status: "complete" }, notes: [] });
  }
});

it("refuses a newer format, naming both versions", async () => {
  const host = new HostWriter("n1", { version: 2 });
  host.rank(0, 1);
  const run = writeRun(scratch(), [host]);
  expect(await failure(run)).toMatch(/n1.host has format version 2, but .* up to version 1/);
  writeFileSync(join(run, "run.json"), '{"format": 3}');
  expect(await failure(run)).toMatch(/run.json has format version 3, but .* up to version 1/);
});

it("refuses more ranks than the stated limit", async () => {
  const host = new HostWriter("n1");
  host.rank(0, 2 ** 30);
  expect(await failure(writeRun(scratch(), [host]))).toMatch(/1073741824 ranks, and at most 2097152/);
});

it("takes no large size from one record alone", async () => {
  const host = new HostWriter("n1");
  host.rank(0, 2 ** 20, { process: { launcherSize: 1 } });
  expect(await failure(writeRun(scratch(), [host]))).toMatch(/no readable data of any rank/);
});

it("reads a run that was recorded in format version 1", async () => {
  const { profile, replay } = await open(join(root, "test/fixtures/format-1.tgz"));
  expect(replay?.summary.messages.matched).toBe(20);
  expect(profile).toMatchObject({ run: { ranks: 2, status: "complete", mpi: "Open MPI v4.1.4" }, notes: [] });
  expect(rowsOf(profile, profile.peers)).toMatchObject(
    [0, 1].map(() => ({ sentCount: 10, sentBytes: 440, receivedBytes: 440 })),
  );
  const receive = profile.paths.find((path) => profile.functions[path.function].name === "MPI_Irecv");
  expect(receive).toMatchObject({
    count: 20,
    receivedBytes: 880,
    frames: [
      { symbol: "swap", line: 7 },
      { symbol: "main", line: 16 },
    ],
  });
});
