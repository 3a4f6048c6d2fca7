/** The types of exported columns. JSON, CSV, Parquet, the JSON Schema and the library's row types all follow them. */

export type ScalarKind =
  /** A whole number of 32 bits: a rank, an id, a line. */
  | "integer"
  /** A whole number of 64 bits: calls, messages, bytes. */
  | "count"
  | "number"
  | "boolean"
  | "text";

export type Shape =
  | { readonly kind: ScalarKind; readonly choices?: readonly string[] }
  | { readonly kind: "list"; readonly item: Field }
  | { readonly kind: "record"; readonly fields: Fields }
  /** From text to `value`. */
  | { readonly kind: "map"; readonly value: Field };

export interface Field<Value = unknown> {
  readonly shape: Shape;
  readonly nullable: boolean;
  readonly about: string;
  /** Never set: it carries the type of the column's values. */
  readonly type?: Value;
}

export type Fields = Readonly<Record<string, Field>>;
export type RowOf<F extends Fields> = {
  readonly [Name in keyof F]: F[Name] extends Field<infer Value> ? Value : never;
};

function field<Value>(shape: Shape, about: string): Field<Value> {
  return { shape, nullable: false, about };
}

export const integer = (about = ""): Field<number> => field({ kind: "integer" }, about);
export const count = (about = ""): Field<number> => field({ kind: "count" }, about);
export const number = (about = ""): Field<number> => field({ kind: "number" }, about);
export const boolean = (about = ""): Field<boolean> => field({ kind: "boolean" }, about);
export const text = (about = ""): Field<string> => field({ kind: "text" }, about);

export function choice<const Choice extends string>(choices: readonly Choice[], about = ""): Field<Choice> {
  return field({ kind: "text", choices }, about);
}

export function list<Item>(item: Field<Item>, about = ""): Field<readonly Item[]> {
  return field({ kind: "list", item }, about);
}

export function record<F extends Fields>(fields: F, about = ""): Field<RowOf<F>> {
  return field({ kind: "record", fields }, about);
}

export function map<Value>(value: Field<Value>, about = ""): Field<Readonly<Record<string, Value>>> {
  return field({ kind: "map", value }, about);
}

/** A value that is `null` where the source does not hold it. */
export function maybe<Value>(known: Field<Value>): Field<Value | null> {
  return { ...known, nullable: true };
}

export function isNested({ shape }: Field): boolean {
  return shape.kind === "list" || shape.kind === "record" || shape.kind === "map";
}
