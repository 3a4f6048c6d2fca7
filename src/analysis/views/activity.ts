import { type Activity, fullShare, noShare } from "../../model/profile.ts";
import type { RankBins } from "./rank-bins.ts";
import type { RankOrder } from "./rank-order.ts";

/** The mean share in MPI for each bin of ranks and, within it, each step of time; NaN where none of its ranks was running. */
export function binActivity({ bins, shares }: Activity, { rankAt }: RankOrder, rankBins: RankBins): Float32Array {
  const means = new Float32Array(rankBins.count * bins);
  const counts = new Int32Array(means.length);
  const end = Math.min(rankAt.length, rankBins.first + rankBins.count * rankBins.size);
  for (let position = rankBins.first; position < end; position++) {
    const source = rankAt[position] * bins;
    const target = Math.floor((position - rankBins.first) / rankBins.size) * bins;
    for (let step = 0; step < bins; step++) {
      if (shares[source + step] === noShare) continue;
      means[target + step] += shares[source + step];
      counts[target + step]++;
    }
  }
  return means.map((sum, cell) => sum / counts[cell] / fullShare);
}

/** Up to the end of the last step in which any rank was running. */
export function activeSeconds({ bins, binSeconds, shares }: Activity): number {
  for (let step = bins - 1; step >= 0; step--) {
    for (let cell = step; cell < shares.length; cell += bins)
      if (shares[cell] !== noShare) return (step + 1) * binSeconds;
  }
  return 0;
}
