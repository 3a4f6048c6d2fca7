/** Shares a replay's waiting among the counters of a rank, for the formats that are written from single counters. */

import type { Counter, CounterWaits } from "../../model/counters.ts";
import { hidesFromTrace } from "../../model/functions.ts";
import { type Grouping, groupRows, rowsWithKey } from "../../model/lists.ts";
import type { Profile } from "../../model/profile.ts";
import type { WaitTable } from "../../model/waits.ts";

function add(sums: Map<string, number>, key: string, value: number): void {
  sums.set(key, (sums.get(key) ?? 0) + value);
}

/**
 * A wait is known by its path and peer, but a counter of Wait calls has no peer, and one of messages is known by the function
 * that completed them. Counters that a wait may belong to share it by their time. `finalPath` gives the profile's path for
 * a counter's.
 */
export function tracedCounterWaits({ run, paths }: Profile, waits: WaitTable, finalPath: Int32Array): CounterWaits {
  const functionOf = (path: number): number | undefined => paths?.[path]?.function;
  const keyOf = ({ type, peer, completedBy }: Counter): string => {
    if (!type.isCall) return `function ${functionOf(finalPath[completedBy]) ?? type.function} peer ${peer}`;
    return type.isMessage ? `path ${finalPath[type.path]} peer ${peer}` : `path ${finalPath[type.path]}`;
  };
  let byRank: Grouping | undefined;
  return ({ rank, counters }) => {
    byRank ??= groupRows(waits.rank, run.ranks);
    const [counts, seconds, totals] = [0, 1, 2].map(() => new Map<string, number>());
    for (const row of rowsWithKey(byRank, rank)) {
      const [path, peer] = [waits.path[row], waits.peer[row]];
      for (const key of [`path ${path}`, `path ${path} peer ${peer}`, `function ${functionOf(path)} peer ${peer}`]) {
        add(counts, key, waits.count[row]);
        add(seconds, key, waits.seconds[row]);
      }
    }
    for (const counter of counters) add(totals, keyOf(counter), counter.seconds);
    return counters.map((counter) => {
      const key = keyOf(counter);
      const ifAbsent = hidesFromTrace(counter.type.called) ? Number.NaN : 0;
      const share = counter.seconds / (totals.get(key) || 1);
      return {
        counter,
        count: Math.min(counter.count, share * (counts.get(key) ?? ifAbsent)),
        seconds: Math.min(counter.seconds, share * (seconds.get(key) ?? ifAbsent)),
      };
    });
  };
}
