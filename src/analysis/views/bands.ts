/** Dividing an axis of ranks among the pixels that there are for it. */

/** `count` bands of `size` positions each, from position `first`. */
export interface Bands {
  readonly first: number;
  readonly size: number;
  readonly count: number;
}

/** At most about `most` bands over positions `from` to `to`. They start at multiples of their size, so hold still in a pan. */
export function bandsOver(span: { readonly from: number; readonly to: number }, most: number): Bands {
  const size = Math.max(1, Math.ceil((span.to - span.from) / most));
  const first = Math.floor(span.from / size) * size;
  return { first, size, count: Math.ceil((span.to - first) / size) };
}

/** The positions of the band that holds `position`, on an axis of `length` positions. */
export function bandAt({ size }: Bands, position: number, length: number): { from: number; to: number } {
  const from = Math.floor(position / size) * size;
  return { from, to: Math.min(length, from + size) };
}
