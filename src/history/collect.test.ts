import { execFileSync } from "node:child_process";
import {
  chownSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fixture } from "../../test/support/formats.ts";
import { startedAt } from "../../test/support/host-writer.ts";
import {
  cli,
  compile,
  filesIn,
  mpiEnvironment,
  openmpi,
  rankscope,
  root,
  scratch,
  start,
} from "../../test/support/mpi.ts";
import { hour, madeJob, writeNightly, writeStore } from "../../test/support/store.ts";
import { collect, exportRun, open, pack, profileCommand, query } from "../index.ts";
import { listFields, mostRows, storedFields } from "./schema.ts";

const newStore = () => join(scratch(), "it's a [store]=1");
const contentsOf = (folder: string) => filesIn(folder).map((file) => [file, readFileSync(file, "latin1")]);
const jobCounts = async (store: string) =>
  (await query(store, "SELECT count(*) AS all, count(DISTINCT job) AS distinct FROM jobs"))[0];

/** A folder of `count` runs, a minute apart. */
function nightlies(count: number, first = 0): string {
  const folder = scratch();
  for (let run = first; run < first + count; run++) writeNightly(join(folder, `${run}.rankscope`), { later: 60 * run });
  return folder;
}

test("a job's row has its identity, size, times and costliest calls", async () => {
  const [store, run] = [newStore(), writeNightly(scratch())];
  await collect(store, [run]);
  expect(await query(store, "SELECT * FROM jobs")).toMatchObject([
    {
      run,
      user: userInfo().username,
      program: "app",
      command: "mpirun -n 2 ./app test.in",
      ranks: 2,
      date: "2023-11-14",
    },
  ]);
  expect(
    await query(
      store,
      "SELECT wallSeconds, coreSeconds, mpiSeconds, function, symbol, file, line, count FROM jobs JOIN sites USING (job)",
    ),
  ).toEqual([
    {
      wallSeconds: 10,
      coreSeconds: 20,
      mpiSeconds: 2,
      function: "MPI_File_sync",
      symbol: "save",
      file: "out.c",
      line: 9,
      count: 20,
    },
  ]);
  expect(statSync(store).mode & 0o077).toBe(0);
});

test("a job is stored once, as a folder, a copy, a pack or JSON, and collecting it again changes no file", async () => {
  const [store, run, others] = [newStore(), writeNightly(scratch()), scratch()];
  cpSync(run, join(others, "copy"), { recursive: true });
  await pack(run, join(others, "run.tgz"));
  await exportRun(await open(run), "json", join(others, "run.json.json"));
  expect(await collect(store, [run])).toEqual({ added: 1, known: 0, running: [], skipped: [] });
  const before = contentsOf(store);
  expect(await collect(store, [run, others])).toEqual({ added: 0, known: 4, running: [], skipped: [] });
  expect(contentsOf(store)).toEqual(before);
});

test("it finds the jobs of a run and other tools' profiles in a folder, and passes over other files", async () => {
  const [store, folder] = [newStore(), scratch()];
  const script = writeNightly(join(folder, "a/script"), { command: ["python3", "-m", "mpi4py", "/x/solve.py"] });
  renameSync(join(writeNightly(scratch(), { later: 20 }), "jobs/job"), join(script, "jobs/second"));
  for (const name of ["tau", "solver.mpiP", "solver.ipm.xml"])
    cpSync(fixture(name), join(folder, name), { recursive: true });
  for (const name of ["package.json", "README.md"]) cpSync(join(root, name), join(folder, name));
  expect(await collect(store, [folder])).toMatchObject({ added: 5, skipped: [] });
  expect(await query(store, "SELECT run, program, date FROM jobs ORDER BY run")).toEqual([
    { run: join(script, "jobs/job"), program: "solve.py", date: "2023-11-14" },
    { run: join(script, "jobs/second"), program: "app", date: "2023-11-14" },
    { run: join(folder, "solver.ipm.xml"), program: "solver", date: "2027-01-15" },
    { run: join(folder, "solver.mpiP"), program: "solver", date: null },
    { run: join(folder, "tau"), program: "solver", date: "2027-01-15" },
  ]);
});

test("a running job waits for the next time, and one that was taken for killed is replaced when it is complete", async () => {
  const [store, run] = [newStore(), scratch()];
  writeNightly(run, { later: Math.round(Date.now() / 1000) - startedAt + 60, state: "running" });
  expect(await collect(store, [run])).toMatchObject({ added: 0, running: [run] });
  for (const state of ["running", "finished"] as const) {
    await collect(store, [writeNightly(scratch(), { state })]);
    expect(await query(store, "SELECT status FROM jobs")).toEqual([
      { status: state === "running" ? "incomplete" : "complete" },
    ]);
  }
});

test("damaged runs are named and skipped, and the rest are collected", async () => {
  const [store, folder] = [newStore(), nightlies(5)];
  truncateSync(join(folder, "1.rankscope/jobs/job/n1.host"), 0);
  rmSync(join(folder, "4.rankscope/jobs/job/n1.host"));
  writeFileSync(join(folder, "4.rankscope/jobs/job/symbols.json"), "{}");
  truncateSync(
    join(folder, "2.rankscope/jobs/job/n1.host"),
    (statSync(join(folder, "0.rankscope/jobs/job/n1.host")).size * 0.6) >> 0,
  );
  writeFileSync(join(folder, "cut.mpiP"), readFileSync(fixture("solver.mpiP")).subarray(0, 900));
  const { status, stderr } = await rankscope(["collect", store, folder, join(folder, "gone")]);
  expect(status).toBe(0);
  for (const name of ["1.rankscope", "2.rankscope", "4.rankscope", "cut.mpiP", "gone"])
    expect(stderr).toContain(`skipped: ${join(folder, name)}`);
  expect(await jobCounts(store)).toEqual({ all: 2, distinct: 2 });
  expect((await rankscope(["collect", store, join(folder, "cut.mpiP")])).status).toBe(2);
});

test("no link is followed, and a pipe does not hold it up", async () => {
  const [store, folder, outside] = [
    newStore(),
    nightlies(4),
    writeNightly(scratch(), { later: hour, command: ["./private"] }),
  ];
  const replace = (path: string, target: string) => {
    rmSync(join(folder, path), { recursive: true, force: true });
    symlinkSync(target, join(folder, path));
  };
  replace("0.rankscope/jobs/job/n1.host", join(outside, "jobs/job/n1.host"));
  replace("1.rankscope/jobs/job", join(outside, "jobs/job"));
  replace("2.rankscope/jobs", join(outside, "jobs"));
  replace("3.rankscope/run.json", join(outside, "run.json"));
  replace("linked.rankscope", outside);
  replace("linked.mpiP", fixture("solver.mpiP"));
  mkdirSync(join(folder, "tau"));
  replace("tau/profile.0.0.0", fixture("tau/profile.0.0.0"));
  execFileSync("mkfifo", [join(folder, "pipe.darshan"), join(folder, "3.rankscope/jobs/job/pipe.host")]);
  const { skipped } = await collect(store, [folder]);
  expect(skipped.map(({ message }) => message)).toEqual(new Array(6).fill(expect.stringContaining("is a link")));
  expect(await query(store, "SELECT command FROM jobs")).toEqual([{ command: "./app test.in" }]);
});

test.skipIf(process.getuid?.() !== 0)(
  "a job belongs to the owner of its folder, and has no files of anyone else",
  async () => {
    const [store, folder] = [newStore(), nightlies(2)];
    for (const path of ["0.rankscope/jobs/job", "0.rankscope/jobs/job/n1.host", "1.rankscope/jobs/job"])
      chownSync(join(folder, path), 54_321, 0);
    expect((await collect(store, [folder])).skipped).toMatchObject([
      { message: expect.stringContaining("user who owns") },
    ]);
    expect(await query(store, "SELECT user FROM jobs")).toEqual([{ user: "54321" }]);
  },
);

test("a real job gets its symbols and its build id, and nothing is written into its run", async () => {
  const [store, output, app] = [
    newStore(),
    join(scratch(), "run"),
    compile(openmpi, join(root, "demo/flame.c"), ["-lm"]),
  ];
  await profileCommand([openmpi.mpirun, "-n", "1", app], { output, stdio: "ignore", env: mpiEnvironment });
  const before = contentsOf(output);
  await collect(store, [output]);
  expect(contentsOf(output)).toEqual(before);
  const [{ buildId, file }] = await query(
    store,
    "SELECT buildId, file FROM jobs JOIN compute USING (job) WHERE file = 'flame.c'",
  );
  expect(file).toBe("flame.c");
  expect(execFileSync("readelf", ["-n", app]).toString()).toContain(`Build ID: ${buildId}\n`);
});

test("a store holds no secret, and one that was made to leave out users and arguments does so from then on", async () => {
  const { username } = userInfo();
  const command = [
    `/home/${username}/bin/app`,
    "--password=hunter2",
    `--out=/scratch/${username}/${username}.h5`,
    "deck17",
  ];
  const everything = async (store: string) => JSON.stringify(await query(store, "SELECT * FROM stored"));
  const [plain, noUsers, neither] = [newStore(), newStore(), newStore()];
  const run = writeNightly(join(scratch(), username, "run"), { command });
  await collect(plain, [run]);
  expect(await everything(plain)).toMatch(/^(?!.*hunter2).*deck17/);
  await collect(noUsers, [run], { omit: ["users"] });
  expect(await everything(noUsers)).toMatch(new RegExp(`^(?!.*${username}).*--out=USER.h5 deck17`));
  await rankscope(["collect", neither, nightlies(1, 1), "--no-users", "--no-arguments"]);
  await collect(neither, [run]);
  expect(await jobCounts(neither)).toMatchObject({ all: 2 });
  expect(await everything(neither)).not.toMatch(new RegExp(`${username}|deck17`));
});

test("a row stays under 50 kB, whatever the names", async () => {
  const long = (fields: object, rest = {}) => ({
    ...Object.fromEntries(Object.keys(fields).map((name) => [name, "𝛑".repeat(9999)])),
    ...rest,
  });
  const lists = Object.entries(mostRows).map(([name, rows]) => [name, new Array(rows).fill(long(listFields[name]))]);
  const job = madeJob(0, 1, long(storedFields, { ...Object.fromEntries(lists), sampled: true, ranks: 1, cores: 1 }));
  expect(Buffer.byteLength(JSON.stringify(job))).toBeLessThan(50_000);
  expect(await jobCounts(await writeStore(newStore(), [job]))).toMatchObject({ all: 1 });
});

test("collectors that work at once store each job once, in one file for the day, while the store is read", async () => {
  const [store, shared] = [newStore(), nightlies(5)];
  const collectors = [1, 2, 3, 4, 5, 6].map((own) => collect(store, [shared, nightlies(3, 10 * own)]));
  await Promise.race(collectors);
  const seen = await jobCounts(store);
  expect(seen.all).toBe(seen.distinct);
  await Promise.all(collectors);
  expect(await jobCounts(store)).toEqual({ all: 23, distinct: 23 });
  expect(filesIn(store, ".parquet")).toHaveLength(1);
});

test("a kill leaves a whole store, which the next collector completes", async () => {
  const [store, folder, days] = [newStore(), scratch(), 40];
  for (let day = 0; day < days; day++) writeNightly(join(folder, `${day}`), { later: 24 * hour * day });
  await collect(store, [join(folder, "0")]);
  const { child, ended } = start([process.execPath, cli, "collect", store, folder]);
  await expect.poll(() => readdirSync(join(store, "jobs")).length, { interval: 2 }).toBeGreaterThan(3);
  child.kill("SIGKILL");
  await ended;
  // As after a kill between linking a new file and removing the old one.
  const day = join(store, "jobs/date=2023-11-14");
  cpSync(join(day, "1.parquet"), join(day, "2.parquet"));
  const seen = await jobCounts(store);
  expect(seen.all).toBe(seen.distinct);
  await collect(store, [folder]);
  expect(await jobCounts(store)).toEqual({ all: days, distinct: days });
  expect(filesIn(store, ".parquet")).toHaveLength(days);
});
