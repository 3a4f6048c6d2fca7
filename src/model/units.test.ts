import { expect, test } from "vitest";
import { counted, formatBytes, formatCount, formatSeconds, formatShare, formatSigned } from "./units.ts";

test("metrics have three digits and change unit before rounding would give a fourth", () => {
  expect([0, 8.5e-7, 0.0009996, 0.01234, 9.996, 1260, 12600].map(formatSeconds).join()).toBe(
    "0 s,850 ns,1.00 ms,12.3 ms,10.0 s,21.0 min,3.50 h",
  );
  expect([0, 999, 1000, 65536, 1.5 * 2 ** 20].map(formatBytes).join()).toBe("0 B,999 B,0.98 KiB,64 KiB,1.50 MiB");
  expect([0.5, 12345, 1234567].map(formatCount).join(" ")).toBe("0.5 12,345 1.23 M");
  expect([0, 0.0001, 0.042, 0.0999, 1].map(formatShare).join()).toBe("0%,<0.1%,4.2%,10%,100%");
  expect([formatSigned(-2, formatSeconds), counted(1, "rank"), counted(2, "rank")].join()).toBe(
    "-2.00 s,1 rank,2 ranks",
  );
});

test("unknown is never shown as 0", () => {
  for (const format of [formatSeconds, formatBytes, formatCount, formatShare]) {
    expect([null, Number.NaN].map(format)).toEqual(["?", "?"]);
  }
});

test("a change that is too small to show has no sign", () => {
  const shares = [-0.0001, 0, 0.004, -0.1].map((change) => formatSigned(change, formatShare));
  expect([...shares, formatSigned(-1e-12, formatSeconds), formatSigned(-0.01, formatCount)].join()).toBe(
    "<0.1%,0%,+0.4%,-10%,0 s,0.0",
  );
});
