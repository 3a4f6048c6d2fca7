/** Checks parsed JSON against the declared columns. A general validator is too slow for ten million rows. */
import type { Field, Fields, ScalarKind } from "../tables/fields.ts";

type Check = (value: unknown) => boolean;

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const scalarChecks: Record<ScalarKind, Check> = {
  integer: (value) => typeof value === "number" && (value | 0) === value,
  count: (value) => Number.isInteger(value) && (value as number) >= 0,
  number: Number.isFinite,
  boolean: (value) => typeof value === "boolean",
  text: (value) => typeof value === "string",
};

function shapeCheck({ shape }: Field): Check {
  if (shape.kind === "record") {
    const faultOf = faultFinder(shape.fields);
    return (value) => faultOf(value) === undefined;
  }
  if (shape.kind === "list" || shape.kind === "map") {
    const check = fieldCheck(shape.kind === "list" ? shape.item : shape.value);
    if (shape.kind === "list") return (value) => Array.isArray(value) && value.every(check);
    return (value) => isObject(value) && Object.values(value).every(check);
  }
  const { choices } = shape;
  return choices ? (value) => choices.includes(value as string) : scalarChecks[shape.kind];
}

function fieldCheck(field: Field): Check {
  const check = shapeCheck(field);
  return field.nullable ? (value) => value === null || check(value) : check;
}

/** Gives the name of a row's first wrong column. A column that may be unknown and is absent is set to `null`. */
export function faultFinder(fields: Fields): (row: unknown) => string | undefined {
  const columns = Object.entries(fields).map(([name, field]) => ({ name, check: fieldCheck(field) }));
  return (row) => {
    if (!isObject(row)) return columns[0].name;
    for (const { name, check } of columns) {
      let value = row[name];
      if (value === undefined) value = row[name] = null;
      if (!check(value)) return name;
    }
    return undefined;
  };
}
