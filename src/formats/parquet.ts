/** The tables as Parquet files, with lists, records and maps as Parquet's own nested types. */
import { join } from "node:path";
import { fileWriter, ParquetWriter, type SchemaElement } from "hyparquet-writer";
import { RankscopeError } from "../model/error.ts";
import type { Watch } from "../model/progress.ts";
import type { ExportSource } from "./exporter.ts";
import { allTables } from "./tables/all.ts";
import { type Field, type Fields, isNested, type RowOf, type ScalarKind, text } from "./tables/fields.ts";
import { type AnyTable, batchesOf } from "./tables/stream.ts";

/** A row with a list can hold hundreds of values, and a whole group is in memory at once. */
const groupRows = { flat: 32_768, nested: 4096 } as const;
/** Rows are made this many at a time, so that they are short-lived garbage. It divides the sizes of the groups. */
const rowsPerBatch = 256;

const scalarTypes: Record<ScalarKind, Partial<SchemaElement>> = {
  integer: { type: "INT32" },
  count: { type: "INT64" },
  number: { type: "DOUBLE" },
  boolean: { type: "BOOLEAN" },
  text: { type: "BYTE_ARRAY", converted_type: "UTF8" },
};

/** Parquet lists a schema's tree depth first, each node with its number of children. */
function groupOf(group: SchemaElement, fields: Fields): SchemaElement[] {
  const children = Object.entries(fields).map(([name, field]) => schemaOf(name, field));
  return [{ ...group, num_children: children.length }, ...children.flat()];
}

function schemaOf(name: string, { shape, nullable }: Field): SchemaElement[] {
  const element: SchemaElement = { name, repetition_type: nullable ? "OPTIONAL" : "REQUIRED" };
  switch (shape.kind) {
    case "record":
      return groupOf(element, shape.fields);
    case "list":
      return [
        { ...element, converted_type: "LIST", num_children: 1 },
        ...groupOf({ name: "list", repetition_type: "REPEATED" }, { element: shape.item }),
      ];
    case "map":
      return [
        { ...element, converted_type: "MAP", num_children: 1 },
        ...groupOf({ name: "key_value", repetition_type: "REPEATED" }, { key: text(), value: shape.value }),
      ];
    default:
      return [{ ...element, ...scalarTypes[shape.kind] }];
  }
}

/** Only damage to a run gives a value that its column cannot hold. */
function fitting(value: number, bits: 32 | 64): number {
  if (Number.isInteger(value) && Math.abs(value) < (bits === 32 ? 2 ** 31 : 2 ** 63)) return value;
  throw new RankscopeError(`The run is damaged: it holds ${value} where Parquet needs an integer of ${bits} bits.`);
}

type Conversion = (value: unknown) => unknown;

/** The writer wants 64-bit integers as BigInt, at any depth. */
function conversionOf({ shape }: Field): Conversion {
  switch (shape.kind) {
    case "integer":
      return (value) => (value === null ? null : fitting(value as number, 32));
    case "count":
      return (value) => (value === null ? null : BigInt(fitting(Math.round(value as number), 64)));
    case "list": {
      const item = conversionOf(shape.item);
      return (value) => (value as unknown[] | null)?.map(item) ?? null;
    }
    case "record": {
      const parts = Object.entries(shape.fields).map(([name, field]) => [name, conversionOf(field)] as const);
      return (value) =>
        value && Object.fromEntries(parts.map(([name, part]) => [name, part((value as RowOf<Fields>)[name])]));
    }
    default:
      return (value) => value;
  }
}

export async function writeTable(table: AnyTable, path: string, watch: Watch): Promise<void> {
  const schema = groupOf({ name: table.name }, table.fields);
  const rowsPerGroup = Object.values(table.fields).some(isNested) ? groupRows.nested : groupRows.flat;
  const writer = new ParquetWriter({ writer: fileWriter(path), schema, createdBy: "rankscope" });
  const conversions = Object.values(table.fields).map(conversionOf);
  const columnData = Object.keys(table.fields).map((name) => ({ name, data: [] as unknown[] }));
  const writeGroup = async (): Promise<void> => {
    await writer.write({ columnData, rowGroupSize: rowsPerGroup });
    for (const column of columnData) column.data = [];
  };
  for await (const rows of batchesOf(table, rowsPerBatch, watch)) {
    for (const row of rows) {
      let place = 0;
      for (const name in row) columnData[place].data.push(conversions[place++](row[name]));
    }
    if (columnData[0].data.length === rowsPerGroup) await writeGroup();
  }
  if (columnData[0].data.length > 0) await writeGroup();
  await writer.finish();
}

export async function writeParquet(source: ExportSource, folder: string): Promise<void> {
  for (const table of allTables(source)) await writeTable(table, join(folder, `${table.name}.parquet`), source.watch);
}
