/** The SQL that defines a store's tables, in DuckDB and in Spark. */
import { join, relative } from "node:path";
import { RankscopeError } from "../model/error.ts";
import { jobFields, listFields, sharedColumns } from "./schema.ts";
import { currentFiles, type Store } from "./store.ts";

/** Text as a literal of DuckDB's SQL. */
export function quoted(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** DuckDB would take `*`, `?` and `[` in a path for a pattern, and a folder such as `size=8` for a column. */
export function readParquet(files: readonly string[]): string {
  const paths = files.map((file) => quoted(file.replace(/[*?[]/g, "[$&]")));
  return `read_parquet([${paths.join(", ")}], hive_partitioning = false)`;
}

/** The views over `stored`, which has the rows as they are on disk and their `date`. `spread` makes a list's rows. */
function tableViews(spread: (list: string) => string): string[] {
  const view = (name: string, columns: string): string =>
    `CREATE OR REPLACE TEMPORARY VIEW ${name} AS SELECT ${columns} FROM stored;`;
  return [
    view("jobs", [...Object.keys(jobFields), "date"].join(", ")),
    ...Object.keys(listFields).map((name) => view(name, [...sharedColumns, spread(name)].join(", "))),
  ];
}

export function duckDbViews(source: string): string {
  const date = "DATE '1970-01-01' + floor(startedAt / 86400)::INTEGER";
  return [
    `CREATE OR REPLACE TEMPORARY VIEW stored AS SELECT *, ${date} AS date FROM ${source};`,
    ...tableViews((list) => `unnest(${list}, max_depth := 2)`),
  ].join("\n");
}

/** A script for `spark-sql` that defines the tables on the files that the store has now, and then asks `sql`. */
export function sparkScript(store: Store, sql: string): string {
  const base = join(store.path, "jobs");
  const files = currentFiles(store).map((file) => relative(base, file));
  if (files.length === 0) throw new RankscopeError(`${store.path} holds no jobs yet.`);
  const literal = (text: string): string => `'${text.replace(/[\\']/g, "\\$&")}'`;
  const pattern = `file://${base.replace(/[\\*?[\]{},]/g, "\\$&")}/{${files.join(",")}}`;
  const source = `parquet OPTIONS (path ${literal(pattern)}, basePath ${literal(`file://${base}`)})`;
  const lines = [
    `CREATE OR REPLACE TEMPORARY VIEW stored USING ${source};`,
    ...tableViews((list) => `inline(${list})`),
  ];
  return `${[...lines, sql.trim()].join("\n")}\n`;
}
