import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "vitest";
import { z } from "zod";
import { exported, fixture, fullProfile, madeRun, runOf, tablesIn } from "../../../test/support/formats.ts";
import { root } from "../../../test/support/mpi.ts";
import { importProfile } from "../import.ts";
import { jsonSchema } from "../json/schema.ts";
import { runFields, tableFields } from "./columns.ts";
import { type Fields, isNested } from "./fields.ts";

const fieldsOf: Record<string, Fields> = { run: runFields, ...tableFields };
const database = await (await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" })).connect();

/** DuckDB's own reading of a file, with its 64-bit integers as numbers. */
async function rowsIn(file: string) {
  const rows = (await database.runAndReadAll(`SELECT * FROM '${file}'`)).getRowObjectsJS();
  return JSON.parse(JSON.stringify(rows, (_, value) => (typeof value === "bigint" ? Number(value) : value)));
}

async function typesIn(file: string) {
  const rows = (await database.runAndReadAll(`DESCRIBE SELECT * FROM '${file}'`)).getRows();
  return Object.fromEntries(rows.map(([name, type]) => [name, type]));
}

test("DuckDB reads every table from Parquet, nested columns too", async () => {
  const { path } = await exported(runOf(fullProfile()), "parquet");
  for (const [name, rows] of Object.entries(tablesIn(fullProfile()))) {
    const read = await rowsIn(join(path, `${name}.parquet`));
    for (const row of name === "regions" ? read : []) {
      row.values = Object.fromEntries(row.values.map(({ key, value }: Record<string, string>) => [key, value]));
    }
    expect(read, name).toEqual([rows].flat());
  }
  const types = await typesIn(join(path, "calls.parquet"));
  expect(types).toMatchObject({ rank: "INTEGER", function: "VARCHAR", sentBytes: "BIGINT", seconds: "DOUBLE" });
});

test("DuckDB reads every table from CSV, where what starts like a formula has an apostrophe before it", async () => {
  const { path } = await exported(runOf(fullProfile()), "csv");
  for (const [name, rows] of Object.entries(tablesIn(fullProfile()))) {
    const cell = (column: string, value: unknown) => {
      if (value !== null && isNested(fieldsOf[name][column])) return JSON.stringify(value);
      return typeof value === "string" ? value.replace(/^[=+@-]/, "'$&") : value;
    };
    const cells = (row: object) =>
      Object.fromEntries(Object.entries(row).map(([column, value]) => [column, cell(column, value)]));
    expect(await rowsIn(join(path, `${name}.csv`)), name).toEqual([rows].flat().map(cells));
  }
  expect(readFileSync(join(path, "counters.csv"), "utf8")).toBe("rank,name,total,max\n0,'-2+3,-5.0,1.0\n");
  expect(await typesIn(join(path, "calls.csv"))).toMatchObject({ waitSeconds: "DOUBLE", sentBytes: "BIGINT" });
});

test.each(["csv", "parquet"] as const)(
  "%s holds tables of many batches, and no file for a table that is unknown",
  async (format) => {
    const calls = ["MPI_Barrier", "MPI_Wait"].map((call) => ({ call, count: 3, nanoseconds: 1 }));
    const { profile } = madeRun(new Array(10_000).fill({ calls }));
    const { path } = await exported(runOf({ ...profile, paths: null, pathRanks: null }), format);
    expect(readdirSync(path).sort()).toEqual(
      ["calls", "hosts", "notes", "ranks", "run"].map((name) => `${name}.${format}`),
    );
    const totals = await database.runAndReadAll(
      `SELECT count(*), sum(count), max(rank)::INTEGER FROM '${path}/calls.${format}'`,
    );
    expect(totals.getRows()).toEqual([[40_000n, 80_000n, 9999]]);
    expect(await rowsIn(join(path, `notes.${format}`))).toEqual([]);
  },
);

test("the published schema is that of the declared columns, and holds for what is exported", async () => {
  await expect(`${JSON.stringify(jsonSchema(), null, 2)}\n`).toMatchFileSnapshot(
    join(root, "schema/profile.schema.json"),
  );
  const schema = z.fromJSONSchema(jsonSchema());
  for (const profile of [fullProfile(), await importProfile(fixture("concise.mpiP"))]) {
    const json = JSON.parse((await exported(runOf(profile), "json")).text());
    expect(schema.safeParse(json).error).toBeUndefined();
    json.calls[0].count = "many";
    expect(schema.safeParse(json).success).toBe(false);
  }
});

test("the manual names every table and column", () => {
  const manual = readFileSync(join(root, "docs/formats.md"), "utf8").replace(/ +/g, " ").split("\n");
  for (const [name, fields] of Object.entries(fieldsOf)) {
    const line = manual.find(
      (text) => text.startsWith(`| \`${name}\` |`) && text.includes(`\`${Object.keys(fields)[1]}\``),
    );
    for (const column of Object.keys(fields)) expect(line, name).toContain(`\`${column}\``);
  }
});
