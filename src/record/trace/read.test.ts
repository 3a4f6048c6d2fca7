import { expect, it } from "vitest";
import { rankscope, scratch } from "../../../test/support/mpi.ts";
import { callsPerStep, writeSyntheticTrace } from "../../../test/support/synthetic-trace.ts";
import { open } from "../../library/open.ts";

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
  const env = { NODE_OPTIONS: "--max-old-space-size=40 --max-semi-space-size=1" };
  const { status, stdout } = await rankscope(["report", run, "--json"], { env });
  expect([status, JSON.parse(stdout).trace]).toEqual([0, null]);
  expect(stdout).toContain("NODE_OPTIONS=--max-old-space-size=1024");
});
