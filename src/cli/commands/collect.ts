import type { Command } from "commander";
import { collect } from "../../index.ts";
import { shellWord } from "../../model/text.ts";
import { counted, formatCount } from "../../model/units.ts";
import { firstFew } from "../../model/words.ts";
import { watched } from "../progress.ts";
import { say } from "../say.ts";
import { type SymbolsFlag, symbolsOption } from "../symbols.ts";

interface Options extends SymbolsFlag {
  readonly users: boolean;
  readonly arguments: boolean;
}

export function define(command: Command): void {
  command
    .description("add a summary of each run to a store: a folder that history and query read")
    .argument("<store>", "the store's folder; a new or empty one becomes a store")
    .argument("<runs...>", "runs, other tools' profiles, or folders that hold them")
    .option("--no-users", "leave out user names, and the folders in paths")
    .option("--no-arguments", "leave out command lines")
    .addOption(symbolsOption())
    .action(act);
}

async function act(store: string, runs: string[], options: Options): Promise<void> {
  const omit = (["users", "arguments"] as const).filter((part) => !options[part]);
  const { added, known, running, skipped } = await watched((watch) =>
    collect(store, runs, { ...watch, omit, symbolFolders: options.symbols }),
  );
  for (const { message } of skipped) say(`skipped: ${message}`);
  if (running.length > 0) say(`not added, because still running: ${firstFew(running)}`);
  const others = [
    known > 0 && `, which already held ${formatCount(known)} of those given`,
    skipped.length > 0 && `; skipped ${formatCount(skipped.length)}`,
  ];
  say(`added ${counted(added, "job")} to ${store}${others.filter(Boolean).join("")}.`);
  if (added + known > 0) say(`next: rankscope history ${shellWord(store)}`);
  else if (skipped.length > 0 && running.length === 0) process.exitCode = 2;
}
