/** The JSON Schema of `export --to json`, which is published as schema/profile.schema.json. */
import { runFields, tableFields, tableNames } from "../tables/columns.ts";
import { type Field, type Fields, list, maybe, record, type ScalarKind } from "../tables/fields.ts";
import { jsonFormat } from "./version.ts";

type JsonSchema = Record<string, unknown>;

const scalarTypes: Record<ScalarKind, JsonSchema> = {
  integer: { type: "integer" },
  count: { type: "integer", minimum: 0 },
  number: { type: "number" },
  boolean: { type: "boolean" },
  text: { type: "string" },
};

const alwaysHeld = ["notes", "hosts", "ranks", "calls"];

function objectOf(fields: Fields, more: JsonSchema = {}): JsonSchema {
  const properties = {
    ...more,
    ...Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, schemaOf(field)])),
  };
  return { type: "object", required: Object.keys(properties), properties };
}

function shapeOf({ shape, nullable }: Field): JsonSchema {
  if (shape.kind === "record") return objectOf(shape.fields);
  if (shape.kind === "list") return { type: "array", items: schemaOf(shape.item) };
  if (shape.kind === "map") return { type: "object", additionalProperties: schemaOf(shape.value) };
  return shape.choices
    ? { type: "string", enum: [...shape.choices, ...(nullable ? [null] : [])] }
    : scalarTypes[shape.kind];
}

function schemaOf(field: Field): JsonSchema {
  const shape = shapeOf(field);
  return {
    ...(field.about && { description: field.about }),
    ...shape,
    ...(field.nullable && { type: [shape.type, "null"] }),
  };
}

export function jsonSchema(): JsonSchema {
  const tables = tableNames.map((name) => {
    const rows = list(record(tableFields[name]));
    return [name, alwaysHeld.includes(name) ? rows : maybe(rows)];
  });
  return {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    title: "A run as rankscope exports it",
    description: "A table or a value that the source does not hold is null. Later releases may add keys.",
    ...objectOf(
      { run: record(runFields), ...Object.fromEntries(tables) },
      { format: { const: jsonFormat.format }, version: { const: jsonFormat.version } },
    ),
  };
}
