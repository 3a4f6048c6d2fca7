/** Cuts many small typed arrays from a few large ones. A trace needs several for each of up to 100,000 threads. */

type Numbers = Float64Array | Int32Array | Uint16Array;

interface NumbersType<View extends Numbers> {
  readonly BYTES_PER_ELEMENT: number;
  new (buffer: ArrayBuffer, byteOffset: number, length: number): View;
}

const slabBytes = 2 ** 18;

/**
 * Views that share large buffers, since a buffer of its own costs more than a small view holds. A slab is freed with
 * the last of its views.
 */
export class Slabs {
  private buffer = new ArrayBuffer(0);
  private used = 0;

  /** It starts as zeros. */
  take<View extends Numbers>(type: NumbersType<View>, length: number): View {
    const bytes = 8 * Math.ceil((length * type.BYTES_PER_ELEMENT) / 8);
    if (this.used + bytes > this.buffer.byteLength) {
      this.buffer = new ArrayBuffer(Math.max(slabBytes, bytes));
      this.used = 0;
    }
    this.used += bytes;
    return new type(this.buffer, this.used - bytes, length);
  }
}

/** A longer copy, which ends in zeros. */
export function widened<View extends Numbers>(view: View, length: number): View {
  const copy = new (view.constructor as new (length: number) => View)(length);
  copy.set(view);
  return copy;
}
