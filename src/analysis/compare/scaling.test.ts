import { expect, test } from "vitest";
import { gridProfile } from "../../../test/support/grid.ts";
import { withSamples } from "../../../test/support/samples.ts";
import type { RunStatus } from "../../model/profile.ts";
import { digestOf } from "./digest.ts";
import { scalingOf } from "./scaling.ts";

/** A halo exchange that scales perfectly, and an all-to-all that grows with the ranks. */
function run(ranks: number, wall: number, status: RunStatus = "complete") {
  const grid = `0-${ranks - 1} MPI_Sendrecv a.c:1 seconds=${4 / ranks}\n0-${ranks - 1} MPI_Alltoall a.c:2 seconds=${ranks / 4}`;
  return digestOf(`${ranks}:${wall}`, gridProfile(grid, { wall, run: { status } }));
}

test("strong scaling is measured against the smallest run, and names the path that grows", () => {
  const { points, paths, verdict } = scalingOf([run(8, 5), run(2, 12), run(4, 6)], "strong");
  expect(points.map(({ ranks, speedup, scalingEfficiency }) => [ranks, speedup, scalingEfficiency])).toEqual([
    [2, 1, 1],
    [4, 2, 1],
    [8, 2.4, 0.6],
  ]);
  expect(paths).toMatchObject([
    { function: "MPI_Alltoall", seconds: [0.5, 1, 2], excessSeconds: 1.875, exponent: expect.closeTo(1) },
    { function: "MPI_Sendrecv", excessSeconds: 0, exponent: expect.closeTo(-1) },
  ]);
  expect(verdict).toMatch(/efficiency is 60%.*MPI_Alltoall at a.c:2/);
});

test("weak scaling is perfect when the time stays the same", () => {
  expect(scalingOf([run(2, 10), run(8, 12.5)], "weak").points[1]).toMatchObject({
    speedup: 3.2,
    scalingEfficiency: 0.8,
  });
});

test("repeats give their median, and an incomplete run gives no speed-up", () => {
  const { points, notes } = scalingOf(
    [run(2, 30), run(2, 10), run(2, 12), run(4, 6), run(8, 3, "incomplete")],
    "strong",
  );
  expect(points.map(({ label, repeats, speedup }) => [label, repeats, speedup])).toEqual([
    ["2:12", 3, 1],
    ["4:6", 1, 2],
    ["8:3", 1, null],
  ]);
  expect(notes.map(({ kind }) => kind)).toEqual(["incomplete"]);
});

test("one rank count is said to be too few", () => {
  const { notes, points, functions } = scalingOf([run(4, 6), run(4, 7)], "strong");
  expect([notes[0].kind, points.length, functions]).toEqual(["one-rank-count", 1, []]);
});

test("a function that another tool's profile lacks is not taken to grow from nothing", () => {
  const runs = [
    gridProfile("0-1 MPI_Send a.c:1 seconds=1", { run: { tool: "Darshan" } }),
    gridProfile("0-3 MPI_Send a.c:1 seconds=1\n0-3 MPI_Start a.c:2 seconds=5"),
  ];
  const { functions } = scalingOf(
    runs.map((profile) => digestOf("run", profile)),
    "strong",
  );
  expect(functions).toMatchObject([{ function: "MPI_Send", seconds: [1, 1], excessSeconds: 0.5 }]);
});

test("the verdict names the function that does not shrink", () => {
  const run = (ranks: number) => {
    const calls = gridProfile(`0-${ranks - 1} MPI_Barrier a.c:9 seconds=0`, { wall: 16 / ranks + 2 });
    return digestOf(
      "run",
      withSamples(calls, `0-${ranks - 1} ${16 / ranks} a.c:12:force\n0-${ranks - 1} 2 a.c:40:setup`),
    );
  };
  const { verdict, compute } = scalingOf([run(1), run(8)], "strong");
  expect(verdict).toContain("does not shrink: above all, the time in setup at a.c:40.");
  expect(compute).toMatchObject([
    { symbol: "setup", excessSeconds: 1.75, exponent: expect.closeTo(0) },
    { symbol: "force", significant: false, exponent: expect.closeTo(-1) },
  ]);
});
