const [firstSlots, mostSlots] = [8, 64];

/**
 * Values by request number. Requests are numbered in order and most are soon gone, so a small array holds the recent
 * ones, several times faster than the Map that takes the rest. Both are made only as large as they need to be.
 */
export class Requests<Value> {
  older: Map<number, Value> | null = null;
  private numbers: number[] = new Array(firstSlots).fill(0);
  private values: (Value | undefined)[] = new Array(firstSlots).fill(undefined);

  set(request: number, value: Value): void {
    const { numbers, values } = this;
    const slot = request & (numbers.length - 1);
    const held = values[slot];
    const number = numbers[slot];
    numbers[slot] = request;
    values[slot] = value;
    if (held !== undefined && number !== request) this.displace(number, held);
  }

  take(request: number): Value | undefined {
    const slot = request & (this.numbers.length - 1);
    let value = this.values[slot];
    if (value !== undefined && this.numbers[slot] === request) this.values[slot] = undefined;
    else {
      value = this.older?.get(request);
      this.older?.delete(request);
    }
    return value;
  }

  private displace(request: number, value: Value): void {
    const { numbers, values } = this;
    if (numbers.length === mostSlots) {
      this.older ??= new Map();
      this.older.set(request, value);
      return;
    }
    this.numbers = new Array(2 * numbers.length).fill(0);
    this.values = new Array(2 * numbers.length).fill(undefined);
    this.set(request, value);
    for (const [slot, held] of values.entries()) if (held !== undefined) this.set(numbers[slot], held);
  }
}
