import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { scratch } from "../../../test/support/mpi.ts";
import { WholeFiles } from "./whole-files.ts";

function written(sizes) {
  const folder = scratch();
  const texts = sizes.map((size, index) => "".padEnd(size, `file ${index};`));
  const paths = texts.map((_, index) => join(folder, `${index}`));
  for (const [index, path] of paths.entries()) writeFileSync(path, texts[index]);
  return { texts, paths };
}

it("gives each file's own text in its turn, however large and small ones are mixed", async () => {
  const sizes = fc.array(fc.constantFrom(0, 100, 2 ** 14, 2 ** 16, 2 ** 18, 2 ** 18 + 1), { minLength: 20 });
  await fc.assert(
    fc.asyncProperty(sizes, async (chosen) => {
      const { texts, paths } = written(chosen);
      const files = new WholeFiles(paths);
      for (const text of texts) expect((await files.next()) === text).toBe(true);
    }),
    { numRuns: 10 },
  );
});

it("fails on a missing file only in its turn", async () => {
  const { texts, paths } = written([2 ** 15, 2 ** 15]);
  const files = new WholeFiles([...paths, join(scratch(), "gone")]);
  expect([await files.next(), await files.next()]).toEqual(texts);
  await expect(files.next()).rejects.toThrow(/ENOENT.*gone/);
});
