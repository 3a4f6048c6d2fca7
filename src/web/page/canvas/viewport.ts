/** The arithmetic of zooming and panning along one axis. */

export interface Span {
  readonly from: number;
  readonly to: number;
}

export interface Axis {
  readonly whole: Span;
  /** The shortest span that may fill the view. */
  readonly least: number;
}

export function lengthOf(span: Span): number {
  return span.to - span.from;
}

/** The span of `length` from `from`, shrunk and moved as little as needed to lie on the axis. */
export function fit(axis: Axis, from: number, length: number): Span {
  const kept = Math.min(lengthOf(axis.whole), Math.max(axis.least, length));
  const start = Math.max(axis.whole.from, Math.min(axis.whole.to - kept, from));
  return { from: start, to: start + kept };
}

/** Magnifies by `factor`, keeping still the point that lies at `anchor` (0 to 1) of the view. */
export function zoom(axis: Axis, span: Span, factor: number, anchor: number): Span {
  const length = lengthOf(fit(axis, span.from, lengthOf(span) / factor));
  return fit(axis, span.from + anchor * (lengthOf(span) - length), length);
}

/** Moves by a share of the view. */
export function pan(axis: Axis, span: Span, share: number): Span {
  return fit(axis, span.from + share * lengthOf(span), lengthOf(span));
}

export function valueAt(span: Span, share: number): number {
  return span.from + share * lengthOf(span);
}

export function shareAt(span: Span, value: number): number {
  return (value - span.from) / lengthOf(span);
}

/** Round values in the span, `most` at the most, at a step of 1, 2 or 5 times a power of ten. */
export function ticks(span: Span, most: number, leastStep = 0): { values: number[]; step: number } {
  const rough = Math.max(leastStep, lengthOf(span) / Math.max(1, most));
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((multiple) => multiple * power >= rough) ?? 10);
  const first = Math.ceil(span.from / step);
  const count = Math.max(0, Math.floor(span.to / step) - first + 1);
  return { values: Array.from({ length: count }, (_, at) => (first + at) * step), step };
}
