/** DuckDB, which does all work on a store. It is an optional dependency, and is loaded only here. */
import { mkdtemp, rm } from "node:fs/promises";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import type { DuckDBConnection, DuckDBResultReader, DuckDBValue, DuckDBValueConverter, Json } from "@duckdb/node-api";
import { writeTable } from "../formats/parquet.ts";
import { messageOf, RankscopeError } from "../model/error.ts";
import type { Watch } from "../model/progress.ts";
import { type StoredJob, storedFields } from "./schema.ts";
import { duckDbViews, readParquet } from "./sql.ts";
import { currentFiles, type Store } from "./store.ts";

type DuckDb = typeof import("@duckdb/node-api");

/** A login node has a hundred cores and as many users, and each thread holds its own buffers. */
const mostThreads = 8;

async function loadDuckDb(): Promise<DuckDb> {
  try {
    return await import("@duckdb/node-api");
  } catch (error) {
    throw new RankscopeError(
      `collect, history and query need DuckDB, which could not be loaded: ${messageOf(error).split("\n")[0]}`,
      "It is an optional dependency. Install rankscope again without --omit=optional.",
    );
  }
}

export function writeJobs(jobs: readonly StoredJob[], file: string): Promise<void> {
  return writeTable({ name: "jobs", fields: storedFields, length: jobs.length, rows: jobs }, file, {});
}

export class Engine {
  constructor(
    readonly duckDb: DuckDb,
    readonly connection: DuckDBConnection,
    /** A folder that is removed with the engine. */
    readonly scratch: string,
    private readonly watch: Watch,
  ) {}

  /** The rows of the last statement, as JSON has them. */
  async rows<Row>(sql: string, parameters?: DuckDBValue[]): Promise<Row[]> {
    this.watch.signal?.throwIfAborted();
    return this.rowsIn(await this.connection.runAndReadAll(sql, parameters));
  }

  rowsIn<Row>(result: DuckDBResultReader): Row[] {
    const converted: DuckDBValueConverter<Json> = (value, type, converter) => {
      if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : `${value}`;
      if (value instanceof this.duckDb.DuckDBDecimalValue) return value.toDouble();
      return this.duckDb.JsonDuckDBValueConverter(value, type, converter);
    };
    return result.convertRowObjects(converted) as Row[];
  }

  /**
   * Does `work` with the store's tables defined. If it fails because a collector has replaced one of the files
   * meanwhile, it is done again.
   */
  async reading<T>(store: Store, work: () => Promise<T>): Promise<T> {
    for (;;) {
      const files = currentFiles(store);
      try {
        await this.rows(duckDbViews(readParquet(files.length > 0 ? files : [await this.emptyFile()])));
        return await work();
      } catch (error) {
        const now = new Set(currentFiles(store));
        if (error instanceof RankscopeError || this.watch.signal?.aborted || files.every((file) => now.has(file)))
          throw error;
      }
    }
  }

  /** It gives the tables of an empty store their columns. */
  private async emptyFile(): Promise<string> {
    const file = join(this.scratch, "empty.parquet");
    await writeJobs([], file);
    return file;
  }
}

/** DuckDB's errors begin with their kind, as in "Binder Error: ...". */
function explained(store: string, error: unknown): unknown {
  const message = messageOf(error);
  if (error instanceof RankscopeError || !/^[\w ]+ Error: |^Failed to /.test(message)) return error;
  const damaged = /^Invalid Input Error: .*'(.*\/date=[^/]*\/[^/]*\.parquet)'/.exec(message)?.[1];
  if (!damaged) return new RankscopeError(`DuckDB failed on ${store}. ${message}`);
  return new RankscopeError(
    `${damaged} is damaged, so the store cannot be read.`,
    "Restore it from a backup. Or move it out of the store, and collect the runs of that day again.",
  );
}

/** `settings` are DuckDB's. It never goes to the network for an extension. */
export async function withEngine<T>(
  store: string,
  watch: Watch,
  work: (engine: Engine) => Promise<T>,
  settings: Readonly<Record<string, string>> = {},
): Promise<T> {
  const duckDb = await loadDuckDb();
  const scratch = await mkdtemp(join(tmpdir(), "rankscope-store-"));
  const instance = await duckDb.DuckDBInstance.create(":memory:", {
    autoinstall_known_extensions: "false",
    temp_directory: join(scratch, "spill"),
    threads: `${Math.min(mostThreads, availableParallelism())}`,
    ...settings,
  });
  const connection = await instance.connect();
  const interrupt = (): void => connection.interrupt();
  watch.signal?.addEventListener("abort", interrupt);
  try {
    return await work(new Engine(duckDb, connection, scratch, watch));
  } catch (error) {
    watch.signal?.throwIfAborted();
    throw explained(store, error);
  } finally {
    watch.signal?.removeEventListener("abort", interrupt);
    connection.closeSync();
    instance.closeSync();
    await rm(scratch, { recursive: true, force: true });
  }
}
