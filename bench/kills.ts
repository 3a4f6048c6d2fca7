/** Kills ranks at random moments while they are sampled at the highest rate, and counts the runs lost. Arguments: [KILLS]. */
import fc from "fast-check";
import { sumOf } from "../src/model/lists.ts";
import { samplingLimits } from "../src/record/layout/samples.ts";
import { type Kill, killAndCheck } from "../test/support/kills.ts";
import { mpis } from "../test/support/mpi.ts";

/** Long enough for samples to have been written to the file a few times. */
const mostMicroseconds = 700_000;

export async function run([count = "200"]: string[]): Promise<void> {
  const moments = fc.sample(fc.noBias(fc.integer({ min: 0, max: mostMicroseconds })), {
    numRuns: Number(count),
    seed: 1,
  });
  const samples: number[] = [];
  for (const [turn, microseconds] of moments.entries()) {
    const kill: Kill = {
      mpi: mpis[turn % 2],
      threads: turn & 2 ? 2 : 1,
      traced: (turn & 4) !== 0,
      afterSeconds: microseconds / 1e6,
      samplingRate: samplingLimits.mostRate,
    };
    try {
      const profile = await killAndCheck(kill);
      samples.push(sumOf(profile.samples?.stacks ?? [], (stack) => stack.samples));
    } catch (error) {
      console.log(`Kill ${turn}, under ${kill.mpi.name} after ${kill.afterSeconds} s: ${error}`);
      process.exitCode = 1;
    }
  }
  console.log(
    `${moments.length} kills at ${samplingLimits.mostRate} Hz lost ${moments.length - samples.length} runs. ` +
      `${samples.filter(Boolean).length} runs hold samples, ${sumOf(samples, Number)} in all.`,
  );
}
