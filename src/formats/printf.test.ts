import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { exponential, whole } from "./printf.ts";

/** A double as C reads it without rounding. */
function hexadecimal(value: number): string {
  const [bits] = new BigUint64Array(Float64Array.of(value).buffer);
  return `0x1.${(bits % 2n ** 52n).toString(16).padStart(13, "0")}p${(bits >> 52n) - 1023n}`;
}

test.each([1, 5, 6])("%%.%ie agrees with the system's printf, ties included", (decimals) => {
  const ties = [0.125, 0.375, 2.25, 1.0078125, 1234565, 12345665, 0.5, 9.95, 99999995];
  const values = [...ties, ...fc.sample(fc.double({ min: 1e-120, max: 1e120, noNaN: true }), 300)];
  const printed = execFileSync("printf", [`%.${decimals}e\n`, ...values.map(hexadecimal)], { encoding: "utf8" });
  expect(values.map((value) => `${exponential(value, decimals)}\n`).join("")).toBe(printed);
});

test("zero, the unknown and large whole numbers", () => {
  expect([exponential(0), exponential(Number.NaN)]).toEqual(["0.000000e+00", "nan"]);
  expect([7.9, -3, 2 ** 63, Number.NaN].map(whole)).toEqual(["7", "-3", "9223372036854775808", "-1"]);
});
