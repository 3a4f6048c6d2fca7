import { copyFileSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { profileCommand } from "../src/index.ts";
import {
  cli,
  execute,
  launch,
  mpich,
  mpiEnvironment,
  mpis,
  openmpi,
  politeEnvironment,
  profile,
  rankscope,
  scratch,
  start,
  tablesOf,
} from "./support/mpi.ts";
import { eventually } from "./support/patience.ts";
import { expectRing, jobsOf, printed, ring, script } from "./support/ring.ts";

test.each([
  ["RANKSCOPE_TRACE_LIMIT", "64M"],
  ["RANKSCOPE_LIMIT", "1k"],
  ["RANKSCOPE_SAMPLING_RATE", "-5"],
])("%s=%s is named once and ignored", async (name, value) => {
  const job = await profile(mpich, 2, [ring(mpich)], { flags: ["--trace"], env: { [name]: value } });
  expect(job.stderr.split(`${name}=${value} is ignored: it must be a whole number`)).toHaveLength(2);
  await expectRing(job.run, 2);
});

describe.each(mpis)("under $name", (mpi) => {
  const env = politeEnvironment(mpi);

  test("a run gets a free name, the job's streams stay its own, and the summary goes to stderr", async () => {
    const cwd = scratch();
    mkdirSync(join(cwd, "ring.rankscope"));
    const { status, stdout, stderr } = await rankscope(["run", "--", ...launch(mpi, 2, [ring(mpi)])], { cwd, env });
    expect([status, stdout]).toEqual([0, "ring of 2\n"]);
    expect(stderr).toContain("MPI_Sendrecv");
    expect(stderr).toContain("ring-2.rankscope");
    expect(readdirSync(join(cwd, "ring.rankscope"))).toEqual([]);
    await expectRing(join(cwd, "ring-2.rankscope"), 2);
  });

  test("each job of a script is a run of its own, also one without a launcher", async () => {
    const cwd = scratch();
    const job = script(
      `${mpi.mpirun} -n 2 ${ring(mpi)} system\n${mpi.mpirun} -n 2 ${ring(mpi)} fork\n${ring(mpi)}\nexit 5`,
    );
    const { status, stderr } = await rankscope(["run", "-o", "out", job], { cwd, env });
    expect(status).toBe(5);
    expect(stderr).toContain("3 MPI jobs");
    expect(stderr).not.toMatch(/family/);
    const jobs = await jobsOf(join(cwd, "out"));
    expect(jobs.map(({ ranks }) => ranks)).toEqual([2, 2, 1]);
    for (const { path, ranks } of jobs) await expectRing(path, ranks);
  });

  test("an MPMD job in which one section lacks the probe runs, and the missing ranks are named", async () => {
    const cwd = scratch();
    const sections = [...launch(mpi, 1, [ring(mpi)]), ":", "-n", "1", "env", "-u", "LD_PRELOAD", ring(mpi)];
    const { status, stdout, stderr } = await rankscope(["run", "-o", "out", "--", ...sections], { cwd, env });
    expect([status, stdout]).toEqual([0, "ring of 2\n"]);
    expect(stderr).toMatch(/rank 1\b/i);
    const { calls } = await tablesOf(join(cwd, "out"));
    expect(calls.filter((call) => call.function === "MPI_Sendrecv")).toMatchObject([{ rank: 0, count: 5 }]);
  });

  test("a job that aborts keeps its exit status, and the rank is named", async () => {
    const { status, stderr } = await rankscope(["run", "-q", ...launch(mpi, 2, [ring(mpi), "abort"])], { env });
    expect(status).toBe(7);
    expect(stderr).toMatch(/rank 1 called MPI_Abort/i);
  });

  test("--stop-if-stuck ends a deadlocked job, through the script that started it", async () => {
    const job = script(`${mpi.mpirun} -n 2 ${ring(mpi)} deadlock\necho went on`);
    const { status, stdout, stderr } = await rankscope(["run", "--stop-if-stuck", "1s", job], { env, seconds: 90 });
    expect(status).not.toBe(0);
    expect(stdout).not.toContain("went on");
    expect(stderr).toMatch(/deadlock.*--stop-if-stuck has ended it/is);
  });

  test("spaces, quotes and brackets in every path, and 1,000 arguments", async () => {
    const cwd = join(scratch(), `a "b" 'c' [d] $e`);
    mkdirSync(cwd);
    copyFileSync(ring(mpi), join(cwd, "my (ring)"));
    // Hydra itself crashes on that many.
    const words = Array.from({ length: mpi === openmpi ? 1000 : 500 }, (_, index) => `word ${index}`);
    const { status } = await rankscope(["run", ...launch(mpi, 2, ["./my (ring)", ...words])], { cwd, env });
    expect(status).toBe(0);
    await expectRing(join(cwd, "my (ring).rankscope"), 2);
  });
});

test("spawned children are runs of their own", async () => {
  const cwd = scratch();
  const env = { OMPI_MCA_btl: "self,vader,tcp", OMPI_MCA_btl_tcp_if_include: "lo" };
  const { status } = await rankscope(["run", "-o", "out", ...launch(openmpi, 2, [ring(openmpi), "spawn"])], {
    cwd,
    env,
  });
  expect(status).toBe(0);
  const jobs = await jobsOf(join(cwd, "out"));
  expect(jobs.map(({ ranks }) => ranks)).toEqual([2, 1, 2]);
  for (const { path, ranks } of jobs) await expectRing(path, ranks);
});

test("the library profiles a command, and aborting its signal ends the job", async () => {
  const stop = new AbortController();
  const command = launch(openmpi, 2, [ring(openmpi), "hold", "never"]);
  const cwd = scratch();
  const running = profileCommand(command, { cwd, env: mpiEnvironment, stdio: "ignore", signal: stop.signal });
  const folder = join(cwd, "ring.rankscope");
  await eventually(() => expectRing(folder, 2, "running"));
  stop.abort();
  expect(await running).toMatchObject({ folder, jobs: [folder], deadlock: null, warnings: [] });
  await expectRing(folder, 2, "incomplete");
});

describe("passing through", () => {
  const run = [process.execPath, cli, "run", "--mpicc", openmpi.mpicc, "--"];
  const counting = script(
    `trap 'echo INT' INT; trap 'echo TERM; exit 9' TERM\necho ready\nwhile :; do sleep 0.05; done`,
  );

  test("standard input, and the user's own preloads behind the probe", async () => {
    const line = ["sh", "-c", 'echo typed | "$@"', "sh", ...run, "sh", "-c", 'cat; echo "$LD_PRELOAD"'];
    const { stdout, stderr } = await execute(line, { env: { LD_PRELOAD: "libm.so.6" } });
    expect(stdout).toMatch(/^typed\n\S+rankscope\S+\.so:libm\.so\.6\n$/);
    expect(stderr).toMatch(/No MPI call was recorded.*Likely reasons/s);
  });

  test("a signal reaches the job once, whether it is sent to rankscope or to its whole group", async () => {
    const job = start([...run, counting]);
    await printed(job, /ready/);
    process.kill(-(job.child.pid as number), "SIGINT");
    await printed(job, /INT/);
    // Time for a second delivery, which must not come.
    await sleep(500);
    job.child.kill("SIGINT");
    await printed(job, /INT/, 2);
    job.child.kill("SIGTERM");
    expect(await job.ended).toMatchObject({ status: 9, stdout: "ready\nINT\nINT\nTERM\n" });
  });

  test("death by a signal", async () => {
    expect(await execute([...run, "sh", "-c", "kill -TERM $$"])).toMatchObject({ signal: "SIGTERM" });
    expect(await execute([...run, "sh", "-c", "kill -KILL $$"])).toMatchObject({ status: 137 });
  });

  test("the exit status, though the run cannot be read afterwards", async () => {
    const damage = 'mkdir "$RANKSCOPE_OUTPUT/jobs/a"; echo junk > "$RANKSCOPE_OUTPUT/jobs/a/b.host"; exit 4';
    const { status, stderr } = await execute([...run, "sh", "-c", damage]);
    expect(status).toBe(4);
    expect(stderr).toContain("rankscope: ");
  });
});

describe("refuses before the job starts", () => {
  async function refusal(words: readonly string[], env: NodeJS.ProcessEnv = {}, cwd = scratch()): Promise<string> {
    const before = readdirSync(cwd);
    const { status, stdout, stderr } = await rankscope(["run", ...words], { env, cwd });
    expect([status, stdout, readdirSync(cwd)]).toEqual([2, "", before]);
    return stderr;
  }

  test.each([
    [[], /no command to profile/],
    [["mpirun-of-nobody"], /no command mpirun-of-nobody.*Load your MPI's module/s],
    [["/etc/passwd"], /not executable/],
    [["-o", "/etc/passwd/run", "true"], /Cannot write the run folder.*: not a directory/],
    [["-o", "/proc/run", "true"], /Cannot write the run folder \/proc\/run/],
    [["--mpicc", "nothing", "true"], /neither a program nor a folder/],
    [["--exclude", "Iprobe", "true"], /Write MPI_Iprobe/],
    [["--stage", "perhaps", "true"], /auto, always or never/],
    [["--stop-if-stuck", "soon", "true"], /duration such as/],
    [["sbatch", "job.sh"], /only submits/],
  ])("%j", async (words, message) => expect(await refusal(words)).toMatch(message));

  test("a script whose interpreter is missing", async () => {
    const path = join(scratch(), "job");
    writeFileSync(path, "#!/no/such/shell\n", { mode: 0o755 });
    expect(await refusal([path])).toMatch(/could not be started.*interpreter/s);
  });

  test("an existing run", async () => {
    const cwd = scratch();
    mkdirSync(join(cwd, "out/jobs"), { recursive: true });
    expect(await refusal(["-o", "out", "echo", "ran"], {}, cwd)).toMatch(/out already exists.*never overwritten/);
  });

  test("no MPI, or no compiler", async () => {
    const PATH = scratch();
    expect(await refusal(["/bin/echo"], { PATH })).toMatch(/No MPI was found.*apt-get install/s);
    const bare = { PATH, CC: "", RANKSCOPE_CACHE: scratch() };
    expect(await refusal([openmpi.mpirun, ring(openmpi)], bare)).toMatch(/C compiler/);
  });

  test("a launcher of the other family", async () => {
    expect(await refusal(launch(mpich, 2, [ring(openmpi)]))).toMatch(/job of its own.*mpirun\.openmpi/s);
    expect(await refusal(launch(openmpi, 2, [ring(mpich)]))).toMatch(/job of its own.*mpirun\.mpich/s);
  });

  test("rankscope inside the launcher", async () => {
    expect(await refusal(["true"], { OMPI_COMM_WORLD_SIZE: "2" })).toMatch(/before the launcher/);
  });
});
