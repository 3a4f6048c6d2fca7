/** Numbers as C's printf writes them. */

/** `%.<decimals>e`. JavaScript alone would write one digit of exponent, and round a tie up where C rounds it to even. */
export function exponential(value: number, decimals = 6): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : `${value < 0 ? "-" : ""}inf`;
  const text = evenTie(value, decimals) ?? value.toExponential(decimals);
  return text[text.length - 3] === "e" ? `${text.slice(0, -1)}0${text[text.length - 1]}` : text;
}

function evenTie(value: number, decimals: number): string | null {
  // A double that is a decimal of under 20 digits has few binary places, which rules out nearly all at once.
  if (!Number.isInteger(value * 2 ** 32)) return null;
  const finer = value.toExponential(decimals + 1);
  // A tie has no digit after the 5, however many are asked for.
  const tied = /[02468]5e/.test(finer) && value.toExponential(100).replace(/0+e/, "e") === finer;
  return tied ? finer.replace("5e", "e") : null;
}

/** `%ld`. As a whole number cannot say "unknown", that is written as -1. */
export function whole(value: number): string {
  if (!Number.isFinite(value)) return "-1";
  return Math.abs(value) < 2 ** 53 ? String(Math.trunc(value)) : BigInt(value).toString();
}
