/** What a reader must know about a trace that does not tell everything. */

import { hidesFromTrace } from "../../model/functions.ts";
import { sumOf } from "../../model/lists.ts";
import type { Note, Profile } from "../../model/profile.ts";
import { counted, formatSeconds } from "../../model/units.ts";
import { sumsByKey } from "../spread.ts";
import type { TraceSummary } from "./result.ts";

const stopReasons: Record<NonNullable<TraceSummary["stop"]>["reason"], (rank: number) => string> = {
  limit: (rank) => `rank ${rank} reached the size limit (raise it with --trace-limit)`,
  space: (rank) => `rank ${rank} could write no more of it`,
  damage: (rank) => `the trace of rank ${rank} is damaged or cut off`,
  backlog: () => "too many sends, receives and collectives had no matching call on another rank",
};

/** Functions with less of the time in MPI than this are not worth a note. */
const leastShare = 0.01;

function hiddenWaiting({ calls, functions, ranks }: Profile): string | null {
  const seconds = sumsByKey(calls.function, calls.seconds, functions.length);
  const least = leastShare * sumOf(ranks.mpiSeconds, (inMpi) => inMpi || 0);
  const hiding = [...functions.keys()].filter((called) => hidesFromTrace(functions[called]));
  const total = sumOf(hiding, (called) => seconds[called]);
  if (total <= least) return null;
  const [costliest, ...others] = hiding.sort((a, b) => seconds[b] - seconds[a]);
  const names = [costliest, ...others.filter((called) => seconds[called] > least)].map(
    (called) => functions[called].name,
  );
  return `The trace does not show which ranks ${names.join(", ")} waited for, so the waiting in these calls is unknown. The ideal network is assumed to save all of their time (${formatSeconds(total)}, summed over ranks).`;
}

export function traceNotes(profile: Profile, { stop, untracedRanks, doubtful, clock }: TraceSummary): Note[] {
  const estimated = `so waiting in the profile is ${profile.run.waitMethod}, not traced`;
  const messages = {
    "trace-stopped":
      stop &&
      `The trace covers only the first ${formatSeconds(stop.seconds)}, because ${stopReasons[stop.reason](stop.rank)}. The profile covers the whole run, ${estimated}.`,
    "trace-partial":
      untracedRanks > 0 &&
      `The trace lacks ${counted(untracedRanks, "rank")} and cannot show who waited for them, ${estimated}.`,
    "trace-clock":
      clock.method === "system" &&
      "The hosts' clocks could not be compared, so any difference between them distorts the times in the trace.",
    "trace-gaps":
      doubtful && `Some sends or receives were not recorded, and later ones may be matched wrongly, ${estimated}.`,
    "trace-unmatched-calls": hiddenWaiting(profile),
  };
  return Object.entries(messages).flatMap(([kind, message]) => (message ? [{ kind, message }] : []));
}
