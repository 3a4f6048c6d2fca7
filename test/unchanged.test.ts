/** The probe and `run` leave a process as it would have been, and a rank that steps aside holds nobody up. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { HostFile } from "../src/record/host/host-file.ts";
import { addedCall, thread } from "../src/record/layout/state.ts";
import { cli, compile, execute, launch, mpich, mpis, openmpi, profile, scratch, start } from "./support/mpi.ts";
import { eventually } from "./support/patience.ts";
import { expectRing, hostFiles, ring } from "./support/ring.ts";
import { readTables } from "./support/tables.ts";

const troubles = (mpi, flags = []) => compile(mpi, "job/troubles.c", flags);
const communicating = ["--trace", "--probe-waits"];

describe("all that a process inherits or can observe is the same with and without rankscope", () => {
  const usual = ["env"];
  const unusual = [
    ...[
      "bash",
      "-c",
      'module() { :; }; export -f module; umask 027; ulimit -Sn 300; exec "$@" 3>&1 7</dev/zero 40>log',
    ],
    ...["bash", "env", "odd.name=1", "nice", "nohup", "env", "--ignore-signal=PIPE,XFSZ,INT,40"],
  ];
  const ours =
    /^variable (RANKSCOPE_(OUTPUT|STAGE|TRACE|PROBE_WAITS)|LD_PRELOAD|PYTHONPATH|\w*(OMPI|PMIX|SLURM|SRUN)_\w+)=/;

  test.each([
    ["from a plain caller", usual, []],
    ["from an unusual caller, with every mode on", unusual, [...communicating, "--stage", "always"]],
  ])("%s", async (_, caller, flags) => {
    const [cwd, program] = [scratch(), [compile(mpich, "job/state.c", ["-lm"]), "a b", ""]];
    const stateUnder = async (words) => {
      const { status, stdout, stderr } = await execute([...caller, ...words, ...program], { cwd });
      expect(status, stderr).toBe(0);
      return stdout.split("\n").filter((line) => !ours.test(line));
    };
    const bare = await stateUnder([]);
    expect(bare).toEqual(expect.arrayContaining(["-- in a child", "-- after MPI", "atexit ran"]));
    expect(await stateUnder([cli, "run", "-q", "-o", "out", ...flags, "--"])).toEqual(bare);
    expect((await readTables(join(cwd, "out"))).callsOf(0).Comm_rank[0]).toBe(20000);
  });
});

test("arguments and variables that are not UTF-8 reach the job byte for byte", async () => {
  const job = `sh -c 'printf "%s|" "$NAME" "$@" | od -An -tx1' sh $'caf\\xe9\\n' é $'caf\\xe8\\n' $'\\xef\\xbf\\xbd' "'"`;
  const under = (words) => execute(["bash", "-c", `NAME=$'M\\xfcller' ${words} ${job}`]);
  const bare = await under("");
  expect(bare.stdout).toContain("4d fc 6c");
  expect(await under(`${cli} run -q --mpicc ${openmpi.mpicc} --`)).toMatchObject({ status: 0, stdout: bare.stdout });
});

test("valgrind finds no error in a clean program", async () => {
  const checked = ["valgrind", "-q", "--error-exitcode=9", "--read-inline-info=no", ring(mpich)];
  const job = await profile(mpich, 1, checked, { flags: ["-q"] });
  expect(job.status, job.stderr).toBe(0);
  await expectRing(job.run, 1);
});

test("the probe's thread has room beside thread-local data of the size of a whole stack", async () => {
  // With 1 MiB for each thread, the C library would leave this one a few hundred bytes, or refuse to start it.
  for (const bytes of [2 ** 20 - 6144, 2 ** 20 + 3584]) {
    const program = troubles(openmpi, [`-DTHREAD_LOCAL_BYTES=${bytes}`]);
    const words = ["sh", "-c", 'ulimit -s 1024; exec "$0" rests', program];
    const job = await profile(openmpi, 1, words, { flags: ["-q", "--mpicc", openmpi.mpicc, "--stage", "always"] });
    expect([job.status, job.stdout], job.stderr).toEqual([0, "1 ranks\n"]);
  }
});

test("the copier makes the last copy of a staged file where the last rank cannot", async () => {
  const flags = ["-q", "--mpicc", mpich.mpicc, "--stage", "always"];
  const job = await profile(mpich, 1, [troubles(mpich), "limits_file_size"], { flags });
  expect([job.status, job.stdout], job.stderr).toEqual([0, "1 ranks\n"]);
  const { callsOf, ranks } = await readTables(job.run);
  expect([ranks[0].finalized, callsOf(0).Barrier?.[0]]).toEqual([true, 2]);
});

describe.each(mpis)("under $name, with every mode that communicates, the job ends well where one rank", (mpi) => {
  async function survives(name, flags = [], command = []) {
    const job = await profile(mpi, 2, [...command, troubles(mpi), name], {
      flags: ["-q", "--mpicc", mpi.mpicc, ...communicating, ...flags],
    });
    expect([job.status, job.stdout], job.stderr).toEqual([0, "2 ranks\n"]);
    const tables = await readTables(job.run);
    expect(tables.callsOf(0).Allreduce).toEqual([1, 4, 4]);
    expect(tables.notes).not.toMatch(/could not confirm that every rank/);
    return { ...tables, warnings: job.stderr.match(/.*The job goes on/g) ?? [] };
  }

  test("runs out of memory", async () => {
    const { warnings, notes, ranks } = await survives("exhausts_heap");
    expect(warnings).toEqual([expect.stringMatching(/Cannot allocate memory/)]);
    expect(notes).toMatch(/Rank 1 could not add to .*\.host: memory ran out/);
    expect(ranks.map(({ finalized }) => finalized)).toEqual([true, true]);
  });

  test("meets the limit on file size", async () => {
    const { warnings, notes } = await survives("limits_file_size");
    expect(warnings[0]).toMatch(/cannot write \/\S+\.host \(File too large\).*ulimit -f/);
    expect(notes).toMatch(/Rank 1 could not add to \/\S+\.host: it would pass the limit.*ulimit -f/);
  });

  test.each(["never", "always"])(
    "closes the probe's descriptors, with --stage %s, and nothing is lost",
    async (when) => {
      const { warnings, callsOf, run } = await survives("closes_descriptors", ["--stage", when]);
      expect([warnings, run.status, run.waitMethod]).toEqual([[], "complete", "traced"]);
      expect(callsOf(1)).toMatchObject({ Barrier: [202, 0, 0], Comm_size: [60001, 0, 0] });
    },
  );

  test("pauses", async () => expect((await survives("pauses")).callsOf(1).Allreduce).toBeUndefined());

  test("excludes collectives", async () => {
    const excluding = [
      "sh",
      "-c",
      '[ "$PMI_RANK$PMIX_RANK" = 0 ] || export RANKSCOPE_EXCLUDE=collective; exec "$@"',
      "sh",
    ];
    expect((await survives("nothing", [], excluding)).callsOf(1).Allreduce).toBeUndefined();
  });

  test.runIf(mpi === mpich)("goes on in a forked child", () =>
    survives("goes_on_in_a_child", [], ["env", "UCX_TLS=self,sysv"]).then(() => undefined),
  );

  test.runIf(mpi === mpich)("has a closed pipe for stderr when the probe warns", async () => {
    expect((await survives("loses_its_stderr", ["--stage", "always"])).warnings).toEqual([]);
  });

  test.runIf(mpi === mpich)("has its trace cut by the limit on file size, which is named as the cause", async () => {
    const { warnings, notes, callsOf } = await survives("limits_trace_size");
    expect(warnings).toEqual([expect.stringMatching(/cannot write \/\S+\.trace \(File too large\).*ulimit -f/)]);
    expect(notes).toMatch(/Rank 1 could not add to \/\S+\.trace: it would pass the limit.*ulimit -f/);
    expect(notes).not.toMatch(/disk/);
    expect(callsOf(1).Comm_size[0]).toBe(300001);
  });
});

test("a thread's record tells when it is inside a call that measured waiting has added", async () => {
  const run = join(scratch(), "run");
  const words = [
    "run",
    "--probe-waits",
    "-o",
    run,
    ...launch(openmpi, 2, [troubles(openmpi), "broadcast_before_send"]),
  ];
  const job = start([process.execPath, cli, ...words]);
  await eventually(() => {
    const file = new HostFile("host", readFileSync(hostFiles(run)[0]));
    const added = file.processes.map((rank) => [rank.info.rank, file.u8(rank.refs(thread)[0], thread.at.addedCall)]);
    expect(Object.fromEntries(added)).toEqual({ 0: addedCall.barrier, 1: addedCall.messageProbe });
  }).finally(() => job.child.kill());
  await job.ended;
});
