import { blocksCollectively } from "../../model/functions.ts";
import type { Profile } from "../../model/profile.ts";
import type { StepEnds } from "./balance.ts";

/** For each key, whether all ranks have it, and with the same count. */
function onAllAlike(keys: Int32Array, counts: Float64Array, length: number, ranks: number): (key: number) => boolean {
  const [first, agreeing] = [new Float64Array(length), new Int32Array(length)];
  for (let row = 0; row < keys.length; row++) {
    first[keys[row]] ||= counts[row];
    if (counts[row] === first[keys[row]]) agreeing[keys[row]]++;
  }
  return (key) => agreeing[key] === ranks;
}

/**
 * The calls that cut every rank's run into the same steps: the blocking collectives that all ranks call equally often,
 * and the Sendrecv and Wait calls that all make equally often through the same call path.
 */
export function stepEndsOf({ run, calls, functions, paths, pathRanks }: Profile): StepEnds {
  if (!paths || !pathRanks) return new Uint8Array();
  const functionIsAlike = onAllAlike(calls.function, calls.count, functions.length, run.ranks);
  const pathIsAlike = onAllAlike(pathRanks.path, pathRanks.count, paths.length, run.ranks);
  return Uint8Array.from(paths, (path, id) => {
    const called = functions[path.function];
    if (blocksCollectively(called)) return Number(functionIsAlike(path.function));
    return Number((called.kind === "exchange" || called.kind === "wait") && pathIsAlike(id));
  });
}
