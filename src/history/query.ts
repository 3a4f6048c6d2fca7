/** A user's own question to a store. */
import { messageOf, RankscopeError } from "../model/error.ts";
import type { Watch } from "../model/progress.ts";
import { counted } from "../model/units.ts";
import { type Engine, withEngine } from "./engine.ts";
import { listFields } from "./schema.ts";
import { openStore } from "./store.ts";

export type QueryRow = Readonly<Record<string, unknown>>;

/** Rows times columns. An answer is held whole, and so is its text. */
const mostValues = 5_000_000;

/** Anything else could write to the store, or install an extension. */
async function checkSelects({ connection, duckDb }: Engine, sql: string): Promise<void> {
  const statements = await connection.extractStatements(sql);
  const type = statements.count === 1 && (await statements.prepare(0)).statementType;
  if (type !== duckDb.StatementType.SELECT)
    throw new RankscopeError("The SQL must be one SELECT statement.", "`query` reads a store, and never changes it.");
}

export async function queryStore(path: string, sql: string, watch: Watch): Promise<QueryRow[]> {
  const store = openStore(path);
  if (sql.trim() === "") throw new RankscopeError("The SQL is empty.", "Try: SELECT * FROM jobs");
  const ask = async (engine: Engine): Promise<QueryRow[]> => {
    await checkSelects(engine, sql);
    const result = await engine.connection.streamAndRead(sql);
    const mostRows = Math.floor(mostValues / result.columnCount);
    await result.readUntil(mostRows + 1);
    if (result.currentRowCount <= mostRows) return engine.rowsIn(result);
    throw new RankscopeError(
      `The result has more than ${counted(mostRows, "row")}, which is too many to hold.`,
      "Ask for fewer rows or columns, or open the store's Parquet files in DuckDB or pandas.",
    );
  };
  return withEngine(path, watch, (engine) =>
    engine
      .reading(store, () => ask(engine))
      .catch((error: unknown) => {
        const cause = /\b(Parser|Binder|Catalog|Conversion) Error: .*/s.exec(messageOf(error));
        if (!cause) throw error;
        const tables = ["jobs", ...Object.keys(listFields)].join(", ");
        throw new RankscopeError(
          `The SQL is wrong. ${cause[0]}`,
          `The tables are ${tables}; "DESCRIBE jobs" lists the columns of one.`,
        );
      }),
  );
}
