import { expect, test } from "vitest";
import type { StuckGroup } from "../stuck/report.ts";
import { layOutWaits } from "./wait-graph.ts";

test("groups queue up behind the culprits, and a cycle without one still gets a place", () => {
  const groups = [true, false, false, false, false, false].map((culprit) => ({ culprit }) as StuckGroup);
  const edges = ["00", "10", "21", "34", "43", "50"].map(([from, to]) => ({
    from: +from,
    to: +to,
    needs: "all" as const,
    inCycle: false,
  }));
  expect(layOutWaits({ groups, edges }, 5).map(({ column, row }) => `${column}.${row}`)).toEqual([
    "0.0",
    "1.0",
    "2.0",
    "0.1",
    "0.2",
  ]);
});
