/** Fast reading of the fields of the structures in layout/. */
import type { Fields, Scalar, Struct } from "../layout/struct.ts";

/** The scalar fields of a structure. 64-bit ones are rounded above 2^53: compare handles and ids through `exact`. */
export type Values<F extends Fields> = { readonly [Name in keyof F as F[Name] extends Scalar ? Name : never]: number };

/** Each field's offset in 32-bit words. */
export function wordsOf<F extends Fields>(type: Struct<F>): Struct<F>["at"] {
  return Object.fromEntries(Object.entries(type.at).map(([name, at]) => [name, at >> 2])) as Struct<F>["at"];
}

/** The 64-bit number that starts at `index`. */
export function wide(ints: Int32Array, index: number): number {
  return (ints[index] >>> 0) + (ints[index + 1] >>> 0) * 2 ** 32;
}

const low = (at: number): string => `view.getUint32(start + ${at}, true)`;
const unsigned = (at: number): string => `${low(at)} + ${low(at + 4)} * 2 ** 32`;
const byte = (at: number): string => `view.getUint8(start + ${at})`;

/** Code that reads each type of scalar. */
const expressions: Readonly<Record<Scalar, (at: number) => string>> = {
  char: byte,
  u8: byte,
  u16: (at) => `view.getUint16(start + ${at}, true)`,
  u32: low,
  ref: low,
  i32: (at) => `view.getInt32(start + ${at}, true)`,
  f32: (at) => `view.getFloat32(start + ${at}, true)`,
  f64: (at) => `view.getFloat64(start + ${at}, true)`,
  u64: unsigned,
  pointer: unsigned,
  i64: (at) => `${low(at)} + view.getInt32(start + ${at + 4}, true) * 2 ** 32`,
};

type Reader = (view: DataView, start: number) => unknown;
const readers = new Map<Struct, Reader>();

/**
 * Generates a function that reads all scalar fields. A loop over the fields would be slow, since it looks each name up
 * at run time.
 */
function readerOf(struct: Struct): Reader {
  const fields = Object.entries(struct.fields).flatMap(([name, type]) =>
    typeof type === "string" ? [`${name}: ${expressions[type](struct.at[name])}`] : [],
  );
  const reader = new Function("view", "start", `return { ${fields.join(", ")} };`) as Reader;
  readers.set(struct, reader);
  return reader;
}

export function readScalars<F extends Fields>(struct: Struct<F>, view: DataView, start: number): Values<F> {
  return (readers.get(struct) ?? readerOf(struct))(view, start) as Values<F>;
}
