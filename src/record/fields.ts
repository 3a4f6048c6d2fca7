/** Quick ways to the fields of the layout's structures. */
import type { Fields, Scalar, Struct } from "./layout/struct.ts";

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

interface Plan {
  readonly scalars: readonly { readonly name: string; readonly type: Scalar; readonly at: number }[];
  /** Copies of this are compact objects, while one built up field by field would be a hash table. */
  readonly blank: Record<string, number>;
}

const plans = new Map<Struct, Plan>();

function planOf(struct: Struct): Plan {
  const scalars = Object.entries(struct.fields).flatMap(([name, type]) =>
    typeof type === "string" ? [{ name, type, at: struct.at[name] }] : [],
  );
  const plan = { scalars, blank: Object.fromEntries(scalars.map(({ name }) => [name, 0])) };
  plans.set(struct, plan);
  return plan;
}

function readScalar(type: Scalar, view: DataView, at: number): number {
  switch (type) {
    case "u64":
    case "pointer":
      return view.getUint32(at, true) + view.getUint32(at + 4, true) * 2 ** 32;
    case "u32":
    case "ref":
      return view.getUint32(at, true);
    case "i32":
      return view.getInt32(at, true);
    case "f64":
      return view.getFloat64(at, true);
    case "i64":
      return view.getUint32(at, true) + view.getInt32(at + 4, true) * 2 ** 32;
    case "f32":
      return view.getFloat32(at, true);
    case "u16":
      return view.getUint16(at, true);
    default:
      return view.getUint8(at);
  }
}

export function readScalars<F extends Fields>(struct: Struct<F>, view: DataView, start: number): Values<F> {
  const { scalars, blank } = plans.get(struct) ?? planOf(struct);
  const values = { ...blank };
  for (const { name, type, at } of scalars) values[name] = readScalar(type, view, start + at);
  return values as Values<F>;
}
