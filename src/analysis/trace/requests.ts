const slots = 64;

/**
 * Values by request number. Requests are numbered in order and most are soon gone, so a small array holds the recent
 * ones, several times faster than the Map that takes the rest.
 */
export class Requests<Value> {
  private readonly numbers: number[] = new Array(slots).fill(0);
  private readonly values: (Value | undefined)[] = new Array(slots).fill(undefined);
  readonly older = new Map<number, Value>();

  set(request: number, value: Value): void {
    const slot = request & (slots - 1);
    const held = this.values[slot];
    if (held !== undefined && this.numbers[slot] !== request) this.older.set(this.numbers[slot], held);
    this.numbers[slot] = request;
    this.values[slot] = value;
  }

  take(request: number): Value | undefined {
    const slot = request & (slots - 1);
    let value = this.values[slot];
    if (value !== undefined && this.numbers[slot] === request) this.values[slot] = undefined;
    else {
      value = this.older.size > 0 ? this.older.get(request) : undefined;
      if (value !== undefined) this.older.delete(request);
    }
    return value;
  }
}
