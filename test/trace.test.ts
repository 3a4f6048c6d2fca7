import { cpSync, readFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { mayRunAhead } from "../src/analysis/trace/run-ahead.ts";
import { exportRun, open, pack, type Run } from "../src/index.ts";
import { canMount, startCluster } from "./support/cluster.ts";
import {
  cli,
  compile,
  execute,
  filesIn,
  launch,
  lineOf,
  mpis,
  openmpi,
  profile,
  rankscope,
  root,
  scratch,
  tablesOf,
} from "./support/mpi.ts";
import { inRealTime } from "./support/patience.ts";
import { printOtf2, readPerfetto } from "./support/trace-readers.ts";
import { traceRows } from "./support/traces.ts";

const kinds = (mpi = openmpi) => compile(mpi, "trace/kinds.c", ["-pthread", `-I${join(root, "include")}`]);
const sum = (values) => [...values].reduce((total, value) => total + value, 0);

async function traced(mpi, ranks, program, flags: string[] = [], env = {}): Promise<Run> {
  const { run, stderr, status } = await profile(mpi, ranks, program, { flags: ["-q", "--trace", ...flags], env });
  if (program[1] !== "killed") expect(status, stderr).toBe(0);
  return open(run);
}

/** The replay must find the waiting of an export in strict order of time, which gaps enforce. */
function expectSameWaiting(run: Run) {
  const { events } = traceRows({ ...run.trace, hasGaps: true });
  for (const [kind, seconds] of Object.entries(run.replay.summary.waitSeconds)) {
    expect(sum(events.filter(({ waitKind }) => waitKind === kind).map((row) => row.waitSeconds))).toBeCloseTo(
      seconds,
      9,
    );
  }
}

/** The trace holds the calls that the profile counted, but for Init and Finalize. */
function expectAllCalls(run: Run) {
  const { calls, functions } = run.profile;
  const counted = calls.count.filter((_, row) => functions[calls.function[row]].kind !== "lifecycle");
  expect(sum(traceRows(run.trace).events.flatMap(({ kind, count }) => (/call|polls/.test(kind) ? count : [])))).toBe(
    sum(counted),
  );
}

/** A sender's ids follow the order of sending, so a message's place among its sender's is the number that it carried. */
function expectTruePartners(run: Run, log: string) {
  const { messages } = traceRows(run.trace);
  const sent = new Map<number, number>();
  const numbers = new Map<number, number>();
  for (const { id, sender } of messages.toSorted((a, b) => a.id - b.id)) {
    numbers.set(id, sent.get(sender) ?? 0);
    sent.set(sender, (sent.get(sender) ?? 0) + 1);
  }
  for (let rank = 0; rank < run.profile.run.ranks; rank++) {
    const found = messages.filter(({ receiver }) => receiver === rank);
    const lines = found.map(({ id, sender }) => `got ${rank} ${sender} ${numbers.get(id)}\n`);
    expect(lines.join("")).toBe(readFileSync(`${log}.${rank}`, "utf8"));
  }
  expect(messages.length).toBeGreaterThan(200);
  expect(messages.filter((message) => message.receivedSeconds < message.sentSeconds)).toEqual([]);
  expect(run.replay.summary.messages).toEqual({ matched: messages.length, unmatchedSends: 0, unmatchedReceives: 0 });
}

describe.each(mpis)("under $name", (mpi) => {
  it("matches each message of a random program with its true partner", async () => {
    const seed = 1 + mpis.indexOf(mpi);
    const log = join(scratch(), "log");
    const run = await traced(mpi, 2 + seed, [compile(mpi, "trace/random.c"), `${seed}`, "150", log]);
    expectTruePartners(run, log);
    expectAllCalls(run);
    expectSameWaiting(run);
    expect(run.replay.summary.clock).toMatchObject({ method: "shared" });
  });

  it("keeps the trace of a killed job to its end", async () => {
    const run = await traced(mpi, 2, [kinds(mpi), "killed", "5000"]);
    const last = (rank) => traceRows(run.trace).events.findLast((event) => event.rank === rank);
    expect(last(0)).toMatchObject({ kind: "polls", count: 10_000 });
    expect(last(1)).toMatchObject({ kind: "unfinished", name: "MPI_Recv", waitKind: "unfinished" });
    expect(run.replay.summary).toMatchObject({ stop: null, messages: { matched: 10_000 } });
    expectAllCalls(run);
  });

  it("follows intercommunicators, Isendrecv and persistent collectives", inRealTime, async () => {
    const run = await traced(mpi, 4, [kinds(mpi), "rare", "3"]);
    const newer = mpi.name === "mpich";
    expect(run.replay.summary.messages).toEqual({ matched: newer ? 7 : 4, unmatchedSends: 0, unmatchedReceives: 0 });
    const waits = traceRows(run.trace).events.filter(
      ({ name, waitKind }) => name === "MPI_Wait" && waitKind === "allToAll",
    );
    expect(waits.length > 0).toBe(newer);
    const archive = join(scratch(), "otf2");
    await exportRun(run, "otf2", archive);
    expect(printOtf2(archive).filter((line) => /^MPI_I?RECV /.test(line))).toHaveLength(newer ? 7 : 4);
  });

  it("finds waiting in the calls that make, synchronize and free a window", inRealTime, async () => {
    const run = await traced(mpi, 2, [kinds(mpi), "window", "1"]);
    const events = traceRows(run.trace).events.filter(({ rank }) => rank === 0);
    const waited = events.filter(({ waitSeconds, waitedFor }) => waitSeconds > 0.03 && waitedFor === 1);
    expect(new Set(waited.map(({ name }) => name))).toEqual(
      new Set(["MPI_Win_create", "MPI_Win_fence", "MPI_Win_wait", "MPI_Win_free"]),
    );
    const { calls, ranks } = await tablesOf(run.path);
    expect(calls.find((row) => row.function === "MPI_Win_wait" && !row.rank).waitSeconds).toBeGreaterThan(0.03);
    expect(ranks[0].waitSeconds).toBeGreaterThan(0.12);
  });

  it("takes calls and regions after Finalize for no damage", async () => {
    const run = await traced(mpi, 2, [kinds(mpi), "ring", "10"]);
    expect(run.profile.functions.map(({ name }) => name)).toContain("MPI_Finalized");
    expect([run.replay.summary.stop, run.profile.run.waitMethod]).toEqual([null, "traced"]);
    const unplayed = await open(run.path, { omit: ["replay"] });
    expect([unplayed.trace.threads.length, unplayed.replay, unplayed.profile.run.waitMethod]).toEqual([
      2,
      null,
      "estimated",
    ]);
  });

  it("follows the threads of a rank", async () => {
    const run = await traced(mpi, 2, [kinds(mpi), "threads", "300"]);
    expect(run.replay.summary.messages).toEqual({ matched: 1200, unmatchedSends: 0, unmatchedReceives: 0 });
    expect(run.trace.threads.length).toBeGreaterThanOrEqual(4);
    expectAllCalls(run);
  });
});

it("finds true partners and the same waiting where ranks are enough to go ahead of each other", async () => {
  const log = join(scratch(), "log");
  const run = await traced(openmpi, 9, [compile(openmpi, "trace/random.c"), "0", "60", log]);
  expect(mayRunAhead(run.trace)).toBe(true);
  expectTruePartners(run, log);
  expectSameWaiting(run);
});

it("blames the slow rank of a pipeline and its code, not those that wait in turn", inRealTime, async () => {
  const run = await traced(openmpi, 5, [compile(openmpi, "trace/pipeline.c"), "8"]);
  const { rootCauses, criticalPath } = run.replay.summary;
  const lines = ["before the delay", "after the delay"].map((marker) => lineOf("trace/pipeline.c", marker));
  for (const { after, before, ranks } of [rootCauses[0], criticalPath.stretches[0]]) {
    expect([after, before].map((path) => run.profile.paths[path].frames[0].line)).toEqual(lines);
    expect(ranks[0].rank).toBe(2);
  }
  expect(rootCauses[0].directSeconds).toBeLessThan(rootCauses[0].seconds / 2);
  expect(run.profile.run.waitMethod).toBe("traced");
  expect(sum(run.profile.ranks.waitSeconds)).toBeCloseTo(sum(Object.values(run.replay.summary.waitSeconds)), 4);
  let tallied = 0;
  for await (const { counters } of run.detail()) tallied += sum(counters.map(({ waitSeconds }) => waitSeconds));
  expect(tallied).toBeCloseTo(sum(run.profile.calls.waitSeconds), 4);
  const { stdout } = await rankscope(["report", run.path]);
  expect(stdout).toMatch(
    new RegExp(` 2 +usleep .* MPI_Recv at pipeline.c:${lines[0]} → MPI_Send at pipeline.c:${lines[1]}`),
  );
});

it("merges polls, records regions, and gives a narrowed profile its traced waiting", async () => {
  const run = await traced(openmpi, 2, [kinds(), "regions", "100000"]);
  const events = traceRows(run.trace).events.filter(({ rank }) => rank === 1);
  expect(events.map(({ name, count }) => `${name} ${count}`).slice(2)).toEqual([
    "MPI_Iprobe 200000",
    "MPI_Barrier 1",
    "halo 1",
    "step 1",
  ]);
  expect(run.trace.bytes).toBeLessThan(500);
  const { profile: narrowed } = await open(run.path, { region: "halo" });
  expect(narrowed.run.waitMethod).toBe("traced");
  expect(sum(narrowed.calls.waitSeconds)).toBeCloseTo(run.replay.summary.waitSeconds.barrier, 6);
});

it("exports what other tools read, also from a packed run", async () => {
  const folder = scratch();
  const run = await traced(openmpi, 3, [compile(openmpi, "trace/random.c"), "3", "300", join(folder, "log")]);
  const { matched } = run.replay.summary.messages;
  await pack(run.path, join(folder, "job.tgz"));
  for (const format of ["perfetto", "otf2", "csv"]) {
    const { status, stderr } = await rankscope(["export", "job.tgz", "--to", format, "-o", format], { cwd: folder });
    expect(status, stderr).toBe(0);
  }
  expect(readPerfetto(readFileSync(join(folder, "perfetto"))).flows).toHaveLength(matched);
  const lines = printOtf2(join(folder, "otf2"));
  for (const side of [/^MPI_I?SEND /, /^MPI_I?RECV /])
    expect(lines.filter((line) => side.test(line))).toHaveLength(matched);
  expect(readFileSync(join(folder, "csv/messages.csv"), "utf8").trim().split("\n")).toHaveLength(1 + matched);
});

describe("a trace that cannot go on", () => {
  function expectStopped(run: Run, reason: string, calls: number) {
    const { stop, messages } = run.replay.summary;
    expect(stop?.reason).toBe(reason);
    expect(messages.matched).toBeGreaterThan(1000);
    expect(messages.matched).toBeLessThan(calls);
    expect(Math.max(...run.profile.paths.map(({ count }) => count))).toBe(calls);
    expect(run.profile.run.waitMethod).toBe("estimated");
    expect(run.profile.notes.find(({ kind }) => kind === "trace-stopped")?.message).toMatch(
      /only the first [\d.]+ .?s/,
    );
  }

  it("stops at its limit, while the profile does not", async () => {
    const run = await traced(openmpi, 2, [kinds(), "ring", "20000"], ["--trace-limit", "100K"]);
    expectStopped(run, "limit", 40_000);
    expect(run.trace.bytes).toBeLessThanOrEqual(2 * 100 * 1024);
    const { warnings } = await exportRun(run, "perfetto", join(scratch(), "trace"));
    expect(warnings.join()).toContain("reached the size limit");
  });

  it.skipIf(!canMount)("stops on a full disk, and the job ends as it would have", async () => {
    const [disk, kept] = [scratch(), join(scratch(), "job.rankscope")];
    const script =
      'disk=$1 kept=$2; shift 2; mount -t tmpfs -o size=800k tmpfs "$disk" && "$@" && cp -r "$disk/job" "$kept"';
    const words = [process.execPath, cli, "run", "-q", "--trace", "-o", join(disk, "job"), "--"];
    const job = [...words, ...launch(openmpi, 2, [kinds(), "ring", "60000"])];
    const { status, stderr } = await execute(["unshare", "--mount", "sh", "-c", script, "sh", disk, kept, ...job]);
    expect(status, stderr).toBe(0);
    expectStopped(await open(kept), "space", 120_000);
  });

  it("is read up to a cut", async () => {
    const whole = await traced(openmpi, 2, [compile(openmpi, "trace/random.c"), "4", "200", join(scratch(), "log")]);
    const copy = join(scratch(), "copy.rankscope");
    cpSync(whole.path, copy, { recursive: true });
    const [blocks] = filesIn(copy, ".trace");
    truncateSync(blocks, statSync(blocks).size - 100);
    const cut = (await open(copy)).replay.summary;
    expect(cut.stop?.reason).toBe("damage");
    expect(cut.calls).toBeLessThan(whole.replay.summary.calls);
  });
});

it("keeps the estimate where excluded calls leave messages with one end", async () => {
  const program = [compile(openmpi, "trace/random.c"), "6", "20", join(scratch(), "log")];
  const { profile: found, replay } = await traced(openmpi, 2, program, ["--exclude", "MPI_Issend,MPI_Wait"]);
  expect(replay.summary).toMatchObject({ stop: null, doubtful: true });
  expect(found.run.waitMethod).toBe("estimated");
  expect(found.notes.map(({ kind }) => kind)).toContain("trace-gaps");
});

it("does not wait for ranks that are not traced", async () => {
  const program = [kinds(), "ring", "100"];
  const run = await traced(openmpi, 2, [...program, ":", "-n", "1", "env", "-u", "RANKSCOPE_TRACE", ...program]);
  expect(run.replay.summary).toMatchObject({
    untracedRanks: 1,
    messages: { matched: 100, unmatchedSends: 100, unmatchedReceives: 100 },
  });
  expect(run.profile.run.waitMethod).toBe("estimated");
});

it.skipIf(!canMount)("keeps order on hosts whose clocks are a day apart", inRealTime, async () => {
  const cluster = await startCluster();
  try {
    const [log, output] = [join(scratch(), "log"), "job.rankscope"];
    const program = ["env", "RANKSCOPE_CLOCK=monotonic", compile(openmpi, "trace/random.c"), "5", "150", log];
    const words = ["run", "-q", "--trace", "-o", join(cluster.shared, output), "--", ...cluster.launcher(openmpi)];
    const { status, stderr } = await cluster.rankscope([...words, "-n", "4", ...program]).ended;
    expect(status, stderr).toBe(0);
    const run = await open(join(cluster.disk, output));
    const { clock } = run.replay.summary;
    expect(run.profile.hosts).toEqual(["n1", "n2"]);
    expect(clock.method).toBe("measured");
    expect(clock.largestCorrectionSeconds).toBeLessThanOrEqual(clock.uncertaintySeconds);
    expectTruePartners(run, log);
  } finally {
    await cluster.stop();
  }
});
