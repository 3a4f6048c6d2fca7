import { expect, test } from "vitest";
import { cutAlike, cutMiddle } from "./shorten.ts";

test("shortened names keep what tells them apart", () => {
  expect(cutMiddle("experiments/january/ocean-64.rankscope", 25)).toBe("experime…ean-64.rankscope");
  expect(cutAlike(["compute-node-0010.cluster.org", "compute-node-0020.cluster.org"], 10)).toEqual([
    "…node-0010",
    "…node-0020",
  ]);
  expect(cutAlike(["r1-compute-node-1", "r2-compute-node-1"], 10)).toEqual(["r1", "r2"]);
  expect(cutAlike(["n1.org", "n2.org"], 10)).toEqual(["n1.org", "n2.org"]);
});
