const slots = 16;

/**
 * Values by request number. Requests are numbered in order and most are soon gone, so a small array holds the recent
 * ones, and a Map only those that they displace. With Maps here and in `Channels`, a replay takes a third longer.
 */
export class Requests<Value> {
  older: Map<number, Value> | null = null;
  private readonly numbers: number[] = new Array(slots).fill(0);
  private readonly values: (Value | undefined)[] = new Array(slots).fill(undefined);

  set(request: number, value: Value): void {
    const slot = request & (slots - 1);
    const held = this.values[slot];
    if (held !== undefined && this.numbers[slot] !== request) {
      this.older ??= new Map();
      this.older.set(this.numbers[slot], held);
    }
    this.numbers[slot] = request;
    this.values[slot] = value;
  }

  take(request: number): Value | undefined {
    const slot = request & (slots - 1);
    const isRecent = this.values[slot] !== undefined && this.numbers[slot] === request;
    const value = isRecent ? this.values[slot] : this.older?.get(request);
    if (isRecent) this.values[slot] = undefined;
    else this.older?.delete(request);
    return value;
  }
}
