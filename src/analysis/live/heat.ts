/** Fits the shares of any number of ranks into a few blocks, without averaging the odd one away. */

export interface HeatBlock {
  /** The mean; NaN if none of its values is known. */
  readonly share: number;
  /** Whether it holds a value far below or above its mean. Below wins: that is the rank that others wait for. */
  readonly outlier: "below" | "above" | null;
}

const farShare = 0.25;

/** A block for each `perBlock` values. */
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
