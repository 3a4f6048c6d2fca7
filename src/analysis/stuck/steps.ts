/** The analysis of a large job takes seconds, so its passes over the ranks show progress and can be stopped. */
import { checkpoint, type Watch } from "../../model/progress.ts";

const ranksPerStep = 256;

/** Visits the numbers from 0 up to `count`. */
export async function inSteps(
  watch: Watch,
  step: string,
  count: number,
  visit: (index: number) => void,
): Promise<void> {
  for (let start = 0; start < count; start += ranksPerStep) {
    await checkpoint(watch, step, start, count);
    for (let index = start; index < Math.min(count, start + ranksPerStep); index++) visit(index);
  }
}
