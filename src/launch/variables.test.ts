import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { applyChanges, type Change, shellChange } from "./variables.ts";

const text = fc.string({ unit: fc.constantFrom(..."ab $'\"`\\*;\n"), maxLength: 6 });
const name = fc.constantFrom("A", "B");
const list = fc.record({ separator: fc.constantFrom(":", ";"), at: fc.constantFrom("start", "end"), usual: text });
const plain = fc.record({ name, value: text, list }, { requiredKeys: ["name", "value"] });
const condition = fc.oneof(fc.constant({}), fc.record({ ifSet: name }), fc.record({ ifUnset: name }));
const change = fc.tuple(plain, condition).map(([first, second]) => ({ ...first, ...second }) as Change);

test("the shell lines do what applying the changes does", () => {
  const environment = fc.record({ A: text, B: text }, { requiredKeys: [] });
  fc.assert(
    fc.property(fc.array(change, { maxLength: 4 }), environment, (changes, env) => {
      const lines = ["set -eu", ...changes.map(shellChange), "/usr/bin/env -0"].join("\n");
      const pairs = execFileSync("/bin/sh", ["-c", lines], { env: { ...env }, encoding: "utf8" }).split("\0");
      const expected = Object.entries(applyChanges(changes, env)).map((pair) => pair.join("="));
      expect(pairs.filter((pair) => /^[AB]=/.test(pair)).sort()).toEqual(expected.sort());
    }),
  );
});
