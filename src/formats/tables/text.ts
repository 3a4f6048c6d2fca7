/** A table as lines of text, which is what CSV and JSON share. */
import type { Watch } from "../../model/progress.ts";
import { TextBuffer } from "../text-buffer.ts";
import { type Field, isNested } from "./fields.ts";
import { type AnyTable, batchesOf } from "./stream.ts";

export interface Syntax {
  /** What comes before a value. */
  readonly lead: (name: string, place: number) => string;
  readonly rowEnd: string;
  readonly betweenRows: string;
  readonly unknown: string;
  /** What follows a whole number in a column of fractions. */
  readonly wholeMark: string;
  /** Any value but a finite number. */
  readonly spell: (value: unknown, field: Field) => string;
}

const rowsPerBatch = 256;
const chunkBytes = 2 ** 18;

class Column {
  private readonly field: Field;
  private readonly syntax: Syntax;
  private readonly lead: Buffer;
  private readonly wholeMark: Buffer | null;
  /** A column's few texts repeat, so each is spelled once. */
  private readonly spelled: Map<unknown, Buffer>;

  constructor(field: Field, lead: string, syntax: Syntax) {
    this.field = field;
    this.syntax = syntax;
    this.lead = Buffer.from(lead);
    this.wholeMark = field.shape.kind === "number" && syntax.wholeMark ? Buffer.from(syntax.wholeMark) : null;
    this.spelled = new Map([[null, Buffer.from(syntax.unknown)]]);
  }

  write(buffer: TextBuffer, value: unknown): void {
    buffer.encoded(this.lead);
    if (typeof value === "number" && Number.isFinite(value)) {
      buffer.number(value);
      if (this.wholeMark && Number.isSafeInteger(value)) buffer.encoded(this.wholeMark);
    } else if (value !== null && isNested(this.field)) buffer.text(this.syntax.spell(value, this.field));
    else buffer.encoded(this.spelled.get(value) ?? this.remember(value));
  }

  private remember(value: unknown): Buffer {
    const bytes = Buffer.from(this.syntax.spell(value, this.field));
    this.spelled.set(value, bytes);
    return bytes;
  }
}

export async function* tableText(table: AnyTable, syntax: Syntax, watch: Watch): AsyncIterable<Uint8Array> {
  const columns = Object.entries(table.fields).map(
    ([name, field], place) => new Column(field, syntax.lead(name, place), syntax),
  );
  const [rowEnd, betweenRows] = [Buffer.from(syntax.rowEnd), Buffer.from(syntax.betweenRows)];
  const buffer = new TextBuffer();
  let written = 0;
  for await (const rows of batchesOf(table, rowsPerBatch, watch)) {
    for (const row of rows) {
      if (written++ > 0) buffer.encoded(betweenRows);
      let place = 0;
      for (const name in row) columns[place++].write(buffer, row[name]);
      buffer.encoded(rowEnd);
    }
    if (buffer.length >= chunkBytes) yield buffer.take();
  }
  yield buffer.take();
}
