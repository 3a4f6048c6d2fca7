/** Where ranks outnumber pixels, neighbouring ranks share one bin, which is drawn as one row or column. */

/** `count` bins of `size` positions each, from position `first`. */
export interface RankBins {
  readonly first: number;
  readonly size: number;
  readonly count: number;
}

/** At most about `most` bins over positions `from` to `to`. Bins start at multiples of their size, so that panning does not regroup the ranks. */
export function binsOver(span: { readonly from: number; readonly to: number }, most: number): RankBins {
  const size = Math.max(1, Math.ceil((span.to - span.from) / most));
  const first = Math.floor(span.from / size) * size;
  return { first, size, count: Math.ceil((span.to - first) / size) };
}

/** The positions of the bin that holds `position`, on an axis of `length` positions. */
export function binAt({ size }: RankBins, position: number, length: number): { from: number; to: number } {
  const from = Math.floor(position / size) * size;
  return { from, to: Math.min(length, from + size) };
}
