import fc from "fast-check";
import { expect, test } from "vitest";
import { groupRows, heaviestRows, rowsWithKey } from "./lists.ts";

test("rows are grouped in their own order, without those whose key is out of range", () => {
  fc.assert(
    fc.property(fc.array(fc.integer({ min: -2, max: 6 }), { size: "medium" }), (keys) => {
      const grouping = groupRows(keys, 5);
      const expected = [0, 1, 2, 3, 4].map((key) => [...keys.keys()].filter((row) => keys[row] === key));
      expect(expected.map((_, key) => [...rowsWithKey(grouping, key)])).toEqual(expected);
      expect([...grouping.rows]).toEqual(expected.flat());
    }),
  );
});

test("the heaviest rows are those that a full sort puts first", () => {
  const weights = fc.array(fc.oneof(fc.integer({ min: -1, max: 9 }), fc.constant(Number.NaN)), { size: "medium" });
  fc.assert(
    fc.property(weights, fc.integer({ min: 1, max: 8 }), (values, most) => {
      const sorted = [...values.keys()].filter((row) => values[row] >= 0).sort((a, b) => values[b] - values[a]);
      expect(heaviestRows(values.length, most, (row) => values[row])).toEqual(sorted.slice(0, most));
    }),
  );
});
