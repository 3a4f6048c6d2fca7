import { expect, test } from "vitest";
import { parseByteSize, parseCount, parseDuration } from "./quantities.ts";

test("sizes, counts and durations are read as users write them", () => {
  expect([4096, "512k", "64M", "1.5GiB", "2 MB"].map((size) => parseByteSize(size, "-x"))).toEqual([
    4096,
    2 ** 19,
    2 ** 26,
    1.5 * 2 ** 30,
    2 ** 21,
  ]);
  expect(["90", "250ms", "5m", "2min", "1.5h", "1e3"].map((text) => parseDuration(text, "-x"))).toEqual([
    90, 0.25, 300, 120, 5400, 1000,
  ]);
  expect(parseCount("12", "-x")).toBe(12);
});

test.each(["", "0", "-1", "0x10", "1:30", "many", "9".repeat(400)])("%j is refused by the option's name", (text) => {
  for (const parse of [parseByteSize, parseCount, parseDuration]) expect(() => parse(text, "--some")).toThrow(/--some/);
});
