import { expect, test } from "vitest";
import { sumsByKey } from "../analysis/spread.ts";
import { stackRankSchema } from "../model/samples.ts";
import { tableOf } from "../model/table.ts";
import { thinned } from "./thinning.ts";

test("thinning keeps large stacks exact, and the small ones right in their sum over ranks", () => {
  const [ranks, stacks] = [2000, 100];
  const rows = Array.from({ length: ranks * stacks }, (_, row) => ({
    rank: Math.floor(row / stacks),
    stack: row % stacks,
    seconds: row % stacks === 50 ? 30 : 0.1 * (1 + (row % 5)),
  }));
  const table = tableOf(stackRankSchema, rows);
  const kept = thinned(table, ranks, 20 * ranks);
  expect(kept.length).toBeLessThanOrEqual(20 * ranks);
  const [exact, rough] = [table, kept].map(({ stack, seconds }) => sumsByKey(stack, seconds, stacks));
  expect(rough[50]).toBe(exact[50]);
  expect(Math.max(...rough.map((seconds, stack) => Math.abs(seconds / exact[stack] - 1)))).toBeLessThan(0.05);
  expect(thinned(table, ranks, table.length)).toBe(table);
});
