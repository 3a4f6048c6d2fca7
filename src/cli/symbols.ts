/** The option `--symbols`, which every command that reads a run has. */
import { Option } from "commander";

export interface SymbolsFlag {
  readonly symbols?: string[];
}

export function symbolsOption(): Option {
  const about = "also look here for the programs, libraries and debug files of the run; can be repeated";
  return new Option("--symbols <folder>", about).argParser((folder, earlier: string[] = []) => [...earlier, folder]);
}
