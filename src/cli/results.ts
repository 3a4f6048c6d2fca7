/** What the commands that print results share. */
import { InvalidArgumentError, Option } from "commander";

export function topOption(rows: number): Option {
  return new Option("--top <n>", "rows in each table").default(rows).argParser((text) => {
    if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0.");
    return Number(text);
  });
}

export function jsonText(result: object): string {
  return `${JSON.stringify(result, null, 2)}\n`;
}
