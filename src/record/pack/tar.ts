/** The tar headers of a packed run. They are for `tar`: rankscope goes by the labels of the blocks. */
import { roundUp } from "../layout/struct.ts";

const recordBytes = 512;
export const tarEnd = Buffer.alloc(2 * recordBytes);

export function tarPadding(bytes: number): Buffer {
  return Buffer.alloc(roundUp(bytes, recordBytes) - bytes);
}

function ustar(type: "0" | "x", bytes: number): Buffer {
  const octal = (value: number, digits: number): string => `${value.toString(8).padStart(digits, "0")}\0`;
  const header = Buffer.alloc(recordBytes);
  const numbers = [octal(0o644, 7), octal(0, 7), octal(0, 7), octal(bytes % 8 ** 11, 11)];
  const now = octal(Math.floor(Date.now() / 1000), 11);
  header.write("file");
  header.write(`${numbers.join("")}${now}${" ".repeat(8)}${type}`, 100);
  header.write("ustar\x0000", 257);
  header.write(
    octal(
      header.reduce((sum, byte) => sum + byte),
      6,
    ),
    148,
  );
  return header;
}

/** A line of a pax header starts with its length, which includes the digits of that length. */
function paxLine(key: string, value: string | number): string {
  const rest = Buffer.byteLength(` ${key}=${value}\n`);
  return `${rest + String(rest + String(rest).length).length} ${key}=${value}\n`;
}

/** In the pax form, which has no limit on names or sizes. */
export function tarHeader(name: string, bytes: number): Buffer {
  const pax = Buffer.from(paxLine("path", name) + paxLine("size", bytes));
  return Buffer.concat([ustar("x", pax.length), pax, tarPadding(pax.length), ustar("0", bytes)]);
}
