/** Seeded ways to damage a file. Each prints as its description when a property fails. */
import fc from "fast-check";

export type Damage = (bytes: Buffer) => Buffer;

const place = fc.noBias(fc.nat(2 ** 30));

/** Up to `most` of `changes`, one after another. */
function damageBy<Change>(
  changes: fc.Arbitrary<Change>,
  most: number,
  apply: (bytes: Buffer, change: Change) => Buffer,
) {
  return fc.array(changes, { minLength: 1, maxLength: most }).map((chosen): Damage => {
    const damage = (bytes: Buffer) => chosen.reduce(apply, Buffer.from(bytes));
    return Object.assign(damage, { [fc.toStringMethod]: () => JSON.stringify(chosen) });
  });
}

const numbers = ["-1", "0", "0.5", "70000", "4294967296", "1e308", "1e999", "NaN", "null"];
const syntax = ['"', "<", "\n", "[", "{", "}", "[]", "{}", '""', "&a;", "*", " => "];

const textChange = fc.record({
  place,
  how: fc.constantFrom("number", "number", "string", "insert", "drop", "repeat", "byte", "cut"),
  token: fc.constantFrom(...numbers, ...syntax),
  length: fc.integer({ min: 1, max: 300 }),
});

export const textDamage = damageBy(textChange, 3, (bytes, { place, how, token, length }) => {
  const text = bytes.toString("latin1");
  const at = place % (text.length + 1);
  const [before, after] = [text.slice(0, at), text.slice(at)];
  const forms = {
    number: () => after.replace(/\d[\d.e+-]*/, token),
    string: () => after.replace(/(?<=[:=[,] ?)"[^"]*"/, token),
    insert: () => token + after,
    drop: () => after.slice(length),
    repeat: () => after.slice(0, length) + after,
    byte: () => String.fromCharCode(length % 256) + after.slice(1),
    cut: () => "",
  };
  return Buffer.from(before + forms[how](), "latin1");
});

const binaryChange = fc.record({
  place,
  how: fc.noBias(fc.constantFrom("word", "word", "word", "copy", "copy", "byte", "byte", "fill", "cut")),
  value: fc.oneof(fc.constantFrom(0, 1, -1, 2 ** 31 - 1, -(2 ** 31), 2 ** 21), fc.nat(4000), fc.integer()),
});

/** Our files are mostly unused room, so changes fall on the words that hold something, or just after them. */
export const binaryDamage = damageBy(binaryChange, 6, (bytes, { place, how, value }) => {
  const used: number[] = [];
  for (let at = 0; at + 4 <= bytes.length; at += 4) {
    if (bytes.readInt32LE(at) !== 0 || bytes.readInt32LE(Math.max(0, at - 4)) !== 0) used.push(at);
  }
  if (used.length === 0) return bytes;
  const [at, other] = [place, Math.abs(value)].map((choice) => used[choice % used.length]);
  if (how === "word") bytes.writeInt32LE(value, at);
  // Another word of the file is often a reference that leads somewhere.
  if (how === "copy") bytes.copy(bytes, at, other, other + 4);
  if (how === "byte") bytes[at + ((place >> 20) & 3)] = value;
  if (how === "fill") bytes.fill(value & 255, at, Math.min(bytes.length, at + 64));
  return how === "cut" ? bytes.subarray(0, at + (value & 3)) : bytes;
});
