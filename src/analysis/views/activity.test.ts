import { expect, test } from "vitest";
import { fullShare, noShare } from "../../model/profile.ts";
import { activeSeconds, binActivity } from "./activity.ts";
import { orderByHost } from "./rank-order.ts";

const rows = [
  [fullShare, 0, noShare],
  [0, noShare, noShare],
  [0, noShare, noShare],
];
const activity = { bins: 3, binSeconds: 2, shares: Uint8Array.from(rows.flat()) };

test("a bin's share is the mean of its ranks that were running", () => {
  const order = orderByHost({ host: Int32Array.of(0, 1, 0) });
  const shares = binActivity(activity, order, { first: 0, size: 2, count: 2 });
  expect([...shares]).toEqual([0.5, 0, Number.NaN, 0, Number.NaN, Number.NaN]);
  expect(activeSeconds(activity)).toBe(4);
});
