/** Spreads a replay's waiting over the tallies of each rank, in place of their estimate. */
import type { DetailSource, Tally, TallyRole } from "../../model/detail.ts";
import { groupRows, rowsWithKey } from "../../model/lists.ts";
import type { Profile } from "../../model/profile.ts";
import type { Replay } from "./result.ts";

const callRoles: readonly TallyRole[] = ["call", "emptyPoll", "post", "transfer"];

/** A wait is known by its path and peer. A call's tally knows no peer, and a request's not the path that waited. */
function keyOf({ role, path, peer, completedBy, function: called }: Tally): string {
  if (role === "send" || role === "receive") return `path ${path} peer ${peer}`;
  return callRoles.includes(role) ? `path ${path}` : `function ${completedBy < 0 ? called : completedBy} peer ${peer}`;
}

function add(sums: Map<string, number>, key: string, value: number): void {
  sums.set(key, (sums.get(key) ?? 0) + value);
}

/** Tallies that one wait may belong to share it by their time. The paths of `waits` are the profile's. */
export function withTracedTallies(
  detail: DetailSource,
  { run, paths, functions }: Profile,
  waits: Replay["waits"],
): DetailSource {
  const hiding = functions.map(({ hidesWaiting }) => hidesWaiting === true);
  return async function* () {
    const byRank = groupRows(waits.rank, run.ranks);
    for await (const { rank, tallies } of detail()) {
      const [counts, seconds, totals] = [0, 1, 2].map(() => new Map<string, number>());
      for (const row of rowsWithKey(byRank, rank)) {
        const [path, peer] = [waits.path[row], waits.peer[row]];
        for (const key of [
          `path ${path}`,
          `path ${path} peer ${peer}`,
          `function ${paths?.[path]?.function} peer ${peer}`,
        ]) {
          add(counts, key, waits.count[row]);
          add(seconds, key, waits.seconds[row]);
        }
      }
      for (const tally of tallies) add(totals, keyOf(tally), tally.seconds);
      const traced = tallies.map((tally) => {
        const key = keyOf(tally);
        if (hiding[tally.function] && !seconds.has(key))
          return { ...tally, waitCount: Number.NaN, waitSeconds: Number.NaN };
        const share = tally.seconds / (totals.get(key) || 1);
        const waitCount = Math.min(tally.count, share * (counts.get(key) ?? 0));
        return { ...tally, waitCount, waitSeconds: Math.min(tally.seconds, share * (seconds.get(key) ?? 0)) };
      });
      yield { rank, tallies: traced };
    }
  };
}
