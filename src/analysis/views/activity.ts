import { type Activity, fullShare, noShare } from "../../model/profile.ts";
import type { Bands } from "./bands.ts";
import type { RankOrder } from "./rank-order.ts";

/** The mean share in MPI for each band of ranks in turn and each bin; NaN where none of its ranks was running. */
export function binActivity({ bins, shares }: Activity, { rankAt }: RankOrder, bands: Bands): Float32Array {
  const means = new Float32Array(bands.count * bins);
  const counts = new Int32Array(means.length);
  const end = Math.min(rankAt.length, bands.first + bands.count * bands.size);
  for (let position = bands.first; position < end; position++) {
    const source = rankAt[position] * bins;
    const target = Math.floor((position - bands.first) / bands.size) * bins;
    for (let bin = 0; bin < bins; bin++) {
      if (shares[source + bin] === noShare) continue;
      means[target + bin] += shares[source + bin];
      counts[target + bin]++;
    }
  }
  return means.map((sum, cell) => sum / counts[cell] / fullShare);
}

/** Up to the end of the last bin in which any rank was running. */
export function activeSeconds({ bins, binSeconds, shares }: Activity): number {
  for (let bin = bins - 1; bin >= 0; bin--) {
    for (let cell = bin; cell < shares.length; cell += bins)
      if (shares[cell] !== noShare) return (bin + 1) * binSeconds;
  }
  return 0;
}
