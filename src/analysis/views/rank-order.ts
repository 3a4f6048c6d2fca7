import { groupBy } from "../../model/lists.ts";
import type { Profile } from "../../model/profile.ts";

/** The positions from `from` up to `to`, which hold the ranks of one host. `host` is -1 where it is unknown. */
export interface HostBlock {
  readonly host: number;
  readonly from: number;
  readonly to: number;
}

/** Ranks laid out so that those of a host are neighbours, however the launcher placed them. */
export interface RankOrder {
  readonly rankAt: Int32Array;
  readonly positionOf: Int32Array;
  /** In the order of their lowest ranks. */
  readonly blocks: readonly HostBlock[];
}

export function orderByHost({ host }: Pick<Profile["ranks"], "host">): RankOrder {
  const members = groupBy(host.keys(), (rank) => host[rank]);
  const rankAt = new Int32Array(host.length);
  const positionOf = new Int32Array(host.length);
  const blocks: HostBlock[] = [];
  let position = 0;
  for (const [index, ranks] of members) {
    blocks.push({ host: index, from: position, to: position + ranks.length });
    for (const rank of ranks) {
      rankAt[position] = rank;
      positionOf[rank] = position++;
    }
  }
  return { rankAt, positionOf, blocks };
}
