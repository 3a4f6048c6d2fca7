import { expect, test } from "vitest";
import { gridProfile } from "../../../test/support/grid.ts";
import { withSamples } from "../../../test/support/samples.ts";
import { timeParts } from "../../display/run.ts";
import { breakdownOf } from "../breakdown.ts";
import { reportOf } from "../report.ts";
import { withBurstFunctions } from "./bursts.ts";
import { threadGains } from "./threads.ts";

const lateRank0 = gridProfile(`
  0   MPI_Allreduce a.c:50:step<a.c:90 seconds=0.1
  1-3 MPI_Allreduce a.c:50:step<a.c:90 seconds=4.1 wait=4`);

const uneven = withSamples(
  lateRank0,
  `0   4   a.c:12:force<a.c:40:step<a.c:90
   1-3 1   a.c:12:force<a.c:40:step<a.c:90
   0-3 2   a.c:14:force<a.c:40:step<a.c:90
   0   2   libblas.so+4a20<libblas.so:dgemm<a.c:44:step<a.c:90
   1-3 1   libblas.so+4a20<libblas.so:dgemm<a.c:44:step<a.c:90
   0-3 1.9 libc.so:write<a.c:70:save<a.c:92 blocked`,
);

test("functions have their own time, their total time and their costliest line, without blocked time", () => {
  const { compute } = reportOf(uneven);
  expect(compute.map(({ symbol, selfSeconds, totalSeconds }) => [symbol, selfSeconds, totalSeconds])).toEqual([
    ["force", 3.75, 3.75],
    ["libblas.so+0x4a20", 1.25, 1.25],
    ["step", 0, 5],
    ["main", 0, 5],
    ["dgemm", 0, 1.25],
  ]);
  expect(compute[1].under).toBe("dgemm");
  expect(compute[0]).toMatchObject({ line: 14, samples: 1500, share: 0.375, spread: { min: 3, max: 6, maxRank: 0 } });
});

test("a recursive function counts once, and the addresses of a stripped function make one row", () => {
  const profile = withSamples(lateRank0, "0-3 2 a.c:1:f<a.c:2:f\n0-3 1 lib.so+14\n0-3 2 lib.so+18");
  for (const { frames } of profile.samples.stacks.slice(1)) frames[0].functionOffset = 0x10;
  expect(reportOf(profile).compute).toMatchObject([
    { symbol: "lib.so+0x10", selfSeconds: 3 },
    { symbol: "f", selfSeconds: 2, totalSeconds: 2 },
  ]);
});

test("code that was inlined from the system's headers counts for the line that uses it", () => {
  const profile = withSamples(lateRank0, "0-3 2 /usr/include/c++/12/vector:9:vector.at<a.c:12:force");
  expect(reportOf(profile)).toMatchObject({
    compute: [{ symbol: "force", selfSeconds: 2 }],
    sampling: { hotspots: [{ symbol: "force", via: null }] },
  });
});

test("hotspots name a library by its entry, at the user's line, and keep blocked time apart", () => {
  expect(reportOf(uneven).sampling.hotspots).toMatchObject([
    { activity: "computing", symbol: "force", via: null, seconds: 3.75 },
    { activity: "blocked", symbol: "save", via: "write", line: 70, seconds: 1.9 },
    { activity: "computing", symbol: "step", via: "dgemm", line: 44, seconds: 1.25 },
  ]);
});

test("a working thread's wait for a lock is a hotspot, and a helper thread's sleep is none", () => {
  const stacks = `
    0-3 2 a.c:12:force
    0-3 1 a.c:20:worker thread=1
    0-3 3 libc.so:pthread_mutex_lock<a.c:21:worker blocked thread=1
    0-3 0.1 a.c:30:monitor thread=2
    0-3 5 libc.so:sleep<a.c:31:monitor blocked thread=2`;
  const { hotspots } = reportOf(withSamples(lateRank0, stacks)).sampling;
  expect(hotspots.filter(({ activity }) => activity === "blocked")).toMatchObject([{ symbol: "worker", seconds: 3 }]);
});

test("lines, libraries and the call tree each hold all of the computing", () => {
  const { lines, callTree } = breakdownOf(uneven, ["lines", "callTree"], { top: 4 });
  expect(lines.rows.map(({ line, seconds }) => [line, seconds])).toEqual([
    [14, 2],
    [70, 1.9],
    [12, 1.75],
    [44, 1.25],
  ]);
  expect(reportOf(uneven).sampling.libraries).toMatchObject([
    { library: "a.c" },
    { library: "libblas.so", seconds: 1.25 },
  ]);
  expect(
    callTree.rows.map(({ depth, symbol, totalSeconds, spread }) => [depth, symbol, totalSeconds, spread.max]),
  ).toEqual([
    [0, "main", 5, 8],
    [1, "step", 5, 8],
    [2, "force", 3.75, 6],
    [2, "dgemm", 1.25, 2],
  ]);
});

test("a finding names the functions and lines in which the late rank spends more", () => {
  const [finding] = reportOf(uneven).findings;
  expect(finding.code).toMatchObject([
    { symbol: "force", line: 12, seconds: 3 },
    { symbol: "step", via: "dgemm", line: 44, seconds: 1 },
  ]);
  expect(finding.message).toContain(
    "Rank 0 spends about 3.00 s more in force at a.c:12, and 1.00 s more in dgemm, called from step at a.c:44.",
  );
});

test("a rank that is late because it sleeps is said to be blocked", () => {
  const profile = withSamples(lateRank0, "0-3 5.9 a.c:12:force\n0 4 libc.so:nanosleep<a.c:7:load blocked");
  expect(reportOf(profile).findings[0].message).toContain(
    "4.00 s more blocked in nanosleep, called from load at a.c:7.",
  );
});

test("a difference that chance could give blames no function", () => {
  const brief = gridProfile("0 MPI_Barrier a.c:50 seconds=0\n1 MPI_Barrier a.c:50 wait=0.06", { wall: 0.12 });
  const [finding] = reportOf(withSamples(brief, "0 0.12 a.c:12:force\n1 0.06 a.c:12:force")).findings;
  expect(finding).toMatchObject({ culprits: [0], code: [] });
});

test("time that is blocked, queued, in a GPU driver or in the probe is not shown as computing", () => {
  const stacks = "0-1 3 a.c:1:f\n0-1 1 libc.so:read<a.c:2:g blocked\n0-1 2 libcuda.so+10<a.c:3:h";
  const calls = gridProfile("0-1 MPI_Barrier a.c:9 seconds=2 wait=2");
  const report = reportOf(withSamples(calls, stacks, { queuedSeconds: 2, probeSeconds: 0.5 }));
  expect(Object.fromEntries(timeParts(report).map(({ term, seconds }) => [term, seconds]))).toEqual({
    Computing: 3,
    Blocked: 1,
    "Waiting for the GPU": 2,
    Queued: 2,
    "Profiler overhead": 0.5,
    Waiting: 1.5,
    "Moving data": 0,
  });
  expect(report.compute.map(({ symbol }) => symbol)).toEqual(["f"]);
  expect(report.notes.at(-1).message).toContain("not been tested on a device");
});

test("a function that two lines call is two branches, each with its MPI calls", () => {
  const calls = gridProfile(
    "0-1 MPI_Allreduce s.py:22:solve<s.py:25 seconds=1\n0-1 MPI_Allreduce s.py:22:solve<s.py:26 seconds=2",
  );
  const profile = withSamples(calls, "0-1 5 s.py:22:solve<s.py:25\n0-1 2 s.py:22:solve<s.py:26");
  expect(reportOf(profile).sampling).toMatchObject({
    trunk: "main",
    branches: [
      { symbol: "solve", calledAt: "s.py:25", share: 0.6 },
      { symbol: "solve", calledAt: "s.py:26", share: 0.4 },
    ],
  });
});

const hybrid = gridProfile("0-1 MPI_Barrier a.c:9 seconds=0");

test("thread efficiency tells serial sections from uneven parallel ones", () => {
  const { threadUse } = reportOf(
    withSamples(
      hybrid,
      `0-1 2 a.c:5:setup<a.c:90
       0-1 3 a.c:21:even._omp_fn.0<libgomp.so:GOMP_parallel<a.c:20:even<a.c:91
       0-1 3 a.c:21:even._omp_fn.0<libgomp.so+10 thread=1
       0-1 1 a.c:1:rows<a.c:31:skew._omp_fn.0<libgomp.so:GOMP_parallel<a.c:30:skew<a.c:92
       0-1 4 libgomp.so+20<libgomp.so:GOMP_parallel<a.c:30:skew<a.c:92 idle
       0-1 5 a.c:1:rows<a.c:31:skew._omp_fn.0<libgomp.so+10 thread=1
       0-1 2 libgomp.so+30 idle thread=1
       0-1 9 libc.so:poll blocked thread=2`,
    ),
  );
  expect(threadUse).toMatchObject({ threads: 2, efficiency: 0.7, serial: 0.9, cpu: 1, balance: 14 / 18 });
  expect(threadUse.serialSections).toMatchObject([{ symbol: "setup", seconds: 2, gainSeconds: 1 }]);
  expect(threadUse.unevenSections).toMatchObject([{ symbol: "rows", seconds: 5, gainSeconds: 2 }]);
});

test("threads that share one CPU are not called uneven", () => {
  const stacks = `0-1 5 a.c:21:f._omp_fn.0<libgomp.so:GOMP_parallel<a.c:20:f\n0-1 5 a.c:21:f._omp_fn.0<libgomp.so+10 thread=1`;
  const { threadUse } = reportOf(withSamples(hybrid, stacks, { queuedSeconds: 5 }));
  expect(threadUse).toMatchObject({ efficiency: 0.5, serial: 1, cpu: 0.5, balance: 1, unevenSections: [] });
});

test("threads that are bound to one CPU have nothing to gain from even work", () => {
  const bound = gridProfile("0 MPI_Barrier a.c:9 seconds=0", { with: { cpuSets: [[3]] }, rank: () => ({ cpuSet: 0 }) });
  const stacks = `0 2 a.c:5:setup
     0 6 a.c:21:f._omp_fn.0<libgomp.so:GOMP_parallel<a.c:20:f
     0 2 a.c:21:f._omp_fn.0<libgomp.so+10 thread=1`;
  const profile = withSamples(bound, stacks, { queuedSeconds: 2 });
  expect(reportOf(profile).threadUse).toMatchObject({
    efficiency: 0.5,
    cpu: 0.5,
    serialSections: [],
    unevenSections: [],
  });
  expect([...threadGains(profile)]).toEqual([0]);
});

test("a main thread that sleeps, or only hands out work to plain threads, leaves nothing to gain", () => {
  const profile = withSamples(
    hybrid,
    `0-1 4 libc.so:read<a.c:5:load blocked
     0-1 6 libc.so:pthread_join<a.c:9 idle
     0-1 6 a.c:21:work thread=1
     0-1 6 a.c:21:work thread=2`,
  );
  expect(reportOf(profile).threadUse).toMatchObject({ threads: 2, efficiency: 1, serialSections: [] });
  expect([...threadGains(profile)]).toEqual([0, 0]);
});

test("threads that hardly work count only if they are OpenMP's", () => {
  const pool = `0-1 10 a.c:5:solve\n${[1, 2, 3].map((n) => `0-1 10 libc.so:wait<libblas.so+8 idle thread=${n}`).join("\n")}`;
  expect(reportOf(withSamples(hybrid, pool)).threadUse).toBeNull();
  const withOpenMp = withSamples(hybrid, `${pool}\n0-1 10 libgomp.so+30 idle thread=4`);
  expect(reportOf(withOpenMp).threadUse).toMatchObject({ threads: 2, efficiency: 0.5 });
});

test("the main thread counts among plain threads if it works while they do, whatever functions they share", () => {
  const tasks = withSamples(hybrid, "0-1 10 a.c:5:solve\n0-1 10 a.c:9:compress thread=1");
  expect(reportOf(tasks).threadUse).toMatchObject({ threads: 2, efficiency: 1 });
  const turns = withSamples(
    hybrid,
    `0-1 5 a.c:5:setup
     0-1 1 a.c:1:helper<a.c:5:setup
     0-1 4 libc.so:pthread_join<a.c:9 idle
     0-1 4 a.c:1:helper<a.c:21:work thread=1
     0-1 4 a.c:1:helper<a.c:21:work thread=2`,
  );
  expect(reportOf(turns).threadUse).toMatchObject({ threads: 2, efficiency: 0.7 });
});

test("without samples the computing is unknown, and with one thread so is the use of threads", () => {
  expect(reportOf(lateRank0)).toMatchObject({ compute: null, sampling: null, time: { blockedSeconds: null } });
  expect(reportOf(uneven).threadUse).toBeNull();
});

test("a root cause names what its rank does more of, and the critical path what takes its time", () => {
  const profile = withSamples(lateRank0, "0-3 5 a.c:12:common after=0\n0 4 a.c:20:extra after=0\n0-3 0.9 a.c:30:setup");
  const burst = { after: 0, before: 0, inMpi: false, seconds: 9, ranks: [{ rank: 0, seconds: 9 }] };
  const { rootCauses, criticalPath } = withBurstFunctions(profile, {
    rootCauses: [burst],
    criticalPath: { stretches: [burst] },
  });
  expect(rootCauses[0].code).toMatchObject([{ symbol: "extra", share: 1 }]);
  expect(criticalPath.stretches[0].code).toMatchObject([{ symbol: "common", share: 5 / 9 }, { symbol: "extra" }]);
});
