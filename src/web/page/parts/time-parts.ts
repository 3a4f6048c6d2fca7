import type { TimeSplit } from "../../../analysis/results.ts";
import type { Figure } from "../../../model/units.ts";
import type { TermName } from "../terms.ts";
import type { ColourName } from "../theme.ts";

export interface TimePart {
  readonly term: TermName;
  readonly colour: ColourName;
  readonly seconds: number;
}

/** The parts of the mean rank's time that are known, in the order in which bars show them. */
export function timeParts(time: TimeSplit): TimePart[] {
  const split = time.waitSeconds !== null && time.transferSeconds !== null;
  const parts: [TermName, ColourName, Figure][] = [
    ["Computing", "computing", time.computeSeconds],
    split ? ["Moving data", "moving", time.transferSeconds] : ["In MPI", "moving", time.mpiSeconds],
    ["Waiting", "waiting", split ? time.waitSeconds : null],
    ["File I/O", "file", (split && time.fileSeconds) || null],
    ["Paused", "paused", time.pausedSeconds || null],
  ];
  return parts.flatMap(([term, colour, seconds]) => (typeof seconds === "number" ? [{ term, colour, seconds }] : []));
}
