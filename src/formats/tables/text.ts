/** A table as lines of text, which is what CSV and JSON share. */
import type { Watch } from "../../model/progress.ts";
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

const rowsPerBatch = 1024;

/** Gives a function that writes a column's value, with what comes before it. */
function columnWriter(field: Field, lead: string, syntax: Syntax): (value: unknown) => string {
  const wholeMark = field.shape.kind === "number" ? syntax.wholeMark : "";
  // The few texts of a column repeat in every row, so each is quoted only once.
  const spelled = new Map<unknown, string>([[null, syntax.unknown]]);
  return (value) => {
    if (Number.isFinite(value)) return lead + value + (Number.isSafeInteger(value) ? wholeMark : "");
    const text = spelled.get(value) ?? syntax.spell(value, field);
    if (!isNested(field)) spelled.set(value, text);
    return lead + text;
  };
}

export async function* tableText(table: AnyTable, syntax: Syntax, watch: Watch): AsyncIterable<string> {
  const writers = Object.entries(table.fields).map(([name, field], at) =>
    columnWriter(field, syntax.lead(name, at), syntax),
  );
  let separator = "";
  for await (const rows of batchesOf(table, rowsPerBatch, watch)) {
    let text = "";
    for (const row of rows) {
      let column = 0;
      text += separator;
      for (const name in row) text += writers[column++](row[name]);
      text += syntax.rowEnd;
      separator = syntax.betweenRows;
    }
    yield text;
  }
}
