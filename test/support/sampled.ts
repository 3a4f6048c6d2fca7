/** The samples of a real run, as tests ask about them. */
import { join } from "node:path";
import { expect } from "vitest";
import { open } from "../../src/index.ts";
import type { SampleState, Stack } from "../../src/model/samples.ts";
import { lineOf, openmpi, rankscope, root, scratch } from "./mpi.ts";

export async function samplesOf(run: string, region?: string) {
  const { profile } = await open(run, { region });
  const stacks = profile.samples?.stacks ?? [];
  const names = (stack: Stack) => stack.frames.map(({ symbol }) => symbol);
  /** The stacks in one state that have this function anywhere. */
  const under = (symbol: string, state: SampleState = "running") =>
    stacks.filter((stack) => stack.state === state && names(stack).includes(symbol));
  return {
    profile,
    stacks,
    names,
    under,
    secondsUnder: (symbol: string, state?: SampleState) =>
      under(symbol, state).reduce((sum, { seconds }) => sum + seconds, 0),
    notes: profile.notes
      .filter(({ kind }) => kind.startsWith("sampling"))
      .map(({ message }) => message)
      .join("\n"),
  };
}

/** Lets a rank of Open MPI start without a launcher and its daemon, which is much quicker. */
export const alone = { OMPI_MCA_ess_singleton_isolated: "1" };

export async function sampleAlone(command: readonly string[], flags: readonly string[] = [], cwd = scratch()) {
  const run = join(cwd, "job.rankscope");
  const words = ["run", "-o", run, "--mpicc", openmpi.mpicc, ...flags, "--", ...command];
  const { status, stdout } = await rankscope(words, { env: alone, cwd });
  return { outcome: { status, stdout }, ...(await samplesOf(run)) };
}

/** An interpreter comes through the highest rate of samples unharmed, and its samples and calls have their lines. */
export async function expectPythonStorm(python: string): Promise<void> {
  const script = join(root, "test/programs/sampling/storm.py");
  const { outcome, stacks, profile } = await sampleAlone([python, script], ["--sampling-rate", "20000"]);
  expect(outcome).toEqual({ status: 0, stdout: "[1100710400, 1100710400]\n" });
  const lines = ({ frames }) => frames.filter(({ file }) => file === script).map(({ line }) => line);
  const at = (marker: string) => lineOf("sampling/storm.py", marker);
  const linesIn = (state: SampleState) => stacks.filter((stack) => stack.state === state).map(lines);
  expect(linesIn("running")).toContainEqual([at("# computes"), at("# computes"), at("# calls work")]);
  expect(linesIn("blocked").map(([line]) => line)).toContain(at("# sleeps"));
  expect(profile.paths?.map(lines)).toContainEqual([at("# finalizes")]);
}
