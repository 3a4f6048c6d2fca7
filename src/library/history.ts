/** A store of many runs. Its code, and DuckDB, are loaded only when one of these is called. */
import type { History, HistoryFilter } from "../analysis/history/results.ts";
import type { Analyse, Collected, CollectOptions } from "../history/collect.ts";
import type { QueryRow } from "../history/query.ts";
import { optionalParts } from "../model/profile.ts";
import type { Watch } from "../model/progress.ts";
import { report } from "./analyses.ts";

export type * from "../analysis/history/results.ts";
export type { Collected, CollectOptions, QueryRow };

export interface HistoryOptions extends HistoryFilter, Watch {}

/** It does not call `open`, which would look for a run at the path by itself and follow links on the way. */
const analyse: Analyse = async (source, options) => {
  if (typeof source === "string") {
    const profile = await (await import("../formats/import.ts")).importProfile(source, options);
    return { profile, report: report({ path: source, profile, detail: null, job: null, trace: null, replay: null }) };
  }
  const recorded = await (await import("./recorded.ts")).openRecorded(source, { ...options, omit: optionalParts });
  return { profile: recorded.profile, report: report({ path: source.path, job: source, ...recorded }) };
};

/**
 * Adds a summary of each job to the store, and makes the store if need be. `runs` are run folders, packed runs, other
 * tools' profiles, or folders that hold any of these. What cannot be read is skipped, and the result says why.
 */
export async function collect(
  store: string,
  runs: readonly string[],
  options: CollectOptions = {},
): Promise<Collected> {
  return (await import("../history/collect.ts")).collectInto(store, runs, analyse, options);
}

/** The costliest programs, how they use MPI, and the lasting slowdowns. */
export async function history(store: string, options: HistoryOptions = {}): Promise<History> {
  return (await import("../history/overview.ts")).historyOf(store, options, options);
}

/** The rows of one SELECT statement. Dates come as text, and so do integers that a number cannot hold exactly. */
export async function query(store: string, sql: string, options: Watch = {}): Promise<QueryRow[]> {
  return (await import("../history/query.ts")).queryStore(store, sql, options);
}

/** A script for `spark-sql` that asks the same of the store as `query` would. It needs no DuckDB. */
export async function sparkQuery(store: string, sql: string): Promise<string> {
  const [{ sparkScript }, { openStore }] = await Promise.all([
    import("../history/sql.ts"),
    import("../history/store.ts"),
  ]);
  return sparkScript(openStore(store), sql);
}
