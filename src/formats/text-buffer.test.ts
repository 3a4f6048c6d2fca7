import fc from "fast-check";
import { expect, test } from "vitest";
import { TextBuffer } from "./text-buffer.ts";

const edges = [0, -0, 9, 10, 999, 1000, 1e9 - 1, 1e9, 1e9 + 1, 1e15 - 1, 1e15, 2 ** 53 - 1, 2 ** 53, 1e21];
const numbers = [...edges, ...fc.sample(fc.oneof(fc.double(), fc.nat(), fc.maxSafeInteger(), fc.maxSafeNat()), 5000)];
const values = [...numbers, ...numbers.map((value) => Math.floor(value / 1e3))];

test("numbers are written as String writes them", () => {
  const buffer = new TextBuffer();
  for (const value of values) {
    buffer.number(value);
    buffer.text(" ");
    buffer.thousandths(value);
    buffer.text("\n");
  }
  expect(buffer.take().toString()).toBe(values.map((value) => `${value} ${value / 1000}\n`).join(""));
});

test("text of any length is kept whole, and what was taken stays as it was", () => {
  const buffer = new TextBuffer();
  const pieces = ["é", "€".repeat(100_000), "", "a😀"];
  for (const piece of pieces) buffer.encoded(Buffer.from(piece));
  const first = buffer.take();
  for (const piece of pieces.toReversed()) buffer.text(piece.repeat(3));
  expect(buffer.take().toString()).toBe(pieces.reduce((text, piece) => piece.repeat(3) + text, ""));
  expect(first.toString()).toBe(pieces.join(""));
});
