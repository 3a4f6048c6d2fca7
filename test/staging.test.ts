import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { header } from "../src/record/layout/host.ts";
import { canMount } from "./support/cluster.ts";
import {
  cli,
  execute,
  launch,
  type Mpi,
  mpich,
  mpis,
  openmpi,
  politeEnvironment,
  scratch,
  start,
} from "./support/mpi.ts";
import { eventually, expectRing, hostFiles, jobsOf, printed, ring } from "./support/ring.ts";

const stages = ["always", "never"];

function startRun(mpi: Mpi, stage: string, command: readonly string[]) {
  const cwd = scratch();
  const words = ["run", "-q", "--stage", stage, "-o", "out", "--", ...command];
  const job = start([process.execPath, cli, ...words], { cwd, env: politeEnvironment(mpi) });
  return { ...job, run: join(cwd, "out"), release: () => writeFileSync(join(cwd, "go"), "") };
}

const copiedAt = (run: string): bigint => readFileSync(hostFiles(run)[0]).readBigUInt64LE(header.at.copiedAt);

describe.each(mpis)("counters staged in memory under $name", (mpi) => {
  test("are copied out while the job runs and at its end, into one file", async () => {
    const job = startRun(mpi, "always", launch(mpi, 4, [ring(mpi), "hold", "go"]));
    await eventually(() => expectRing(job.run, 4, "running"));
    job.release();
    expect(await job.ended).toMatchObject({ status: 0, stderr: expect.not.stringContaining("The job goes on") });
    expect((await expectRing(job.run, 4, "complete", 10)).run.dataAgeSeconds).toBeNull();
    expect(hostFiles(job.run)).toHaveLength(1);
  });

  test.each([
    ["abort", 7],
    ["exit", 3],
  ])("are copied out by a rank that ends the job with %s", async (how, status) => {
    const job = startRun(mpi, "always", launch(mpi, 2, [ring(mpi), how]));
    expect((await job.ended).status).toBeOneOf([status, 9]);
    await expectRing(job.run, 2, "incomplete");
  });
});

test("the copying goes on whichever rank dies", async () => {
  const job = startRun(openmpi, "always", launch(openmpi, 3, ["--enable-recovery", ring(openmpi), "hold", "go"]));
  const pids = (await printed(job, /holding (\d+)/, 3)).map(Number).sort((a, b) => a - b);
  for (const pid of pids) {
    const before = copiedAt(job.run);
    await eventually(() => expect(copiedAt(job.run)).toBeGreaterThan(before));
    process.kill(pid, "SIGKILL");
  }
  await job.ended;
  await expectRing(job.run, 3, "incomplete");
});

test("the memory has no name, so that not even a job killed in Init can leave it behind", async () => {
  const waiting = ["-n", "1", "sh", "-c", "echo late $$; exec sleep 100"];
  const early = ["sh", "-c", 'echo early $$; exec "$0"', ring(mpich)];
  const job = startRun(mpich, "always", [...launch(mpich, 2, early), ":", ...waiting]);
  const pids = await printed(job, /early (\d+)/, 2);
  const filesOf = (pid: string) => readdirSync(`/proc/${pid}/fd`).map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`));
  for (const pid of pids) {
    await eventually(() =>
      expect(filesOf(pid).filter((file) => /^\/(memfd:|dev\/shm\/)rankscope/.test(file))).toEqual([
        "/memfd:rankscope (deleted)",
      ]),
    );
  }
  process.kill(Number(pids[0]), "SIGKILL");
  expect((await job.ended).stderr).not.toContain("internal error");
  expect(hostFiles(job.run)).toHaveLength(1);
});

describe.each(stages)("with --stage %s", (stage) => {
  test("launches that give their ranks no identity at all become a job each", async () => {
    const line = `${mpich.mpirun} -pmi-port -n 2 sh -c '"$0"; true' ${ring(mpich)}`;
    const job = startRun(mpich, stage, ["sh", "-c", `${line} && ${line} && ${line}`]);
    expect((await job.ended).status).toBe(0);
    const jobs = await jobsOf(job.run);
    expect(jobs).toHaveLength(3);
    for (const { path } of jobs) await expectRing(path, 2);
  });

  test("so do programs without a launcher that inherit one step's variables from Slurm", async () => {
    const step = ["env", "SLURM_JOB_ID=1", "SLURM_STEP_ID=0", "SLURM_PROCID=0"];
    const job = startRun(mpich, stage, [...step, "sh", "-c", '"$0" && "$0"', ring(mpich)]);
    expect((await job.ended).status).toBe(0);
    const jobs = await jobsOf(job.run);
    expect(jobs).toHaveLength(2);
    for (const { path } of jobs) await expectRing(path, 1);
  });

  test("a job whose run folder is removed ends as it would have, with one warning", async () => {
    const job = startRun(openmpi, stage, launch(openmpi, 2, [ring(openmpi), "hold", "go"]));
    await printed(job, /holding/, 2);
    rmSync(job.run, { recursive: true, maxRetries: 5 });
    job.release();
    const { status, stdout, stderr } = await job.ended;
    expect([status, stdout.includes("ring of 2"), existsSync(job.run)]).toEqual([0, true, false]);
    expect(stderr.match(/The job goes on/g)).toHaveLength(1);
    expect(stderr).toContain("was removed while the job ran");
  });
});

describe.skipIf(!canMount)("on awkward file systems (needs root)", () => {
  /** `setUp` and `spoil` are shell lines, run before rankscope and between it and the job. */
  function runOn(setUp: string, spoil: string, stage: string) {
    const cwd = scratch();
    for (const name of ["disk", "mount"]) mkdirSync(join(cwd, name));
    const job = ["sh", "-c", `${spoil}; exec "$@"`, "sh", ...launch(openmpi, 2, [ring(openmpi)])];
    const run = [process.execPath, cli, "run", "--mpicc", openmpi.mpicc, "--stage", stage, "-o", "mount/out", ...job];
    const apart = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];
    return { cwd, ended: execute([...apart, "sh", "-c", `${setUp} && "$@"`, "sh", ...run], { cwd }) };
  }

  const small = "mount -t tmpfs -o size=1m tmpfs mount";
  describe.each(stages)("with --stage %s", (stage) => {
    test.each([
      ["full", "cat /dev/zero >mount/filler 2>/dev/null", /No space left/],
      ["nearly full", "cat /dev/zero >mount/filler 2>/dev/null; truncate -s -12K mount/filler", /No space left/],
      ["read-only", "mount -o remount,ro mount", /Read-only/],
    ])("a job whose run folder is %s ends as it would have, with one warning", async (_, spoil, cause) => {
      const { status, stdout, stderr } = await runOn(small, spoil, stage).ended;
      expect([status, stdout]).toEqual([0, "ring of 2\n"]);
      expect(stderr.match(/.*The job goes on/g)).toEqual([expect.stringMatching(cause)]);
      expect(stderr).not.toContain("internal error");
    });
  });

  test("a folder that cannot be mapped gets copies, even where staging is turned off", async () => {
    const { cwd, ended } = runOn("bindfs -o direct_io disk mount", "true", "never");
    expect((await ended).status).toBe(0);
    await expectRing(join(cwd, "disk/out"), 2);
    expect(hostFiles(join(cwd, "disk/out"))).toHaveLength(1);
  });
});
