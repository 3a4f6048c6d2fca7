/** Fits the shares of any number of ranks into a few cells, without averaging the odd one away. */

export interface HeatCell {
  /** The mean; NaN if none of its values is known. */
  readonly share: number;
  /** Whether it holds a value far below or above its mean. Below wins: that is the rank that others wait for. */
  readonly outlier: "below" | "above" | null;
}

const farShare = 0.25;

/** A cell for each `perCell` values. */
export function heatCells(shares: ArrayLike<number>, perCell: number): HeatCell[] {
  return Array.from({ length: Math.ceil(shares.length / perCell) }, (_, cell) => {
    let [sum, count, least, most] = [0, 0, 1, 0];
    for (let at = cell * perCell; at < Math.min(shares.length, (cell + 1) * perCell); at++) {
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

/** The fewest ranks to a cell, out of 1, 2, 5, 10, 20 and so on, with which `ranks` fit into `cells`. */
export function ranksPerCell(ranks: number, cells: number): number {
  for (let power = 1; ; power *= 10) {
    const step = [power, 2 * power, 5 * power].find((candidate) => candidate * cells >= ranks);
    if (step) return step;
  }
}
