import fc from "fast-check";
import { expect, it } from "vitest";
import { TripleIndex } from "./triples.ts";

it("numbers keys in order of first sight, and keeps their ids as it grows", () => {
  const part = fc.oneof(fc.integer({ min: -1, max: 4 }), fc.integer());
  fc.assert(
    fc.property(fc.array(fc.tuple(part, part, part), { maxLength: 400, size: "max" }), (keys) => {
      const numbering = new TripleIndex();
      const distinct = [...new Set(keys.map(String))];
      const twice = [...keys, ...keys];
      expect(twice.map((key) => numbering.idOf(...key))).toEqual(twice.map((key) => distinct.indexOf(String(key))));
    }),
    { numRuns: 30 },
  );
});
