/** Each MPI job gets a folder of its own, and its ranks agree on whether the probe may communicate. */
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { open } from "../src/index.ts";
import { canMount } from "./support/cluster.ts";
import { compile, mpich, openmpi, politeEnvironment, profile, rankscope, scratch } from "./support/mpi.ts";
import { expectRing, hostFiles, jobsOf, ring, script } from "./support/ring.ts";
import { readTables } from "./support/tables.ts";

const hydra = mpich.mpirun;
const communicating = ["--trace", "--probe-waits"];
const outsideMpiexec = "probe=$LD_PRELOAD; unset LD_PRELOAD";
const withoutRollCall = /could not confirm that every rank/;

/** Runs shell lines, in which `$ring` is the test program. Gives the jobs in the order in which they started. */
async function jobsFrom(mpi, lines: string, flags = communicating) {
  const cwd = scratch();
  // With a range of ports, as behind a firewall, Hydra takes the same one again.
  const first = 20000 + (process.pid % 400) * 20;
  const env = { ...politeEnvironment(mpi), ring: ring(mpi), MPIEXEC_PORT_RANGE: `${first}:${first + 19}` };
  const words = ["run", "-q", "--mpicc", mpi.mpicc, ...flags, "-o", "out", script(lines)];
  const { status, stderr } = await rankscope(words, { cwd, env });
  expect(status, stderr).toBe(0);
  return jobsOf(join(cwd, "out"));
}

async function expectWhole(jobs, sizes: number[], rollCall = true) {
  expect(jobs.map(({ ranks }) => ranks)).toEqual(sizes);
  for (const { path, ranks } of jobs) {
    const { notes } = await expectRing(path, ranks);
    expect(notes.filter(({ kind }) => kind === "doubled-ranks")).toEqual([]);
    expect(notes.some(({ message }) => withoutRollCall.test(message))).toBe(!rollCall);
  }
}

describe("launches by Hydra with the same port are a job each", () => {
  test.each([
    ["by default", "", []],
    ["with modes that communicate", "", communicating],
    ["where the probe is not in mpiexec", `-genv LD_PRELOAD "$probe"`, communicating],
    ["and there with -pmi-port", `-genv LD_PRELOAD "$probe" -pmi-port`, communicating],
  ])("%s", async (_, option, flags) => {
    const lines = `${option && outsideMpiexec}\nfor n in 1 2 4 2; do ${hydra} ${option} -n $n sh -c '$ring; true'; done`;
    await expectWhole(await jobsFrom(mpich, lines, flags), [1, 2, 4, 2]);
  });

  /** Hydra starts a proxy for each address, and each rank takes a host name of its own. */
  const onHosts = (hosts: string, option = "") =>
    `${hydra} ${option} -launcher fork -hosts ${hosts} -n 3 unshare -u sh -c 'hostname h$PMI_RANK; exec $ring'`;
  const twoHosts = "127.0.0.1:2,127.0.0.2:1";

  test.runIf(canMount)("also on more hosts than before, where the probe is not in mpiexec (needs root)", async () => {
    const launches = [twoHosts, "127.0.0.1,127.0.0.2,127.0.0.3", twoHosts].map((hosts) =>
      onHosts(hosts, '-genv LD_PRELOAD "$probe"'),
    );
    await expectWhole(await jobsFrom(mpich, [outsideMpiexec, ...launches].join("\n")), [3, 3, 3]);
  });

  test.runIf(canMount)("also after a launch that died in Init before all hosts had come (needs root)", async () => {
    const lines = [
      `${hydra} -launcher fork -hosts ${twoHosts} -n 1 $ring : -n 2 sleep 100 &`,
      "until dead=$(ls out/jobs/*/*.host); do sleep 0.1; done; kill $!; wait",
      onHosts(twoHosts),
      'rm "$dead"',
    ];
    await expectWhole(await jobsFrom(mpich, lines.join("\n")), [3]);
  });

  test.runIf(canMount)(
    "ranks that cannot see their proxy hold a roll call only if mpiexec has the probe (needs root)",
    async () => {
      const contained = (option: string) =>
        `UCX_TLS=self,sysv ${hydra} ${option} -n 2 unshare --pid --fork --mount-proc $ring\n`.repeat(2);
      const jobs = await jobsFrom(
        mpich,
        `${contained("")}${outsideMpiexec}\n${contained('-genv LD_PRELOAD "$probe"')}`,
      );
      await expectWhole(jobs.slice(0, 2), [2, 2]);
      await expectWhole(jobs.slice(2), [2, 2], false);
    },
  );
});

test.runIf(canMount)("so are launches by an mpirun of Open MPI that always has the same pid (needs root)", async () => {
  const lines = `for n in 1 2 2; do unshare --pid --fork --mount-proc ${openmpi.mpirun} -n $n $ring; done`;
  await expectWhole(await jobsFrom(openmpi, lines), [1, 2, 2]);
});

test("and launches by Hydra at the same time", async () => {
  const lines = [
    // Launches that start together race for the first port of a range, and Hydra gives up when it loses.
    "unset MPIEXEC_PORT_RANGE",
    `for n in 1 2 3; do ${hydra} -n 2 $ring & launches="$launches $!"; done`,
    "for launch in $launches; do wait $launch || exit; done",
  ];
  await expectWhole(await jobsFrom(mpich, lines.join("\n")), [2, 2, 2]);
});

test("and programs that run at the same time inside a step of one task", async () => {
  const step = "export SLURM_JOB_ID=1 SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1";
  await expectWhole(await jobsFrom(mpich, `${step}; $ring & $ring & $ring; wait`), [1, 1, 1]);
});

test("ranks of one host that ask for different modes add no barriers, and the report does not say that they did", async () => {
  const differing = ["sh", "-c", '[ $PMI_RANK = 0 ] || export RANKSCOPE_PROBE_WAITS= RANKSCOPE_TRACE=1; exec "$0"'];
  const job = await profile(mpich, 2, [...differing, ring(mpich)], { flags: ["--probe-waits"] });
  expect([job.status, job.stdout]).toEqual([0, "ring of 2\n"]);
  expect(job.stderr.replace(/\s+/g, " ")).toMatch(withoutRollCall);
  expect(job.stderr).not.toMatch(/a\s+barrier\s+before/);
});

describe.runIf(canMount)("where each rank has a file of its own (needs root)", () => {
  const apart = ["unshare", "--net"];
  const flags = [...communicating, "--mpicc", mpich.mpicc, "--stage", "always"];

  test("the roll call finds them all", async () => {
    const job = await profile(mpich, 3, [...apart, ring(mpich)], { flags });
    expect(hostFiles(job.run)).toHaveLength(3);
    await expectWhole(await jobsOf(job.run), [3]);
  });

  test.each(["exhausts_heap", "sends_in_finalize"])("clocks are compared in Finalize though one %s", async (name) => {
    const job = await profile(mpich, 2, [...apart, compile(mpich, "job/troubles.c"), name], { flags });
    expect([job.status, job.stdout], job.stderr).toEqual([0, "2 ranks\n"]);
    expect((await readTables(job.run)).notes).not.toMatch(withoutRollCall);
  });

  test("clocks that are days apart are compared along a tree", async () => {
    const shifted = ["sh", "-c", 'exec unshare --time --monotonic "$PMI_RANK"00000 --fork "$@"', "sh"];
    const job = await profile(mpich, 7, [...apart, ...shifted, "env", "RANKSCOPE_CLOCK=monotonic", ring(mpich)], {
      flags: ["--trace", "--mpicc", mpich.mpicc, "--stage", "always", "--limit", "2"],
    });
    const { clock } = (await open(job.run)).replay.summary;
    expect(clock.method).toBe("measured");
    expect(clock.uncertaintySeconds).toBeLessThan(1);
    expect(clock.largestCorrectionSeconds).toBeLessThanOrEqual(clock.uncertaintySeconds);
  });
});
