/** A real job through the command into each format of another tool. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { compile, lineOf, openmpi, profile, rankscope, rankscopeJson, root, scratch, tablesOf } from "./support/mpi.ts";

type Row = Record<string, unknown>;

const cwd = scratch();
let run: string;

beforeAll(async () => {
  const program = compile(openmpi, "formats/mixed.c", [`-I${join(root, "include")}`]);
  const job = await profile(openmpi, 2, [program], { flags: ["--probe-waits"] });
  expect(job.status, job.stderr).toBe(0);
  run = job.run;
});

async function exportTo(format: string, ...words: string[]) {
  const outcome = await rankscope(["export", run, "--to", format, ...words], { cwd });
  expect(outcome.status, outcome.stderr).toBe(0);
  return outcome;
}

const callOf = (tables: { calls: Row[] }, rank: number, name: string) =>
  tables.calls.find((row) => row.rank === rank && row.function === `MPI_${name}`);

test("our JSON gives the same tables and verdict as the run", async () => {
  await exportTo("json", "-o", "job.json");
  const copy = join(cwd, "job.json");
  expect(await tablesOf(copy)).toEqual(await tablesOf(run));
  const [first, second] = await Promise.all([run, copy].map((path) => rankscopeJson(["report", path, "--json"])));
  const gist = ({ verdict, efficiency, notes }: Row) => ({ verdict, efficiency, notes });
  expect(gist(second)).toEqual(gist(first));
});

test("Darshan's log follows APMPI's rules for bytes, and has the measured waits", async () => {
  expect((await exportTo("darshan")).stderr).toMatch(/no counters for .*MPI_Comm_rank/);
  const [ours, theirs] = await Promise.all([tablesOf(run), tablesOf(join(cwd, "job.darshan"))]);
  expect(callOf(theirs, 1, "Recv")).toMatchObject({ count: 10, receivedBytes: 6000 });
  expect(callOf(theirs, 1, "Irecv")).toMatchObject({ count: 5, receivedBytes: 50000 });
  expect(callOf(theirs, 1, "Gather")).toMatchObject({ sentBytes: 40 });
  expect(callOf(theirs, 0, "Alltoall")).toMatchObject({ receivedBytes: 200 });
  expect(callOf(theirs, 0, "Ssend")).toBeUndefined();
  expect(callOf(theirs, 0, "Allreduce")?.waitSeconds).toBe(callOf(ours, 0, "Allreduce")?.waitSeconds);
  const buckets = theirs.sizes
    .filter((row: Row) => row.rank === 0)
    .map((row: Row) => `${row.function} ${row.maxBytes} ${row.count}`);
  expect(buckets).toEqual(
    expect.arrayContaining([
      "MPI_Send 256 5",
      "MPI_Send 1024 5",
      "MPI_Sendrecv 1024 1",
      "MPI_Irecv 262144 5",
      "MPI_Bcast 1048576 1",
    ]),
  );
});

test("TAU's files have regions, call paths, message sizes and the matrix", async () => {
  await exportTo("tau");
  const text = readFileSync(join(cwd, "job-tau/profile.0.0.0"), "utf8");
  const line = lineOf("formats/mixed.c", "ring's wait");
  expect(text).toMatch(
    /^\d+ templated_functions_MULTI_TIME\n# Name Calls Subrs Excl Incl ProfileCalls # <metadata>.*\n".TAU application" 1 /,
  );
  expect(text).toMatch(
    new RegExp(`\n".TAU application => step => halo => .* ring .*mixed.c} \\{${line}}] => MPI_Waitall\\(\\)  " 5 0 `),
  );
  expect(text).toContain('\n"Message size sent to node 1" 16 4096 200 1667.5 89126080\n');
  expect(text).toContain('\n"Message size for all-to-all" 1 100 100 100 10000\n');
  expect(text).not.toContain("Message size for gather");
  const { peers } = await tablesOf(join(cwd, "job-tau"));
  expect(peers).toMatchObject([{ sentBytes: 26680 }, { sentBytes: 20680 }]);
});

test("the classic summary and tables are free of the library's faults", async () => {
  await exportTo("classic");
  const text = readFileSync(join(cwd, "MPI_PROFILING_STATS"), "utf8").replace(/\d\.\d+e[-+]\d\d/g, "T");
  const second = text.slice(text.indexOf("activity on process rank 1"));
  expect(second.split("\n").indexOf("")).toBe(22);
  expect(second).toContain(" comm_rank calls 1\ttime T\n");
  expect(second).toContain("     irecv calls 5\ttime T   datacnt 20480\n");
  expect(second).toContain("   waitall calls 5\ttime T   # of Reqs 10  avg datacnt 2048\n");
  expect(second).toContain("  alltoall calls 1\ttime T   avg datacnt 100\n");
  expect(second).toContain(
    "local   ANY_SOURCE        0            1    \n rank\n    1    3/T   10/T    0/T \n\nrecv wait",
  );
  expect(second.match(/^.* profile$/gm)?.join()).toBe(
    ["recv", "recv wait for data", "send", "ssend", "ibsend", "isend", "irecv", "probe"]
      .map((name) => `${name} profile`)
      .join(),
  );
  expect(second).toMatch(/probe profile\n\n.*\n.*\n rank\n {4}1 {4}0\/T {4}1\/T {4}0\/T \n$/);
});

test("MPICH's lines go to standard output in rank order", async () => {
  const lines = (await exportTo("mpich-instr")).stdout.replace(/\d\.\d{6}e[-+]\d\d/g, "T").replace(/ +:/g, ":");
  expect(lines).toBe(
    [0, 1]
      .map((rank) => `[${rank}] step:\t5\tT\t35\n[${rank}] step:halo:\t5\tT\n[${rank}] cells:\t100\t500\n`)
      .join(""),
  );
});
