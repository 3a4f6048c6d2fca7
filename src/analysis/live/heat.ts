/**
 * The heat map of `top`, which shows each rank's share of time in MPI. Where ranks outnumber the characters of the
 * screen, neighbouring ranks share a block, and a block is marked if its mean hides a rank that is far from it.
 */

export interface HeatBlock {
  /** The mean share in MPI of its ranks; NaN if none is known. */
  readonly share: number;
  /**
   * Whether one of its ranks is far below or above that mean. If both, it is `below`: a rank that is seldom in MPI is
   * the one that the others wait for.
   */
  readonly outlier: "below" | "above" | null;
}

/** A rank is an outlier if its share differs by more than this from the mean of its block. */
const farShare = 0.25;

/** `shares` has one value for each rank, from 0 to 1. Each `perBlock` ranks make one block. */
export function heatBlocks(shares: ArrayLike<number>, perBlock: number): HeatBlock[] {
  return Array.from({ length: Math.ceil(shares.length / perBlock) }, (_, block) => {
    let [sum, count, least, most] = [0, 0, 1, 0];
    for (let at = block * perBlock; at < Math.min(shares.length, (block + 1) * perBlock); at++) {
      if (Number.isNaN(shares[at])) continue;
      sum += shares[at];
      count++;
      least = Math.min(least, shares[at]);
      most = Math.max(most, shares[at]);
    }
    const share = sum / count;
    return { share, outlier: share - least > farShare ? "below" : most - share > farShare ? "above" : null };
  });
}

/** The fewest ranks to a block, out of 1, 2, 5, 10, 20 and so on, with which `ranks` fit into `blocks`. */
export function ranksPerBlock(ranks: number, blocks: number): number {
  for (let power = 1; ; power *= 10) {
    const step = [power, 2 * power, 5 * power].find((candidate) => candidate * blocks >= ranks);
    if (step) return step;
  }
}
