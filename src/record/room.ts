/**
 * Room for the rows that a large job will add to its tables. The first write to a page of memory takes longer than working
 * out all of its rows, so another thread makes that write, a little ahead of them, by reading zeros into the page.
 */
import type { Growing } from "../model/table.ts";
import { readInBackground } from "../system/input.ts";
import { counterRecord } from "./layout/calls.ts";

const stepRows = 2 ** 16;
/** A table that outgrows its room is copied, and for a moment takes twice its size. Room that is not used costs nothing. */
const margin = 1.5;

class Room {
  private readonly table: Growing;
  private readonly expectedRows: number;
  /** Zeros may still be arriving in each stretch of rows, from `start` to that of the next or to `end`. */
  private readonly stretches: { readonly start: number; readonly zeroed: Promise<unknown> }[] = [];
  private end = 0;

  constructor(table: Growing, growth: number) {
    this.table = table;
    this.expectedRows = growth > 1 && table.length > 0 ? Math.floor(table.length * growth) : 0;
    table.reserve(margin * this.expectedRows);
  }

  /** Once this has resolved, up to `rows` rows may be added. Any more could be wiped out. */
  async claim(rows: number): Promise<void> {
    const claimed = this.table.length + rows;
    while (this.stretches[0]?.start < claimed) await this.stretches.shift()?.zeroed;
    const start = Math.max(this.end, claimed);
    if (start >= Math.min(claimed + stepRows, this.expectedRows)) return;
    this.end = Math.min(start + stepRows, this.expectedRows);
    const parts = Object.values(this.table.columns).map((column) => column.subarray(start, this.end));
    // If the read fails, the pages are only slower to write.
    this.stretches.push({ start, zeroed: readInBackground("/dev/zero", parts).catch(() => undefined) });
  }
}

/**
 * For tables that will reach about `growth` times their length, and get at most one row from a record that is no smaller
 * than a cell. The result must be awaited before the rows of each further host file are added.
 */
export function makeRoom(tables: readonly Growing[], growth: number): (fileBytes: number) => Promise<void> {
  const rooms = tables.map((table) => new Room(table, growth));
  return async (fileBytes) => {
    for (const room of rooms) await room.claim(Math.ceil(fileBytes / counterRecord.bytes));
  };
}
