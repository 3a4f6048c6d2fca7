import fc from "fast-check";
import { expect, test } from "vitest";
import { gridProfile } from "../../test/support/grid.ts";
import { blankProfile } from "../model/blank.ts";
import { breakdownOf } from "./breakdown.ts";
import { reportOf } from "./report.ts";
import { spreadOf, spreadsByGroup } from "./spread.ts";

const grid = `
  0 MPI_Recv a.c:3:f<a.c:20 seconds=2 wait=1 peer=1 received=80
  0 MPI_Recv a.c:3:f<a.c:30 seconds=4 wait=3 peer=2 received=80
  1 MPI_Send a.c:5          seconds=4        peer=0 sent=80
  2 MPI_Send a.c:5          seconds=2        peer=0 sent=80
  3 MPI_File_write a.c:7    seconds=2               sent=1000`;

test("efficiencies follow the POP formulas, within and between hosts", () => {
  const profile = gridProfile(grid, { with: { hosts: ["n1", "n2"] }, rank: (rank) => ({ host: rank >> 1 }) });
  expect(reportOf(profile).efficiency).toMatchObject({
    loadBalance: 6.5 / 8,
    communication: 0.8,
    parallel: expect.closeTo(0.65),
    betweenHosts: 6.5 / 8,
    withinHosts: 1,
  });
});

test("the parts of the time add up, and leave out pauses and missing ranks", () => {
  const rank = (rank: number) => (rank === 4 ? { recorded: 0 } : { wallSeconds: 15, pausedSeconds: 5 });
  const { time, efficiency } = reportOf(gridProfile(grid, { run: { ranks: 5 }, rank }));
  expect(time).toMatchObject({ wallSeconds: 15, pausedSeconds: 5, computeSeconds: 6.5, mpiSeconds: 3.5 });
  expect(time).toMatchObject({ waitSeconds: 1, fileSeconds: 0.5, transferSeconds: 2 });
  expect(efficiency.communication).toBe(0.8);
});

test("a site sums the paths that end at its line", () => {
  const [site] = reportOf(gridProfile(grid)).sites.filter((cost) => cost.function === "MPI_Recv");
  expect(site).toMatchObject({ paths: [1, 0], count: 20, totalSeconds: 6, totalWaitSeconds: 4, share: 0.15 });
  expect(site.spread).toEqual({ min: 0, mean: 1.5, max: 6, minRank: 1, maxRank: 0 });
});

test("a profile that holds nothing gives unknowns, as plain JSON", () => {
  const report = reportOf(blankProfile({ ranks: 2, tool: "TAU" }));
  expect(report).toMatchObject({ findings: [], time: { mpiSeconds: null }, efficiency: { parallel: null } });
  expect(JSON.parse(JSON.stringify(report))).toEqual(report);
});

test("a run without findings is called healthy only if it is", () => {
  const verdict = (seconds: number, options = {}) =>
    reportOf(gridProfile(`0-1 MPI_Alltoall a.c:1 seconds=${seconds}`, options)).verdict;
  expect(verdict(1)).toBe("MPI takes 10% of the time, and nothing stands out as a flaw.");
  expect(verdict(9)).toContain("mostly in moving data");
  expect(verdict(9, { rank: () => ({ waitSeconds: Number.NaN }) })).toContain("waiting is unknown");
  expect(verdict(9, { run: { status: "incomplete" } })).toBe("MPI takes 90% of the time until the job stopped.");
  expect(verdict(0.001, { wall: 0.002 })).toContain("too short to judge");
});

test("listings keep the most telling rows and count the rest", () => {
  const { ranks, peers } = breakdownOf(gridProfile(grid), ["ranks", "peers"], { top: 2 });
  expect([ranks.rows.map(({ rank }) => rank), ranks.total, peers.rows.length, peers.total]).toEqual([[0, 2], 4, 2, 4]);
  expect(breakdownOf(gridProfile(grid), ["peers"], { ranks: [2] }).peers.rows).toMatchObject([{ rank: 2, peer: 0 }]);
});

test("spreads by group equal those of the full matrix", () => {
  const cell = fc.record({ key: fc.nat(5), value: fc.integer({ min: 1, max: 99 }) });
  fc.assert(
    fc.property(fc.array(fc.array(cell), { minLength: 1, maxLength: 8 }), (byRank) => {
      const rows = byRank.flatMap((cells, rank) => cells.map((cell) => ({ ...cell, rank }))).reverse();
      const columns = {
        rank: Int32Array.from(rows, (row) => row.rank),
        key: Int32Array.from(rows, (row) => row.key),
        value: Float64Array.from(rows, (row) => row.value),
      };
      const spreads = spreadsByGroup(
        columns,
        Int32Array.of(0, 0, 1, 1, 2, -1),
        3,
        new Uint8Array(byRank.length).fill(1),
      );
      for (const [group, spread] of spreads.entries()) {
        const sums = byRank.map((cells) =>
          cells.reduce((sum, { key, value }) => sum + (key < 5 && key >> 1 === group ? value : 0), 0),
        );
        const { min, mean, max } = spreadOf(sums);
        const found = spread && [spread.min, spread.mean, spread.max, sums[spread.minRank], sums[spread.maxRank]];
        expect(found).toEqual(max === 0 ? null : [min, mean, max, min, max]);
      }
    }),
  );
});
