import type { Meeting } from "./lane.ts";

/** The collectives of one communicator that some member has joined and not all have left. */
export class Meetings {
  /** Members that have a trace. */
  readonly expected: number;
  /** Mostly there is just one, which then needs no Map. */
  private newest: Meeting | undefined;
  private readonly older = new Map<number, Meeting>();

  constructor(expected: number) {
    this.expected = expected;
  }

  get(ordinal: number): Meeting | undefined {
    return this.newest?.ordinal === ordinal ? this.newest : this.older.get(ordinal);
  }

  add(meeting: Meeting): void {
    if (this.newest) this.older.set(this.newest.ordinal, this.newest);
    this.newest = meeting;
  }

  delete(ordinal: number): boolean {
    if (this.newest?.ordinal !== ordinal) return this.older.delete(ordinal);
    this.newest = undefined;
    return true;
  }
}
