/** What other tools' profiles hold beyond calls: timers, calls by region, and sizes. */
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { exported, fixture, fullProfile, imported, runOf, saved } from "../../test/support/formats.ts";
import { open, report } from "../index.ts";

type Row = Record<string, unknown>;
const kinds = (notes: Row[]) => notes.map(({ kind }) => kind);

test("TAU's timers become stacks and threads", async () => {
  const { stacks, stackRanks, threads } = await imported(fixture("tau"));
  const solve = stacks.find(({ frames }: { frames: Row[] }) => frames[0].symbol === 'void solve(char "x")');
  expect(solve).toMatchObject({ seconds: 6.5, samples: null, state: "running", frames: [{ file: "solve.c" }] });
  expect(stackRanks).toContainEqual({ stack: solve.id, rank: 0, seconds: 6.5 });
  expect(threads).toMatchObject([
    { rank: 0, thread: 0, workSeconds: 8.5, mpiSeconds: 1.5, cpuSeconds: null },
    { rank: 1, thread: 0, workSeconds: 6, mpiSeconds: 4 },
    { rank: 1, thread: 1, workSeconds: 0, mpiSeconds: 2 },
  ]);
});

test("the regions in a TAU profile that rankscope wrote are not taken for functions", async () => {
  expect((await imported((await exported(runOf(fullProfile()), "tau")).path)).stacks).toBeNull();
});

test("TAU's range of sizes is not shown as a histogram", async () => {
  const { sizes, notes } = await imported(fixture("tau"));
  expect(sizes).toBeNull();
  expect(kinds(notes)).toContain("unread-sizes");
});

test("an IPM log can be narrowed to a region, with or without those inside it", async () => {
  const within = async (region: string) => report(await open(fixture("solver.ipm.xml"), { region }));
  expect(await within("x->y")).toMatchObject({
    time: { wallSeconds: 6 },
    functions: [{ function: "MPI_Send", count: 10, totalSeconds: 1 }],
  });
  expect((await within("x->y/inner")).functions).toMatchObject([{ count: 2, totalSeconds: 0.25 }]);
  await expect(within("outer")).rejects.toThrow('no region named "outer"');
});

const mixedSizes = readFileSync(fixture("solver.mpiP"), "utf8")
  .replaceAll("2000      2000      2000", "3000      2000      1000")
  .replaceAll("16        16        16        16", "6.554e+04 6.554e+04 6.554e+04 6.554e+04");

test("mpiP's sizes come from its call sites, or else from its histograms", async () => {
  const histogram = `@--- Aggregate Point-To-Point Sent (top twenty, descending) ---
Call                 MPI Sent %             Comm Size             Data Size
Send                     74.928          0 -        7       2048 -     4095
Send                     24.976          0 -        7        512 -     1023
@--- Callsite Time`;
  const { sizes } = await imported(saved(mixedSizes.replace("@--- Callsite Time", histogram)));
  expect(sizes.slice(0, 4)).toMatchObject([
    { rank: null, function: "MPI_Send", minBytes: 1025, maxBytes: 4096, count: 49 },
    { rank: null, function: "MPI_Send", minBytes: 257, maxBytes: 1024, count: 66 },
    { rank: 0, function: "MPI_Allreduce", maxBytes: 8, count: 10 },
    { rank: 0, function: "MPI_Allreduce", maxBytes: 65_536, count: 1 },
  ]);
});

test("an mpiP report with mixed sizes and no histogram says how to get one", async () => {
  const { sizes, notes } = await imported(saved(mixedSizes));
  expect(sizes).toBeNull();
  expect(kinds(notes)).toContain("unread-sizes");
});

test.each([
  ['"stack":1', '"stack":2', "a stack that it lacks"],
  ['"after":2', '"after":99', "a path that it lacks"],
  ['"samples":75,"seconds":0.75', '"samples":75,"seconds":-1', "not a possible value"],
])("JSON with %s turned into %s is refused", async (right, wrong, cause) => {
  const json = (await exported(runOf(fullProfile()), "json")).text();
  await expect(imported(saved(json.replace(right, wrong)))).rejects.toThrow(cause);
});

test("the JSON of the first release opens whole, with computing unknown", async () => {
  const path = fixture("../format-1.json");
  const { format, version, ...tables } = JSON.parse(readFileSync(path, "utf8"));
  expect(await imported(path)).toMatchObject({ ...tables, stacks: null, stackRanks: null, threads: null });
});
