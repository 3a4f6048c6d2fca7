import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../test/support/mpi.ts";
import { blankProfile } from "../model/blank.ts";
import { readSources } from "./sources.ts";

const frameAt = (file: string, line: number) => ({ file, line, symbol: null, module: null, offset: null });

test("reads only the lines near calls, and only from source files", async () => {
  const [source, notes, missing] = ["a.F90", "notes.txt", "gone.c"].map((name) => join(scratch(), name));
  const text = `\ufeff${Array.from({ length: 30 }, (_, at) => `line ${at + 1}`).join("\r\n")}\r\n`;
  for (const file of [source, notes]) writeFileSync(file, text);
  const frames = [frameAt(source, 1), frameAt(source, 29), frameAt(notes, 1), frameAt(missing, 1)];
  expect(await readSources(blankProfile({ ranks: 1, tool: "rankscope", startedAt: 1 }), frames)).toEqual([
    {
      file: source,
      changed: true,
      functions: [],
      lines: [1, 2, 3, 4, 5, 25, 26, 27, 28, 29, 30].map((line) => [line, `line ${line}`]),
    },
  ]);
});
