/** What the commands that print results share. */
import { type Command, InvalidArgumentError, Option } from "commander";
import { checkPage } from "../index.ts";
import { showOnDesktop } from "./desktop.ts";
import { say } from "./say.ts";
import { addSelectionOptions, type SelectionFlags } from "./selection.ts";
import { type SymbolsFlag, symbolsOption } from "./symbols.ts";

export function topOption(rows: number): Option {
  return new Option("--top <n>", "rows in each table").default(rows).argParser((text) => {
    if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0.");
    return Number(text);
  });
}

export function jsonText(result: object): string {
  return `${JSON.stringify(result, null, 2)}\n`;
}

export function failAboveOption(about: string): Option {
  return new Option("--fail-above <percent>", about).argParser((text) => {
    if (!/^(\d+\.?\d*|\.\d+)%?$/.test(text)) throw new InvalidArgumentError("Give a percentage, such as 5 or 2.5.");
    return Number.parseFloat(text);
  });
}

export interface ResultOptions {
  readonly top: number;
  readonly json?: boolean;
  readonly html?: string;
  readonly force?: boolean;
  readonly open: boolean;
}

export interface ComparisonOptions extends ResultOptions, SymbolsFlag, SelectionFlags {}

export function withComparisonOptions(command: Command): Command {
  return withResultOptions(addSelectionOptions(command).addOption(symbolsOption()));
}

export function withResultOptions(command: Command): Command {
  return command
    .addOption(topOption(8))
    .option("--json", "print the result as JSON")
    .option("--html <file>", "also write it as a web page with plots, and open that if there is a desktop")
    .option("-f, --force", "let --html replace a file")
    .option("--no-open", "do not start a browser")
    .hook("preAction", async () => {
      const { html, force } = command.opts<ResultOptions>();
      if (html !== undefined) await checkPage(null, html, { replace: force });
    });
}

/** Writes the page, if one was asked for. Its path goes to stderr, since stdout may be JSON. */
export async function offerPage(
  { html, force, open }: ResultOptions,
  write: (path: string, options: { replace?: boolean }) => Promise<void>,
): Promise<void> {
  if (html === undefined) return;
  await write(html, { replace: force });
  say(`wrote ${html}`);
  if (open) showOnDesktop(html);
}
