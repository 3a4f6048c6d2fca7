import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { shellWord } from "../src/model/text.ts";
import { buildProbe } from "../src/probe/build.ts";
import { type Cluster, canMount, startCluster } from "./support/cluster.ts";
import { mpich, mpis, openmpi, politeEnvironment, scratch } from "./support/mpi.ts";
import { eventually } from "./support/patience.ts";
import { expectRing, hostFiles, jobsOf, printed, ring, script } from "./support/ring.ts";

describe.skipIf(!canMount)("on two hosts that share a network file system (needs root)", () => {
  let cluster: Cluster;
  let runs = 0;
  beforeAll(async () => {
    cluster = await startCluster();
  });
  afterAll(() => cluster?.stop());

  /** A new run folder, by its path in the cluster and by its path here. */
  function newRun() {
    const name = `run${++runs}`;
    return { there: join(cluster.shared, name), here: join(cluster.disk, name) };
  }

  async function expectOnBothHosts(job: string, status = "complete") {
    const profile = await expectRing(job, 4, status);
    expect([...profile.hosts].sort()).toEqual(["n1", "n2"]);
    return profile;
  }

  async function expectProfiled(command: readonly string[], env: NodeJS.ProcessEnv = {}) {
    const { there, here } = newRun();
    const outcome = await cluster.rankscope(["run", "-q", "-o", there, "--", ...command], { env }).ended;
    expect(outcome, outcome.stderr).toMatchObject({ status: 0, stdout: expect.stringContaining("ring of 4") });
    await expectOnBothHosts(here);
    return { ...outcome, here };
  }

  async function expectNothingLeftInMemory() {
    for (const host of ["n1", "n2"]) {
      const holders = "ls -A /dev/shm; cat /proc/[0-9]*/maps; ls -l /proc/[0-9]*/fd";
      await eventually(async () =>
        expect((await cluster.on(host, holders)).stdout).not.toMatch(/(^|memfd:)rankscope/m),
      );
    }
  }

  describe.each(mpis)("under $name", (mpi) => {
    test("every rank is profiled, into one file for each host", async () => {
      const { here } = await expectProfiled([...cluster.launcher(mpi), "-n", "4", ring(mpi)], politeEnvironment(mpi));
      const [job] = await jobsOf(here);
      expect(hostFiles(here).map((path) => basename(path))).toEqual(["n1.host", "n2.host"]);
      expect(job.dataAgeSeconds).toBeNull();
      await expectNothingLeftInMemory();
    });

    test("two jobs of one script stay apart", async () => {
      const { there, here } = newRun();
      const line = [...cluster.launcher(mpi), "-n", "4", ring(mpi)].join(" ");
      const words = ["run", "-o", there, script(`${line}\n${line}`)];
      expect((await cluster.rankscope(words, { env: politeEnvironment(mpi) }).ended).status).toBe(0);
      const jobs = await jobsOf(here);
      expect(jobs).toHaveLength(2);
      for (const { path } of jobs) await expectOnBothHosts(path);
    });

    test("after SIGKILL of all ranks each host makes a final copy, and no memory stays taken", async () => {
      const { there, here } = newRun();
      const command = [...cluster.launcher(mpi), "-n", "4", ring(mpi), "hold", "never"];
      const job = cluster.rankscope(["run", "-o", there, "--", ...command], { env: politeEnvironment(mpi) });
      const pids = await printed(job, /holding (\d+)/, 4);
      await cluster.on("n1", `kill -KILL ${pids.join(" ")}`);
      expect((await job.ended).status).not.toBe(0);
      expect((await expectOnBothHosts(here, "incomplete")).run.dataAgeSeconds).toBeNull();
      await expectNothingLeftInMemory();
    });
  });

  test("a cache with a space in its path serves ranks on other hosts", async () => {
    const cache = join(scratch(), "my cache");
    const built = dirname((await buildProbe({ mpicc: openmpi.mpicc })).path);
    mkdirSync(cache, { mode: 0o700 });
    cpSync(built, join(cache, basename(built)), { recursive: true });
    await expectProfiled([...cluster.launcher(openmpi), "-n", "4", ring(openmpi)], { RANKSCOPE_CACHE: cache });
  });

  describe("the launcher's own options", () => {
    const showing = ["sh", "-c", 'echo "$MINE $LD_PRELOAD"; exec "$0"'];
    const sections = (program: string[]) => ["-n", "1", ...program, ":", "-n", "3", ...program];

    test("Open MPI: -x, in an MPMD launch", async () => {
      const options = ["-x", "MINE=1", "-x", "LD_PRELOAD=libm.so.6"];
      const { stdout } = await expectProfiled([
        ...cluster.launcher(openmpi),
        ...options,
        ...sections([...showing, ring(openmpi)]),
      ]);
      expect(stdout).toMatch(/^1 \S+\.so:libm\.so\.6$/m);
    });

    test.each(["variable", "option", "file"])("Open MPI: mca_base_env_list as a %s", async (way) => {
      const HOME = scratch();
      const env = {
        HOME,
        ...(way === "variable" && { OMPI_MCA_mca_base_env_list: "MINE=1" }),
      };
      if (way === "file") {
        mkdirSync(join(HOME, ".openmpi"));
        writeFileSync(join(HOME, ".openmpi/mca-params.conf"), "mca_base_env_list = MINE=1\n");
      }
      const options = way === "option" ? ["--mca", "mca_base_env_list", "MINE=1"] : [];
      const { stdout } = await expectProfiled(
        [...cluster.launcher(openmpi), ...options, "-n", "4", ...showing, ring(openmpi)],
        env,
      );
      expect(stdout.match(/^1 /gm)).toHaveLength(4);
    });

    test.each(["command line", "script"])("Open MPI: --tune in a %s, beside the user's parameter file", async (way) => {
      const HOME = scratch();
      mkdirSync(join(HOME, ".openmpi"));
      writeFileSync(join(HOME, ".openmpi/mca-params.conf"), "orte_tag_output = 1\n");
      writeFileSync(join(HOME, "options"), "-x MINE=1\n");
      const words = [
        ...cluster.launcher(openmpi),
        "--tune",
        join(HOME, "options"),
        "-n",
        "4",
        ...showing,
        ring(openmpi),
      ];
      const { stdout } = await expectProfiled(way === "script" ? [script(words.map(shellWord).join(" "))] : words, {
        HOME,
      });
      expect(stdout.match(/<stdout>:1 /g)).toHaveLength(4);
    });

    test("Hydra: -genvnone, in an MPMD launch", async () => {
      await expectProfiled(
        [...cluster.launcher(mpich), "-genvnone", "-genv", "UCX_TLS", "self,sysv", ...sections([ring(mpich)])],
        politeEnvironment(mpich),
      );
    });
  });

  describe("under Slurm", () => {
    const nodes = ["-N2", "--ntasks-per-node=2"];
    beforeAll(() => cluster.startSlurm());

    test("srun, with either MPI", async () => {
      await expectProfiled(["srun", ...nodes, "--mpi=pmi2", ring(mpich)], politeEnvironment(mpich));
      await expectProfiled(["srun", ...nodes, "--mpi=pmix", "--export=NONE", ring(openmpi)]);
    });

    test.each(["NONE", "LD_PRELOAD=libm.so.6", "ALL,LD_PRELOAD=libm.so.6"])("SRUN_EXPORT_ENV=%s", async (list) => {
      const program = ["/bin/sh", "-c", 'echo "$LD_PRELOAD"; exec "$0"', ring(openmpi)];
      const { stdout } = await expectProfiled(["srun", ...nodes, "--mpi=pmix", ...program], { SRUN_EXPORT_ENV: list });
      expect(stdout).toMatch(list === "NONE" ? /^\S+\.so$/m : /^\S+\.so:libm\.so\.6$/m);
    });

    test("a step that has the ids of an earlier one, as after a requeue, is a job of its own", async () => {
      const { there, here } = newRun();
      const step = (restarts: number, ranks: number) =>
        `srun -N2 -n${ranks} --mpi=pmi2 env SLURM_JOB_ID=1 SLURM_STEP_ID=0 SLURM_RESTART_COUNT=${restarts} ${ring(mpich)}`;
      const words = ["run", "--trace", "--mpicc", mpich.mpicc, "-o", there, script(`${step(0, 2)}\n${step(1, 4)}`)];
      expect((await cluster.rankscope(words, { env: politeEnvironment(mpich) }).ended).status).toBe(0);
      const jobs = await jobsOf(here);
      expect(jobs.map(({ ranks, status }) => [ranks, status])).toEqual([
        [2, "complete"],
        [4, "complete"],
      ]);
    });

    test("srun with the wrong --mpi is told so", async () => {
      const { stderr } = await cluster.rankscope(["run", "srun", "-N2", "--mpi=none", ring(mpich)]).ended;
      expect(stderr).toMatch(/each\s+ran\s+alone.*--mpi=pmi2/s);
    });

    test("a batch script with the saved lines of `env` needs no Node.js, and gets a run for each job", async () => {
      const lines = join(scratch(), "rankscope.sh");
      writeFileSync(lines, (await cluster.rankscope(["env"]).ended).stdout);
      const batch = script(
        [
          `set -eu; PATH=/usr/bin:/bin; export SLURM_CONF=${cluster.slurmConfiguration}`,
          "export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1",
          `export UCX_TLS=self,sysv LD_PRELOAD=${politeEnvironment(mpich).LD_PRELOAD}`,
          `. ${lines}`,
          `srun --mpi=pmix ${ring(openmpi)}`,
          "export SLURM_EXPORT_ENV=ALL",
          `${openmpi.mpirun} --bind-to none ${ring(openmpi)}`,
          `${mpich.mpirun} ${ring(mpich)}`,
        ].join("\n"),
      );
      const words = ["sbatch", "--parsable", "--export=NONE", ...nodes, "-D", cluster.shared, "-o", "batch.log"];
      const id = (await cluster.start([...words, batch]).ended).stdout.trim();
      const log = () => readFileSync(join(cluster.disk, "batch.log"), "utf8");
      await eventually(() => expect(log().match(/ring of 4/g), log()).toHaveLength(3));
      const jobs = await jobsOf(join(cluster.disk, `run-${id}.rankscope`));
      expect(jobs).toHaveLength(3);
      for (const { path } of jobs) await eventually(() => expectOnBothHosts(path));
    });

    test("a job that is cancelled, as at its time limit, keeps its profile", async () => {
      const { there, here } = newRun();
      const command = ["srun", "-J", "held", ...nodes, "--mpi=pmix", ring(openmpi), "hold", "never"];
      const job = cluster.rankscope(["run", "-o", there, "--", ...command]);
      await printed(job, /holding/, 4);
      await eventually(() => expectRing(here, 4, "running"));
      await cluster.start(["scancel", "--name", "held"]).ended;
      await job.ended;
      await expectOnBothHosts(here, "incomplete");
      await expectNothingLeftInMemory();
    });
  });
});
