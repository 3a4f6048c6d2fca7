/** The samples of a real run, as tests ask about them. */
import { open } from "../../src/index.ts";
import type { SampleState, Stack } from "../../src/model/samples.ts";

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
