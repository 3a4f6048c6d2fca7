import { expect, test } from "vitest";
import { detectionRates, noisy } from "../../../test/support/noisy-series.ts";
import { slowdownsOf } from "./slowdowns.ts";

const starts = (...parts: number[][]) => slowdownsOf(parts.flat()).map(({ at }) => at);
const steady = (length: number, level: number) => noisy(length + level)(length, level, 0.01);

test("finds the first slower run past a spike, and the levels on both sides", () => {
  const [slowdown, ...others] = slowdownsOf([10.1, 9.8, 14.9, 10.2, 9.9, 10.0, 11.3, 11.0, 11.2]);
  expect(others).toEqual([]);
  expect(slowdown).toMatchObject({ from: 0, at: 6, until: 9 });
  expect(slowdown.afterSeconds / slowdown.beforeSeconds).toBeCloseTo(1.11, 1);
});

test("finds each of two slowdowns, and one that follows a speed-up or a bad week", () => {
  expect(starts(steady(10, 100), steady(10, 115), steady(4, 140))).toEqual([10, 20]);
  expect(starts(steady(30, 200), steady(10, 100), steady(3, 112))).toEqual([40]);
  expect(starts(steady(50, 100), steady(7, 150), steady(50, 100), steady(3, 112))).toEqual([107]);
});

test("finds one in runs that take exactly the same time", () => {
  expect(starts([1, 1, 1, 1.2, 1.2, 1.2])).toEqual([3]);
});

test.for<[string, number[][]]>([
  ["one slow run", [steady(20, 100), [300]]],
  ["two slow runs", [steady(20, 100), [150, 150]]],
  ["two slightly slow runs", [steady(20, 100), [112, 112]]],
  ["a slowdown that is over", [steady(20, 100), steady(6, 130), steady(5, 100)]],
  ["a slowdown that the latest run has mended", [steady(20, 100), steady(6, 130), [100]]],
  ["a speed-up", [steady(20, 100), steady(10, 70)]],
  ["a run that ended early", [[1], steady(20, 100), [2], steady(3, 100)]],
  ["a rise of 3%", [steady(50, 100), steady(50, 103)]],
  ["too few runs", [[1, 1, 2, 2, 2]]],
])("passes over %s", ([, parts]) => {
  expect(starts(...parts)).toEqual([]);
});

test.for([3, 20])("in 3% noise, it finds 95% of 10% slowdowns after %i runs, with under 1% false alarms", (after) => {
  const { found, falseAlarms } = detectionRates(20, after, 2000);
  expect(found).toBeGreaterThanOrEqual(0.95);
  expect(falseAlarms).toBeLessThan(0.01);
});
