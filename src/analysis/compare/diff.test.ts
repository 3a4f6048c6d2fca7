import { expect, test } from "vitest";
import { type GridOptions, gridProfile } from "../../../test/support/grid.ts";
import { withSamples } from "../../../test/support/samples.ts";
import { regionSchema } from "../../model/profile.ts";
import { tableOf } from "../../model/table.ts";
import { diffOf } from "./diff.ts";
import { digestOf } from "./digest.ts";

const diff = (before: string, after: string, options?: GridOptions, earlier?: GridOptions) =>
  diffOf(digestOf("A", gridProfile(before, earlier)), digestOf("B", gridProfile(after, options)));

/** Each path as `line before after`. */
const paths = (before: string, after: string) =>
  diff(before, after).paths.map(({ site, seconds }) => `${site.frames[0].line} ${seconds.before} ${seconds.after}`);

test("paths match across an edit that moves one call onto the old line of another", () => {
  const before = "0 MPI_Send a.c:10:f seconds=1\n0 MPI_Send a.c:12:f seconds=2";
  const after = "0 MPI_Send a.c:12:f.isra.0 seconds=1\n0 MPI_Send a.c:14:f.isra.0 seconds=5";
  expect(paths(before, after)).toEqual(["14 2 5", "12 1 1"]);
});

test("an inserted call is new, and its neighbours still match", () => {
  const before = "0 MPI_Send a.c:10 seconds=1 count=5\n0 MPI_Send a.c:12 seconds=2 count=6";
  const after =
    "0 MPI_Send a.c:10 seconds=3 count=9\n0 MPI_Send a.c:12 seconds=1 count=5\n0 MPI_Send a.c:14 seconds=2 count=6";
  expect(paths(before, after)).toEqual(["10 0 3", "14 2 2", "12 1 1"]);
  expect(diff(after, before).paths[0].presence).toBe("removed");
});

test("callers tell paths apart, and a routine that was inlined or moved still matches", () => {
  const before = "0 MPI_Send a.c:1:f<a.c:5:g seconds=1\n0 MPI_Send a.c:1:f<a.c:9:h seconds=2";
  expect(paths(before, "0 MPI_Send a.c:1:f<a.c:2:h seconds=2\n0 MPI_Send a.c:3:f seconds=4")).toEqual([
    "3 1 4",
    "1 2 2",
  ]);
});

test("bytes are those sent, else those received, and unknown where the direction that has any is", () => {
  const bytes = (metrics: string) =>
    diff("0 MPI_Barrier a.c:1", `0 MPI_Bcast a.c:2 seconds=1 ${metrics}`).functions[0].bytes.after;
  const given = ["sent=8 received=4", "received=4", "sent=NaN received=4", "sent=NaN", "received=NaN", "count=1"];
  expect(given.map(bytes)).toEqual([8, 4, 4, null, null, 0]);
});

test("the verdict names the chief part of the change", () => {
  const { verdict, wallSeconds, functions } = diff("0-1 MPI_Recv a.c:3 wait=1", "0-1 MPI_Recv a.c:3 wait=6", {
    wall: 15,
  });
  expect(wallSeconds).toEqual({ before: 10, after: 15, change: 5, relative: 0.5 });
  expect(functions).toMatchObject([{ name: "MPI_Recv", waitSeconds: { change: 5 }, count: { change: 0 } }]);
  expect(verdict).toMatch(/50% more time.*waiting in MPI_Recv at a.c:3 \(\+5.00 s\)/);
});

test("a change that is spread over many calls is laid on none of them", () => {
  const calls = (seconds: number) =>
    ["Send", "Recv", "Bcast", "Reduce"].map((name) => `0 MPI_${name} a.c:1 seconds=${seconds}`).join("\n");
  expect(diff(calls(1), calls(2), { wall: 14 }).verdict).toMatch(/time spent in MPI \(\+4.00 s\)/);
});

test("a function that another tool's profile lacks is unknown there, not new", () => {
  const before = "0 MPI_Send a.c:1 seconds=1";
  const added = (tool: string) =>
    diff(before, `${before}\n0 MPI_Start a.c:2 seconds=2`, { run: { tool } }, { run: { tool: "Darshan" } })
      .functions[0];
  expect(added("rankscope")).toMatchObject({ presence: "unknown", seconds: { before: null, after: 2, change: null } });
  expect(added("Darshan")).toMatchObject({ presence: "added", seconds: { before: 0, change: 2 } });
});

test("regions match by their names", () => {
  const timed = (names: string[], seconds: number[]): GridOptions => ({
    with: {
      regionTree: names.map((name) => ({ name, parent: -1 })),
      regions: tableOf(
        regionSchema,
        seconds.map((seconds, region) => ({ rank: 0, region, count: 1, seconds })),
      ),
    },
  });
  const { regions } = diff(
    "0 MPI_Send a.c:1",
    "0 MPI_Send a.c:1",
    timed(["b", "a"], [7, 1]),
    timed(["a", "b"], [1, 2]),
  );
  expect(regions.map(({ name, seconds }) => [name, seconds.change])).toEqual([
    ["b", 5],
    ["a", 0],
  ]);
});

test("a region's count, like its time, is that of the mean rank", () => {
  const enteredBy = (ranks: number[]): GridOptions => ({
    with: {
      regionTree: [{ name: "step", parent: -1 }],
      regions: tableOf(
        regionSchema,
        ranks.map((rank) => ({ rank, region: 0, count: 40, seconds: 4 })),
      ),
    },
  });
  const { regions } = diff("0-1 MPI_Send a.c:1", "0-3 MPI_Send a.c:1", enteredBy([0, 1, 2]), enteredBy([0, 1]));
  expect(regions).toMatchObject([{ count: { before: 40, after: 30 }, seconds: { before: 4, after: 3 } }]);
});

test("unlike runs are still compared, with the reasons for doubt", () => {
  const { notes, functions, verdict } = diff("0 MPI_Send a.c:1", "0-1 MPI_Recv b.c:1", {
    run: { status: "incomplete" },
  });
  expect(notes.map(({ kind }) => kind)).toEqual(["different-programs", "incomplete", "different-ranks"]);
  expect(functions.map(({ presence }) => presence)).toEqual(["added", "removed"]);
  expect(verdict).toContain("cannot be compared, because");
});

test("the verdict names the function outside MPI that changed, wherever an edit moved it, but not a change by chance", () => {
  const run = (force: number, line: number, other: number) => {
    const calls = gridProfile("0-1 MPI_Barrier a.c:9 seconds=1", { wall: force + other + 1 });
    return digestOf("run", withSamples(calls, `0-1 ${force} a.c:${line}:force\n0-1 ${other} a.c:40:other`));
  };
  const { verdict, compute } = diffOf(run(2, 12, 5), run(5, 15, 5.1));
  expect(verdict).toContain("time spent in force at a.c:15 (about +3.00 s).");
  expect(compute).toMatchObject([
    { symbol: "force", significant: true },
    { symbol: "other", significant: false },
  ]);
  expect(diffOf(digestOf("old", gridProfile("0-1 MPI_Barrier a.c:9")), run(2, 12, 5)).compute).toBeNull();
});

test("shared CPUs explain a change only if they slow one run more than the other", () => {
  const barrier = "0-3 MPI_Barrier a.c:1";
  const run = (wall: number, cpuSeconds: number): GridOptions => ({
    wall,
    with: { cpuSets: [[0, 1]], hostCpus: [2] },
    rank: () => ({ cpuSet: 0, cpuSeconds }),
  });
  expect(diff(barrier, barrier, run(5, 5), run(10, 5)).verdict).toContain("the ranks of A had to share CPUs");
  expect(diff(barrier, barrier, run(3, 1.5), run(10, 5)).verdict).not.toContain("share CPUs");
});
