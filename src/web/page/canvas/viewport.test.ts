import { expect, test } from "vitest";
import { pan, ticks, zoom } from "./viewport.ts";

const axis = { whole: { from: 0, to: 100 }, least: 10 };

test("zooming holds the point under the anchor, between the axis's limits", () => {
  expect(zoom(axis, axis.whole, 4, 0.2)).toEqual({ from: 15, to: 40 });
  expect(zoom(axis, axis.whole, 1000, 1)).toEqual({ from: 90, to: 100 });
  expect(zoom(axis, { from: 80, to: 100 }, 0.01, 0.5)).toEqual(axis.whole);
});

test("panning stops at the ends", () => {
  expect(pan(axis, { from: 10, to: 30 }, 0.5)).toEqual({ from: 20, to: 40 });
  expect(pan(axis, { from: 10, to: 30 }, -3)).toEqual({ from: 0, to: 20 });
});

test("ticks are round, and whole where asked", () => {
  expect(ticks({ from: 130, to: 1020 }, 5).values).toEqual([200, 400, 600, 800, 1000]);
  expect(ticks({ from: 0.5, to: 3.5 }, 30, 1).values).toEqual([1, 2, 3]);
});
