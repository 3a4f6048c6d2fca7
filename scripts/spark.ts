/** `npm run spark -- [STORE]` installs Spark from conda-forge, and checks that it answers the manual's questions as DuckDB does. */
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { query, sparkQuery } from "../src/index.ts";
import { cacheFolder } from "../src/probe/cache.ts";
import { findExecutable, here } from "../src/probe/discover/files.ts";
import { manualQueries, storeFixture } from "../test/support/store.ts";

const prefix = process.env.RANKSCOPE_SPARK ?? join(cacheFolder(), "spark");
const tables = ["jobs", "findings", "calls", "sites", "compute"];
const questions = [
  ...manualQueries(),
  ...tables.map((table) => `SELECT count(*), count(date), min(date) FROM ${table}`),
];
const separator = "next question";

function install(): void {
  console.error(`Installing pyspark from conda-forge into ${prefix}.`);
  const words = [
    "create",
    "-q",
    "-y",
    "-r",
    `${prefix}-root`,
    "-p",
    prefix,
    "-c",
    "conda-forge",
    "pyspark",
    "openjdk=21",
  ];
  execFileSync("micromamba", words, { stdio: ["ignore", process.stderr, process.stderr] });
}

/** Rows as lines, with each number spelled in one way. */
function canonical(rows: readonly (readonly string[])[]): string {
  const cellOf = (cell: string): string => (/^-?[\d.]+(E-?\d+)?$/i.test(cell) ? Number(cell).toPrecision(9) : cell);
  return rows.map((cells) => cells.map(cellOf).join("\t")).join("\n");
}

/** Spark takes long to start, so one script asks everything. */
async function askSpark(store: string, folder: string): Promise<string[]> {
  const script = join(folder, "ask.sql");
  writeFileSync(script, await sparkQuery(store, questions.join(`;\nSELECT '${separator}';\n`)));
  const env = {
    ...process.env,
    PATH: `${join(prefix, "bin")}:${process.env.PATH}`,
    JAVA_HOME: join(prefix, "lib/jvm"),
    SPARK_LOCAL_IP: "127.0.0.1",
    LC_ALL: "C.UTF-8",
  };
  const words = ["--master", "local[2]", "--conf", "spark.ui.enabled=false", "-S", "-f", script];
  const output = execFileSync(join(prefix, "bin/spark-sql"), words, {
    cwd: folder,
    env,
    encoding: "utf8",
    stdio: "pipe",
  });
  return output
    .split(`${separator}\n`)
    .map((answer) => canonical(answer.split("\n").flatMap((line) => (line ? [line.split("\t")] : []))));
}

async function compare(folder: string): Promise<void> {
  // The name has what either engine might take for a quote or a pattern.
  const store = process.argv[2] ?? join(folder, "it's a [store]");
  if (!process.argv[2]) cpSync(storeFixture, store, { recursive: true });
  const fromSpark = await askSpark(store, folder);
  for (const [index, sql] of questions.entries()) {
    const rows = await query(store, sql);
    const fromDuckDb = canonical(rows.map((row) => Object.values(row).map((value) => `${value ?? "NULL"}`)));
    const isSame = fromDuckDb === fromSpark[index];
    console.log(
      `${isSame ? "same     " : "DIFFERENT"} ${`${rows.length}`.padStart(4)} rows  ${sql.split("\n")[0].slice(0, 90)}`,
    );
    if (isSame) continue;
    console.log(`DuckDB:\n${fromDuckDb}\nSpark:\n${fromSpark[index]}`);
    process.exitCode = 1;
  }
}

const isInstalled = existsSync(join(prefix, "bin/spark-sql"));
if (!isInstalled && !findExecutable("micromamba", here())) {
  console.error("This needs micromamba on the PATH, to install Spark from conda-forge.");
  process.exitCode = 2;
} else {
  if (!isInstalled) install();
  const folder = mkdtempSync(join(tmpdir(), "rankscope-spark-"));
  await compare(folder).finally(() => rmSync(folder, { recursive: true, force: true }));
}
