/** Text as UTF-8, for formats with millions of numbers: joining strings costs more than all else that they do. */

const [zero, point] = [48, 46];
/** Of a number as `String` writes it, with room to spare. */
const longestNumber = 32;
/** Up to here a loop copies faster than a call. */
const shortBytes = 24;

export class TextBuffer {
  length = 0;
  private bytes = Buffer.allocUnsafe(2 ** 16);

  /** What has been written. The buffer is then empty. */
  take(): Buffer {
    const written = Buffer.from(this.bytes.subarray(0, this.length));
    this.length = 0;
    return written;
  }

  text(text: string): void {
    this.makeRoom(3 * text.length);
    this.length += this.bytes.write(text, this.length);
  }

  /** Faster than `text`, for what is written again and again. */
  encoded(piece: Uint8Array): void {
    this.makeRoom(piece.length);
    const { bytes, length } = this;
    if (piece.length > shortBytes) bytes.set(piece, length);
    else for (let at = 0; at < piece.length; at++) bytes[length + at] = piece[at];
    this.length += piece.length;
  }

  /** As `String` writes it. */
  number(value: number): void {
    this.makeRoom(longestNumber);
    if (value >= 0 && value < 2 ** 53 && Number.isInteger(value)) {
      this.whole(value);
      return;
    }
    const text = `${value}`;
    const { bytes, length } = this;
    for (let at = 0; at < text.length; at++) bytes[length + at] = text.charCodeAt(at);
    this.length += text.length;
  }

  /** As `number(count / 1000)`. A decimal of up to 15 digits is the shortest that gives its double. */
  thousandths(count: number): void {
    if (!(count >= 0 && count < 1e15 && Number.isInteger(count))) {
      this.number(count / 1000);
      return;
    }
    this.makeRoom(longestNumber);
    const whole = Math.floor(count / 1000);
    this.whole(whole);
    if (count === 1000 * whole) return;
    this.bytes[this.length++] = point;
    this.digits(count - 1000 * whole, 3);
    while (this.bytes[this.length - 1] === zero) this.length--;
  }

  private whole(value: number): void {
    if (value >= 1e9) {
      const low = value % 1e9;
      this.whole((value - low) / 1e9);
      this.digits(low, 9);
      return;
    }
    let width = 1;
    for (let bound = 10; bound <= value; bound *= 10) width++;
    this.digits(value, width);
  }

  /** `value` is below 2^31, and is padded with zeros. */
  private digits(value: number, width: number): void {
    const { bytes, length } = this;
    for (let at = length + width - 1, rest = value | 0; at >= length; at--) {
      const higher = (rest / 10) | 0;
      bytes[at] = zero + rest - 10 * higher;
      rest = higher;
    }
    this.length += width;
  }

  private makeRoom(more: number): void {
    if (this.length + more <= this.bytes.length) return;
    const grown = Buffer.allocUnsafe(2 * (this.length + more));
    this.bytes.copy(grown, 0, 0, this.length);
    this.bytes = grown;
  }
}
