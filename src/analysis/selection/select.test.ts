import { expect, test } from "vitest";
import { gridProfile } from "../../../test/support/grid.ts";
import { withSamples } from "../../../test/support/samples.ts";
import { pathCosts } from "../costs.ts";
import { nameCode, nameSite } from "../names.ts";
import { reportOf } from "../report.ts";
import { selectCode } from "./select.ts";

/** Rank 1 is late in the start-up, and rank 0 in the main loop. */
const calls = gridProfile(`
  0 MPI_Bcast     a.c:5:setup<a.c:90  seconds=3 wait=3 received=80
  1 MPI_Bcast     a.c:5:setup<a.c:90  seconds=0        sent=80
  0 MPI_Allreduce libsolver.so:dot<libsolver.so:cg<a.c:20:Loop.run<a.c:91 seconds=0.5          sent=8
  1 MPI_Allreduce libsolver.so:dot<libsolver.so:cg<a.c:20:Loop.run<a.c:91 seconds=2.5 wait=2   sent=8
  0-1 MPI_Allreduce libsolver.so:norm<libsolver.so:cg<a.c:20:Loop.run<a.c:91 seconds=0.5 sent=8`);

const profile = withSamples(
  calls,
  `0-1 1 a.c:3:parse<a.c:4:setup<a.c:90
   1   3 a.c:3:parse<a.c:4:setup<a.c:90
   0   4 libblas.so:daxpy<libsolver.so:cg<a.c:20:Loop.run<a.c:91
   1   2 libblas.so:daxpy<libsolver.so:cg<a.c:20:Loop.run<a.c:91
   0-1 1 a.c:50:apply<libsolver.so:cg<a.c:20:Loop.run<a.c:91`,
);

test("a focus keeps the calls, samples and findings under one function", () => {
  const report = reportOf(selectCode(profile, { focus: "run" }));
  expect(report.time).toMatchObject({ wallSeconds: 6, computeSeconds: 4, mpiSeconds: 2, waitSeconds: 1 });
  expect(report.functions).toMatchObject([{ function: "MPI_Allreduce", count: 40, sentBytes: 32 }]);
  expect(report.compute.filter(({ selfSeconds }) => selfSeconds > 0).map(({ symbol }) => symbol)).toEqual([
    "daxpy",
    "apply",
  ]);
  expect(report.findings).toMatchObject([{ culprits: [0], code: [{ via: "daxpy", seconds: 2 }] }]);
});

test("without samples a focus knows its MPI calls, and its wall time is unknown", () => {
  const { time } = reportOf(selectCode(calls, { focus: "setup" }));
  expect(time).toMatchObject({ wallSeconds: null, computeSeconds: null, mpiSeconds: 1.5 });
});

test("a rank without samples has no wall time under a focus, and does not seem idle", () => {
  const partly = withSamples(gridProfile("0-1 MPI_Barrier a.c:9:f seconds=1"), "0 9 a.c:1:f");
  expect([...selectCode(partly, { focus: "f" }).ranks.wallSeconds]).toEqual([10, Number.NaN]);
});

test("a few samples more under the focus are not called an imbalance", () => {
  const even = withSamples(
    gridProfile("0-1 MPI_Barrier a.c:9 seconds=0"),
    "0 0.3 a.c:1:f\n1 0.2 a.c:1:f\n0 9.7 a.c:2:g\n1 9.8 a.c:2:g",
  );
  expect(reportOf(selectCode(even, { focus: "f" })).findings).toEqual([]);
});

test("more work in one function is no finding if another function makes up for it", () => {
  const phases = "0 8 a.c:1:f\n1 2 a.c:1:f\n0 2 a.c:2:g\n1 8 a.c:2:g";
  const even = withSamples(gridProfile("0-1 MPI_Barrier a.c:9 seconds=0"), phases);
  expect(reportOf(selectCode(even, { focus: "f" })).findings).toEqual([]);
});

test("a focus keeps the wait at the end of a parallel loop whose function is no longer on the stack", () => {
  const body = "a.c:21:smooth._omp_fn.0";
  const hybrid = withSamples(
    gridProfile("0 MPI_Barrier a.c:9 seconds=0"),
    `0 2 ${body}<libgomp.so:GOMP_parallel<a.c:5:main
     0 8 libgomp.so+30<a.c:5:main idle
     0 10 ${body}<libgomp.so+10 thread=1`,
  );
  const { time, findings } = reportOf(selectCode(hybrid, { focus: "smooth" }));
  expect([time.wallSeconds, findings]).toMatchObject([10, [{ kind: "idle-threads", seconds: expect.closeTo(4) }]]);
});

test("a function that only other threads run has their time", () => {
  const samples = "0 10 a.c:5:main idle\n0 8 a.c:1:crunch<a.c:2:worker thread=1\n0 2 a.c:3:worker thread=1";
  const threaded = withSamples(gridProfile("0 MPI_Barrier a.c:9 seconds=0"), samples);
  expect(reportOf(selectCode(threaded, { focus: "crunch" })).time.wallSeconds).toBe(8);
});

test("OpenMP workers follow the main thread into a focus", () => {
  const body = "a.c:21:smooth._omp_fn.0";
  const hybrid = withSamples(
    gridProfile("0 MPI_Barrier a.c:9 seconds=0"),
    `0 2.5 ${body}<libgomp.so:GOMP_parallel<a.c:20:smooth<a.c:5:setup
     0 7.5 ${body}<libgomp.so:GOMP_parallel<a.c:20:smooth<a.c:6:solve
     0 10  ${body}<libgomp.so+10 thread=1`,
  );
  const { compute, threadUse } = reportOf(selectCode(hybrid, { focus: "solve" }));
  expect([compute[0].selfSeconds, threadUse.efficiency]).toEqual([15, 1]);
});

test.each(["solver", "libsolver.so", "CG", "libsol*"])(
  "hiding %s gives its time to its caller, but not a callback's",
  (name) => {
    const hidden = selectCode(profile, { hide: [name] });
    const { sampling, sites, compute, time } = reportOf(hidden);
    expect(sampling.hotspots.map(nameCode)).toEqual(["Loop.run at a.c:20", "parse at a.c:3", "apply at a.c:50"]);
    expect(compute[0]).toMatchObject({ symbol: "Loop.run", selfSeconds: 3 });
    expect(sites.map(nameSite)).toEqual(["MPI_Allreduce at a.c:20", "MPI_Bcast at a.c:5"]);
    expect(pathCosts(hidden)).toHaveLength(2);
    expect(time).toEqual(reportOf(profile).time);
  },
);

test("a name that matches nothing is refused as a focus and noted when hidden, with names like it", () => {
  expect(() => selectCode(profile, { focus: "pars" })).toThrow(
    expect.objectContaining({ message: 'The run has no function or library "pars".', cure: "Similar names: parse." }),
  );
  expect(selectCode(profile, { hide: ["(["] }).notes).toMatchObject([{ kind: "nothing-hidden" }]);
});
