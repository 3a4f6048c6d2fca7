/** Declares a binary structure once, for both the C that writes it and the TypeScript that reads it. */

/** `ref` is the place of another record in the same file, in 8-byte words, or 0. `pointer` is private to the rank. */
const scalarBytes = {
  char: 1,
  u8: 1,
  u16: 2,
  u32: 4,
  i32: 4,
  ref: 4,
  f32: 4,
  u64: 8,
  i64: 8,
  f64: 8,
  pointer: 8,
} as const;

export type Scalar = keyof typeof scalarBytes;
/** A scalar or an array. An array of length 0 comes last and runs to the end of the record. */
export type Field = Scalar | readonly [Scalar, number];
export type Fields = Readonly<Record<string, Field>>;

export interface Struct<F extends Fields = Fields> {
  readonly name: string;
  readonly fields: F;
  /** Byte offset of each field. Numbers are little-endian and naturally aligned. */
  readonly at: { readonly [Name in keyof F]: number };
  /** Size without a trailing array's elements, rounded up to whole words. */
  readonly bytes: number;
}

export interface RecordType<F extends Fields = Fields> extends Struct<F> {
  readonly kind: number;
}

export const wordBytes = 8;

export function roundUp(value: number, step: number): number {
  return Math.ceil(value / step) * step;
}

export function struct<const F extends Fields>(name: string, fields: F): Struct<F> {
  const at: Record<string, number> = {};
  let end = 0;
  for (const [field, type] of Object.entries(fields)) {
    const [scalar, length] = typeof type === "string" ? [type, 1] : type;
    at[field] = roundUp(end, scalarBytes[scalar]);
    end = at[field] + scalarBytes[scalar] * length;
  }
  return { name, fields, at: at as Struct<F>["at"], bytes: roundUp(end, wordBytes) };
}

/**
 * Declares a record. Its `kind` must be new and below 64. A record starts with `head`: its kind in the low 8 bits and
 * its length in words above them. So a reader steps over kinds that it does not know, and a kind may gain fields at its
 * end.
 */
export function record<const F extends Fields>(kind: number, name: string, fields: F): RecordType<{ head: "u32" } & F> {
  return { kind, ...struct(name, { head: "u32", ...fields } as const) };
}

/** What a part of the layout gives to the C header. A constant `a.bC` becomes `RS_A_B_C`. */
export interface LayoutPart {
  readonly structs: readonly (Struct | RecordType)[];
  readonly constants: Readonly<Record<string, Readonly<Record<string, number | bigint>>>>;
}
