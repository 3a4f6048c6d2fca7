const slabBytes = 2 ** 18;

/**
 * Views that share large buffers, for when there is one for each of very many threads: a buffer of its own costs more
 * than a small view holds. They start as zeros. A slab is freed with the last of its views.
 */
export class Slabs {
  private buffer = new ArrayBuffer(0);
  private used = 0;

  doubles(length: number): Float64Array {
    const start = this.take(8 * length);
    return new Float64Array(this.buffer, start, length);
  }

  units(length: number): Uint16Array {
    const start = this.take(2 * length);
    return new Uint16Array(this.buffer, start, length);
  }

  fields(bytes: number): DataView {
    const start = this.take(bytes);
    return new DataView(this.buffer, start, bytes);
  }

  private take(bytes: number): number {
    if (this.used + bytes > this.buffer.byteLength) {
      this.buffer = new ArrayBuffer(8 * Math.ceil(Math.max(slabBytes, bytes) / 8));
      this.used = 0;
    }
    const start = this.used;
    this.used += 8 * Math.ceil(bytes / 8);
    return start;
  }
}
