import { expect, test } from "vitest";
import { gridProfile } from "../../../test/support/grid.ts";
import { withSamples } from "../../../test/support/samples.ts";
import { rankTimes } from "../times.ts";
import { speedupsOf } from "./faster.ts";
import { warningsOf } from "./warnings.ts";

const profileWith = (samples: string) => withSamples(gridProfile("0 MPI_Barrier a.c:9 seconds=0"), samples);

test("a burst that is all one function takes no time once that function takes none", () => {
  const { burstFactors } = speedupsOf(profileWith("0 10 a.c:1:solve"), { solve: Number.POSITIVE_INFINITY }).change;
  expect([...burstFactors.get(0).values()]).toEqual([0]);
});

test("a function that shares bursts of uneven length with other code gets a warning", () => {
  const warnings = (samples: string, sumOfSquares: number) => {
    const profile = profileWith(samples);
    const changed = { scaledBursts: [{ count: 10, sum: 10, sumOfSquares }] };
    return warningsOf(profile, rankTimes(profile), changed, speedupsOf(profile, { output: 2 }), {});
  };
  const shared = "0 6 a.c:1:solve\n0 4 a.c:2:output";
  expect(warnings(shared, 25)).toEqual([expect.stringContaining("steps of very different lengths")]);
  expect([warnings(shared, 10), warnings("0 10 a.c:2:output", 25)]).toEqual([[], []]);
});
