import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { header } from "../src/record/layout/host.ts";
import { statusOf } from "../src/system/processes.ts";
import { canMount } from "./support/cluster.ts";
import {
  cli,
  compile,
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
import { eventually } from "./support/patience.ts";
import { expectRing, hostFiles, jobsOf, printed, ring } from "./support/ring.ts";
import { readTables } from "./support/tables.ts";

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

  test.each(["abort", "exit"])("are copied out by a rank that ends the job with %s", async (how) => {
    const job = startRun(mpi, "always", launch(mpi, 2, [ring(mpi), how]));
    expect((await job.ended).status).not.toBe(0);
    await expectRing(job.run, 2, "incomplete");
  });

  test("lose nothing when a rank crashes, also where only `env` was used", async () => {
    const cwd = scratch();
    const words = [process.execPath, cli, "env", "--stage", "always", "--mpicc", mpi.mpicc, "-o", "out"];
    const job = launch(mpi, 2, [compile(mpi, "job/troubles.c"), "crashes"]).join(" ");
    const { status } = await execute(["sh", "-c", `eval "$("$@")"; ${job}`, "sh", ...words], { cwd });
    expect(status).not.toBe(0);
    await eventually(async () => {
      const tables = await readTables(join(cwd, "out"));
      expect([tables.run.dataAgeSeconds, tables.callsOf(1).Barrier]).toEqual([null, [1, 0, 0]]);
    });
  });
});

/** The processes that hold a staged file of this rank's. */
function sharersOf(pid: string): string[] {
  const line = `find -L /proc/[0-9]*/fd -maxdepth 1 -samefile "$(find /proc/${pid}/fd -lname '/memfd:rankscope*')"`;
  return spawnSync("sh", ["-c", line], { encoding: "utf8" }).stdout.match(/(?<=proc\/)\d+/g) ?? [];
}

describe("the copier", () => {
  async function holding() {
    const job = startRun(mpich, "always", launch(mpich, 2, [ring(mpich), "hold", "go"]));
    const ranks = await printed(job, /holding (\d+)/, 2);
    const others = sharersOf(ranks[0]).filter((pid) => !ranks.includes(pid));
    expect(others).toHaveLength(1);
    return { job, ranks, copier: Number(others[0]) };
  }

  test("does not look like a rank, makes a final copy when all are killed, and then ends", async () => {
    const { job, ranks, copier } = await holding();
    expect(readFileSync(`/proc/${copier}/cmdline`, "utf8")).not.toContain("ring");
    for (const pid of ranks) spawnSync("kill", ["-KILL", pid]);
    await job.ended;
    expect((await expectRing(job.run, 2, "incomplete")).run.dataAgeSeconds).toBeNull();
    await eventually(() => expect(statusOf(copier)?.state ?? "Z").toBe("Z"));
  });

  test("may be killed: the ranks then copy, and after a crash the run says how old it is", async () => {
    const { job, ranks, copier } = await holding();
    process.kill(copier, "SIGKILL");
    const killedAt = BigInt(Date.now()) * 1_000_000n;
    await eventually(() => expect(copiedAt(job.run)).toBeGreaterThan(killedAt));
    process.kill(Number(ranks[0]), "SIGKILL");
    await job.ended;
    expect((await expectRing(job.run, 2, "incomplete")).run.dataAgeSeconds).toBeGreaterThan(0);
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

describe("while ranks wait in Init for one that never comes", () => {
  let job: ReturnType<typeof startRun>;
  let pids: string[];
  const filesOf = (pid: string) => readdirSync(`/proc/${pid}/fd`).map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`));

  /** A file may be closed between the listing and the reading of its link. */
  const heldFiles = () => eventually(() => pids.flatMap(filesOf));

  beforeAll(async () => {
    const early = launch(mpich, 2, ["sh", "-c", 'echo early $$; exec "$0"', ring(mpich)]);
    job = startRun(mpich, "always", [...early, ":", "-n", "1", "sleep", "100"]);
    pids = await printed(job, /early (\d+)/, 2);
    for (const pid of pids) await eventually(() => expect(filesOf(pid).join()).toContain("memfd:rankscope"));
  });
  afterAll(async () => {
    process.kill(Number(pids[0]), "SIGKILL");
    await job.ended;
  });

  test("their memory is shared but has no name, so that killing them cannot leave it behind", async () => {
    await eventually(() => expect(readFileSync(hostFiles(job.run)[0]).readUInt32LE(header.at.attached)).toBe(2));
    expect(hostFiles(job.run)).toHaveLength(1);
    expect((await heldFiles()).filter((file) => file.startsWith("/dev/shm/rankscope"))).toEqual([]);
  });

  test.runIf(process.getuid?.() === 0)("it is handed to no other user (needs root)", async () => {
    const held = await eventually(() => sharersOf(pids[0]).flatMap(filesOf));
    const sockets = [...readFileSync("/proc/net/unix", "utf8").matchAll(/ (\d+) @(rankscope-[\w-]+)/g)];
    const name = sockets.find(([, inode]) => held.includes(`socket:[${inode}]`))?.[2] ?? "";
    const asking = [
      "import socket, sys",
      "end = socket.socket(socket.AF_UNIX)",
      "end.connect(('\\0' + sys.argv[1]).ljust(108, '\\0'))",
      "print(len(socket.recv_fds(end, 1, 1)[1]))",
    ].join("\n");
    const filesGivenTo = (uid: number) =>
      Number(execFileSync("/usr/bin/python3", ["-c", asking, name], { uid, cwd: "/", timeout: 30_000 }));
    expect([filesGivenTo(0), filesGivenTo(65534)]).toEqual([1, 0]);
  });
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
      ["nearly full", "cat /dev/zero >mount/filler 2>/dev/null; truncate -s -8K mount/filler", /No space left/],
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
