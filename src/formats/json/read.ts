/** Our own JSON as a profile. Keys may come in any order, and those that are not known are passed over. */
import { RankscopeError } from "../../model/error.ts";
import type { Profile } from "../../model/profile.ts";
import { NotAProfile } from "../foreign.ts";
import { damaged, excerpt, type Input, type Text } from "../reading/input.ts";
import { type RunRow, runFields, type TableName, tableFields, tableNames } from "../tables/columns.ts";
import type { Fields } from "../tables/fields.ts";
import { faultFinder } from "./check.ts";
import { Loader } from "./load.ts";
import { membersOf } from "./scan.ts";
import { jsonFormat } from "./version.ts";

/** Gives a function that checks a table's rows one by one, and throws an error that names the first invalid one. */
function rowChecker(input: Input, table: string, fields: Fields): (row: unknown) => void {
  const faultOf = faultFinder(fields);
  let number = 0;
  return (row) => {
    number++;
    const column = faultOf(row);
    if (column === undefined) return;
    const value = (row as Record<string, unknown> | null)?.[column];
    const shown = typeof value === "object" || value === undefined ? "" : `: ${excerpt(String(value))}`;
    throw damaged(input, `row ${number} of "${table}" has no valid "${column}"${shown}`);
  };
}

function checkVersion({ path }: Input, version: unknown): void {
  if (typeof version === "number" && version > jsonFormat.version) {
    throw new RankscopeError(
      `${path} is in version ${version} of rankscope's JSON, and this rankscope reads up to version ${jsonFormat.version}.`,
      "Update rankscope.",
    );
  }
}

function notAnExport({ path }: Input): RankscopeError {
  return new NotAProfile(
    `${path} is JSON, but lacks the "run", "ranks" and "calls" of an exported run.`,
    "rankscope reads what `rankscope export RUN --to json` writes.",
  );
}

export async function readJson(input: Input, text: Text): Promise<Profile> {
  const loader = new Loader(input);
  const checkers = new Map(tableNames.map((name) => [name as string, rowChecker(input, name, tableFields[name])]));
  const held = new Set<string>();
  let run: RunRow | undefined;
  for await (const member of membersOf(input, text)) {
    const { key } = member;
    const check = checkers.get(key);
    if (key === "findings") throw notAnExport(input);
    if ("value" in member) {
      if (key === "version") checkVersion(input, member.value);
      if (check && member.value !== null) throw damaged(input, `its "${key}" is not a list`);
      if (key !== "run") continue;
      rowChecker(input, key, runFields)(member.value);
      const given = member.value as Record<string, unknown>;
      run = Object.fromEntries(Object.keys(runFields).map((name) => [name, given[name]])) as RunRow;
    } else if (check) {
      const take = loader.takers[key as TableName] as (row: unknown) => void;
      held.add(key);
      for (const row of member.items) {
        check(row);
        take(row);
      }
    }
  }
  if (!run || !held.has("ranks") || !held.has("calls")) throw notAnExport(input);
  return loader.finish(run, held);
}
