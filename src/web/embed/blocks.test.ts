import fc from "fast-check";
import { expect, test } from "vitest";
import { readStored } from "./block-reader.ts";
import { BlockWriter } from "./block-writer.ts";
import { mostWhole, roundingError } from "./codings.ts";

async function roundTrip<T>(value: T) {
  const writer = new BlockWriter();
  const stored = await writer.store(value);
  const blocks = await Promise.all(writer.blocks);
  const back = await readStored(async (block) => new Uint8Array(blocks[block]), stored);
  return { back, rounded: writer.rounded, bytes: Buffer.concat(blocks).length };
}

test("small tables and plain data come back exactly, unknowns included", async () => {
  const table = fc.record({
    rank: fc.int32Array(),
    flag: fc.uint8Array(),
    seconds: fc.float64Array().map((values) => values.map((value) => value + 0)),
    count: fc.array(fc.integer({ min: 0, max: mostWhole })).map((values) => Float64Array.from(values)),
  });
  await fc.assert(
    fc.asyncProperty(table, fc.string({ unit: "grapheme" }), async (columns, name) => {
      const value = { table: { ...columns }, paths: [{ name, seconds: Number.NaN, line: null }] };
      const { back, rounded } = await roundTrip(value);
      expect(back).toEqual(value);
      expect(rounded).toBe(false);
    }),
  );
});

test("times keep their nanoseconds through a day, in any order", async () => {
  const start = Float64Array.of(86_400.000_000_001, -0.25, 1e-9, 86_400.000_000_002);
  expect((await roundTrip({ start })).back.start).toEqual(start);
});

test("a long noisy column is rounded within the stated error, and a regular one is not", async () => {
  const seconds = Float64Array.from({ length: 100_000 }, (_, row) => Math.exp(20 * Math.sin(row)));
  seconds[5] = Number.NaN;
  const { back, rounded, bytes } = await roundTrip({ seconds });
  expect(rounded).toBe(true);
  expect(bytes).toBeLessThan(2 * seconds.length);
  expect(back.seconds[5]).toBeNaN();
  expect(back.seconds.filter((value, row) => Math.abs(value / seconds[row] - 1) > roundingError)).toHaveLength(0);

  const count = seconds.map((_, row) => 1_000_001 + (row % 100));
  const regular = await roundTrip({ count });
  expect(regular.rounded).toBe(false);
  expect(regular.back.count.every((value, row) => value === count[row])).toBe(true);
});
