/** Numbers as C's printf writes them. */

/** `%.<decimals>e`. JavaScript alone would write one digit of exponent, and round a tie up where C rounds it to even. */
export function exponential(value: number, decimals = 6): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : `${value < 0 ? "-" : ""}inf`;
  let text = value.toExponential(decimals);
  const finer = value.toExponential(decimals + 1);
  // A tie has no digit after the 5, however many are asked for.
  if (/[02468]5e/.test(finer) && value.toExponential(100).replace(/0+e/, "e") === finer)
    text = finer.replace("5e", "e");
  return text.replace(/e([+-])(\d)$/, "e$10$2");
}

/** `%ld`. As a whole number cannot say "unknown", that is written as -1. */
export function whole(value: number): string {
  if (!Number.isFinite(value)) return "-1";
  return Math.abs(value) < 2 ** 53 ? String(Math.trunc(value)) : BigInt(value).toString();
}
