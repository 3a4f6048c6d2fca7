import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { exportRun, open } from "../src/index.ts";
import { rankscope, scratch } from "./support/mpi.ts";
import { callsPerStep, writeSyntheticTrace } from "./support/synthetic-trace.ts";

it.each([
  { ranks: 300, steps: 5, slowRank: 200 },
  { ranks: 40, steps: 900, slowRank: 2 },
])("replays $steps steps of $ranks ranks, over several hosts or blocks", async (spec) => {
  const { replay } = await open(writeSyntheticTrace(scratch(), spec));
  const { calls, messages, stop, rootCauses, criticalPath } = replay.summary;
  expect({ calls, stop }).toEqual({ calls: spec.ranks * spec.steps * callsPerStep, stop: null });
  expect(messages).toEqual({ matched: spec.ranks * spec.steps * 4, unmatchedSends: 0, unmatchedReceives: 0 });
  expect([rootCauses[0].ranks[0].rank, criticalPath.ranks[0].rank]).toEqual([spec.slowRank, spec.slowRank]);
});

it("leaves out a trace that would fill the heap, and says how to make room", async () => {
  const run = writeSyntheticTrace(scratch(), { ranks: 4000, steps: 1, slowRank: 0 });
  const env = { NODE_OPTIONS: "--max-old-space-size=30 --max-semi-space-size=1" };
  const { status, stdout } = await rankscope(["report", run, "--json"], { env });
  expect([status, JSON.parse(stdout).trace]).toEqual([0, null]);
  expect(stdout).toContain("NODE_OPTIONS=--max-old-space-size=1024");
});

it.each(["perfetto", "otf2", "csv", "parquet"] as const)(
  "shows how far an export to %s is, and stops it with nothing left, also ahead of its window",
  async (format) => {
    const run = await open(writeSyntheticTrace(scratch(), { ranks: 20, steps: 600, slowRank: 0 }));
    const [folder, controller] = [scratch(), new AbortController()];
    const onProgress = (step, done, total) =>
      /trace|events/.test(step) && done > 0 && done < total && controller.abort();
    const options = { window: { fromSeconds: 0.599 }, signal: controller.signal, onProgress };
    await expect(exportRun(run, format, join(folder, "out"), options)).rejects.toThrow(/abort/);
    expect(readdirSync(folder)).toEqual([]);
  },
);
