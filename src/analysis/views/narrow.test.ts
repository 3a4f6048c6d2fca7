import { expect, test } from "vitest";
import { blankProfile } from "../../model/blank.ts";
import {
  type CallPath,
  callSchema,
  type Profile,
  pathRankSchema,
  rankSchema,
  regionSchema,
  regionValueSchema,
} from "../../model/profile.ts";
import { tableOf } from "../../model/table.ts";
import { callTree, timedStacks } from "../call-tree.ts";
import { functionCosts, siteCosts } from "../costs.ts";
import { regionReport } from "../regions.ts";
import { layOutFlame } from "./flame.ts";
import { narrow } from "./narrow.ts";
import { findOutliers, timesWithin } from "./rank-times.ts";
import { sizeTotals } from "./size-classes.ts";

const [send, barrier, init] = [0, 1, 2];
const [step, halo] = [0, 1];

/** Each path takes `seconds` on rank 0 and three times that on rank 1, half of it waiting. */
const places = [
  { function: send, region: halo, callers: "exchange main", seconds: 2, maxBytes: 8 },
  { function: send, region: -1, callers: "main", seconds: 1, maxBytes: 64 },
  { function: barrier, region: step, callers: "main", seconds: 0.5, maxBytes: 0 },
  { function: init, region: -1, callers: "main", seconds: 9, maxBytes: 0 },
];
const paths = places.map(({ callers, seconds, maxBytes, ...place }) => ({
  ...place,
  frames: callers
    .split(" ")
    .map((symbol) => ({ symbol, file: "a.c", line: symbol.length, module: null, offset: null })),
  count: 2,
  seconds: 4 * seconds,
  waitSeconds: 2 * seconds,
  sentBytes: 2 * maxBytes,
  sizes: maxBytes ? [{ maxBytes, count: 2, seconds: 4 * seconds }] : [],
}));
const onEachRank = <T>(rows: (rank: number, scale: number) => T[]) => [...rows(0, 1), ...rows(1, 3)];
const timed = (seconds: number) => ({ seconds, waitSeconds: seconds / 2 });

const profile: Profile = {
  ...blankProfile({ ranks: 2, tool: "rankscope", waitMethod: "probed" }),
  functions: [
    { name: "MPI_Send", kind: "send" },
    { name: "MPI_Barrier", kind: "collective" },
    { name: "MPI_Init", kind: "lifecycle" },
  ],
  names: ["cells"],
  regionTree: [
    { name: "step", parent: -1 },
    { name: "halo", parent: step },
  ],
  ranks: tableOf(
    rankSchema,
    onEachRank((_, scale) => [{ recorded: 1, wallSeconds: 20, mpiSeconds: 3.5 * scale }]),
  ),
  calls: tableOf(
    callSchema,
    onEachRank((rank, scale) => [
      { rank, function: send, count: 2, sentBytes: 72, ...timed(3 * scale) },
      { rank, function: barrier, count: 1, ...timed(0.5 * scale) },
    ]),
  ),
  paths: paths as unknown as CallPath[],
  pathRanks: tableOf(
    pathRankSchema,
    onEachRank((rank, scale) =>
      places.map(({ seconds }, path) => ({ rank, path, count: 1, ...timed(seconds * scale) })),
    ),
  ),
  regions: tableOf(
    regionSchema,
    onEachRank((rank, scale) => [{ rank, region: step, seconds: 10, mpiSeconds: 2.5 * scale }]),
  ),
  regionValues: tableOf(
    regionValueSchema,
    onEachRank((row, value) => [{ row, name: 0, value }]),
  ),
};

test("a rank's metrics are its own, and bytes that are not kept by rank become unknown", () => {
  const narrowed = narrow(profile, { ranks: [1] });
  expect(functionCosts(narrowed)[0]).toMatchObject({
    totalSeconds: 9,
    share: 9 / 20,
    sentBytes: 72,
    spread: { min: 9 },
  });
  expect(siteCosts(narrowed)?.[0]).toMatchObject({ path: 0, count: 1, totalSeconds: 6, sentBytes: null });
  expect(regionReport(narrowed).tree).toMatchObject([
    { ranks: 1, share: 0.5, mpiSeconds: 7.5, values: [{ value: 3 }] },
  ]);
});

test("a region takes in the regions inside it", () => {
  const costs = (region: number) =>
    functionCosts(narrow(profile, { region })).map((cost) => [cost.function, cost.totalSeconds]);
  expect(costs(step)).toEqual([
    ["MPI_Send", 8],
    ["MPI_Barrier", 2],
  ]);
  expect(costs(halo)).toEqual([["MPI_Send", 8]]);
  expect(sizeTotals(narrow(profile, { region: halo }))).toEqual([
    { firstClass: 4, lastClass: 4, count: 2, seconds: 8 },
  ]);
});

test("empty size classes between the others are kept", () => {
  expect(sizeTotals(profile).map(({ count }) => count)).toEqual([2, 0, 0, 2]);
});

test.each([
  [{}, [16.5, 9.5], [3.5, 10.5]],
  [{ region: step }, [7.5, 2.5], [2.5, 7.5]],
  [{ function: "MPI_Send" }, [Number.NaN, Number.NaN], [3, 9]],
  [{ function: "MPI_Send", region: step }, [Number.NaN, Number.NaN], [2, 6]],
  [{ paths: [1] }, [Number.NaN, Number.NaN], [1, 3]],
])("each rank's time within %o", (selection, computing, mpi) => {
  const times = timesWithin(profile, selection);
  expect([[...times.computing], [...times.mpi]]).toEqual([computing, mpi]);
});

test("outliers are far from the median, and by enough to matter", () => {
  const sidesOf = (...seconds: number[]) => {
    const [computing, total] = [Float64Array.from(seconds), new Float64Array(seconds.length).fill(20)];
    return [...findOutliers({ total, computing, mpi: total, waiting: total, file: total }).excess.map(Math.sign)];
  };
  expect(sidesOf(10, 10.1, 9.9, 15, 2, Number.NaN)).toEqual([0, 0, 0, 1, -1, 0]);
  expect(sidesOf(10, 10, 10, 10.5)).toEqual([0, 0, 0, 0]);
  expect(sidesOf(2, 6, 10, 14, 18)).toEqual([0, 0, 0, 0, 0]);
});

test("the flame graph merges callers, leaves out Init, and zooms", () => {
  const root = callTree(timedStacks(profile));
  const boxes = (focus: string, least = 0) => layOutFlame(root, focus, (node) => node.seconds, least);
  const drawn = (focus: string, least = 0) =>
    boxes(focus, least).map(
      ({ node, depth, from, width }) =>
        `${" ".repeat(depth)}${node.name} ${Math.round(7 * from)}+${Math.round(7 * width)}`,
    );
  expect(root).toMatchObject({ seconds: 7, parts: { waiting: 3.5, moving: 3.5 } });
  expect(drawn("")).toEqual([
    "All 0+7",
    " main 0+7",
    "  exchange 0+4",
    "   MPI_Send 0+4",
    "  MPI_Send 4+2",
    "  MPI_Barrier 6+1",
  ]);
  expect(drawn("", 0.2)).not.toContain("  MPI_Barrier 6+1");
  expect(drawn(boxes("")[2].id)).toEqual(["All 0+7", " main 0+7", "  exchange 0+7", "   MPI_Send 0+7"]);
});
