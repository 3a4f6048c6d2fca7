/**
 * The library's `predict`: replays a trace with a change, such as a faster function, an even load or another network.
 */
import type { Prediction, Proposal } from "../analysis/predict/results.ts";
import { RankscopeError } from "../model/error.ts";
import type { Watch } from "../model/progress.ts";
import { partOfRun } from "../model/regions.ts";
import type { Run } from "./open.ts";

export type * from "../analysis/predict/results.ts";

/** Says why a run has no trace: it was narrowed by --region or --focus, its trace was refused, or none was recorded. */
function lackOfTrace({ path, job, profile: { run, notes } }: Run): RankscopeError {
  if (partOfRun(run) !== null)
    return new RankscopeError("A prediction needs the whole run.", "Open it without a region or a focus.");
  const refusal = notes.find(({ kind }) => kind.startsWith("trace-"));
  if (refusal) return new RankscopeError(`The trace of ${path} cannot be replayed.`, refusal.message);
  const command = (job && run.command) || "mpirun -n 4 ./app";
  return new RankscopeError(
    `${path} holds no trace, which a prediction needs.`,
    `Record one with: rankscope run --trace -- ${command}`,
  );
}

/** The wall time of a traced run after the changes in `proposal`, and what limits it then. */
export async function predict(run: Run, proposal: Proposal = {}, watch: Watch = {}): Promise<Prediction> {
  if (!run.trace) throw lackOfTrace(run);
  const { predictionOf } = await import("../analysis/predict/predict.ts");
  return predictionOf(run.profile, run.trace, proposal, watch);
}
