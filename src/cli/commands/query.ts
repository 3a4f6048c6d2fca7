import { type Command, Option } from "commander";
import { query, sparkQuery } from "../../index.ts";
import { rowsText } from "../../terminal/history.ts";
import { screenOf } from "../../terminal/screen.ts";
import { watched } from "../progress.ts";
import { jsonText } from "../results.ts";

interface Options {
  readonly json?: boolean;
  readonly forSpark?: boolean;
}

export function define(command: Command): void {
  command
    .description("ask a store your own question, in SQL")
    .argument("<store>", "a folder that `rankscope collect` has filled")
    .argument("<sql>", "a SELECT over the tables jobs, findings, calls, sites and compute")
    .option("--json", "print the rows as a JSON array")
    .addOption(
      new Option("--for-spark", "print a spark-sql script for the query instead of running it").conflicts("json"),
    )
    .addHelpText("after", '\nExample:\n  rankscope query STORE "SELECT program, count(*) FROM jobs GROUP BY program"')
    .action(act);
}

async function act(store: string, sql: string, options: Options): Promise<void> {
  if (options.forSpark) {
    process.stdout.write(await sparkQuery(store, sql));
    return;
  }
  const rows = await watched((watch) => query(store, sql, watch));
  process.stdout.write(options.json ? jsonText(rows) : rowsText(screenOf(process.stdout), rows));
}
