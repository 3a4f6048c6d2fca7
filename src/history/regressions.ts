/** The lasting slowdowns in a store. Only wall times leave the engine one by one; it finds what grew by itself. */
import { regressionMessage } from "../analysis/history/messages.ts";
import type { Cause, Regression } from "../analysis/history/results.ts";
import { leastRuns, type Slowdown, slowdownsOf } from "../analysis/history/slowdowns.ts";
import { checkpoint, type Watch } from "../model/progress.ts";
import type { Engine } from "./engine.ts";

/** Runs on each side of a slowdown: those whose functions are compared, and those that are kept for a plot. */
const [runsCompared, runsShown] = [5, 30];
/** What grew is named only if it explains this share of the slowdown. */
const leastExplained = 0.2;

/** A slowdown, and its series: the rows of the table `runs` from `firstRow` on. */
interface Found extends Slowdown {
  readonly firstRow: number;
  readonly wallSeconds: Float64Array;
}

/** A series is the runs that should take the same time. Tracing and sampling change that, and so does the tool. */
function seriesSql(chosen: string): string {
  return `
    CREATE OR REPLACE TEMPORARY TABLE runs AS
    SELECT job, wallSeconds, hash(program, input, user, ranks, hosts, cores, tool, waitMethod, sampled) AS series
    FROM jobs
    WHERE ${chosen} AND status = 'complete' AND coalesce(exitStatus, 0) = 0 AND wallSeconds > 0 AND startedAt IS NOT NULL
    ORDER BY series, startedAt, job`;
}

async function findSlowdowns(engine: Engine, chosen: string, watch: Watch): Promise<Found[]> {
  await engine.rows(seriesSql(chosen));
  const [all] = (await engine.connection.runAndReadAll("SELECT wallSeconds FROM runs")).getColumns();
  const times = Float64Array.from((all ?? []) as number[]);
  const series = await engine.rows<{ firstRow: number; length: number }>(
    `SELECT min(rowid) AS firstRow, count(*) AS length FROM runs GROUP BY series HAVING length >= ${2 * leastRuns}`,
  );
  const found: Found[] = [];
  for (const [done, { firstRow, length }] of series.entries()) {
    await checkpoint(watch, "Looking for slowdowns", done, series.length);
    const wallSeconds = times.subarray(firstRow, firstRow + length);
    for (const slowdown of slowdownsOf(wallSeconds)) found.push({ ...slowdown, firstRow, wallSeconds });
  }
  return found;
}

/** The jobs around each slowdown. Their `step` is 0 for the first slower one, and their `weight` gives a side's mean. */
function comparedSql(found: readonly Found[], chosen: string): string {
  const windows = found.map(({ firstRow, from, at, until }, slowdown) => {
    return `(${[slowdown, firstRow + at, Math.min(runsCompared, at - from), Math.min(runsCompared, until - at)]})`;
  });
  return `
    CREATE OR REPLACE TEMPORARY TABLE compared AS
    WITH steps AS (
      SELECT *, unnest(range(-earlier, later)) AS step FROM (VALUES ${windows}) windows(slowdown, first, earlier, later)
    ), picked AS (
      SELECT slowdown, step, 1 / if(step < 0, earlier, later) AS weight, job FROM steps JOIN runs ON runs.rowid = first + step
    )
    SELECT picked.*, run, program, user, ranks, cores, date, buildId, computeSeconds, blockedSeconds, queuedSeconds,
      compute, sites, calls
    FROM stored JOIN picked USING (job) WHERE ${chosen}`;
}

/**
 * A call's waiting is kept apart from its work: when one rank computes for longer, the waiting of all others grows
 * more than anything else, but is not the cause. Sites are matched by function, since lines move between builds.
 */
const causesSql = `
  WITH in_mpi AS (
    SELECT slowdown, step, weight, concat_ws(' in ', function, symbol) AS name, seconds, waitSeconds
    FROM (SELECT slowdown, step, weight, unnest(sites, max_depth := 2) FROM compared)
    UNION ALL SELECT slowdown, step, weight, function, seconds, waitSeconds
    FROM (SELECT slowdown, step, weight, unnest(calls, max_depth := 2) FROM compared WHERE sites IS NULL)
  ), costs AS (
    SELECT slowdown, step, weight, 'work' AS kind, name, seconds - coalesce(waitSeconds, 0) AS seconds FROM in_mpi
    UNION ALL SELECT slowdown, step, weight, 'waiting', name, waitSeconds FROM in_mpi
    UNION ALL SELECT slowdown, step, weight, 'work', symbol, selfSeconds
    FROM (SELECT slowdown, step, weight, unnest(compute, max_depth := 2) FROM compared)
    UNION ALL SELECT slowdown, step, weight, 'work', 'blocking system calls', blockedSeconds FROM compared
    UNION ALL SELECT slowdown, step, weight, 'work', 'the queue for a CPU', queuedSeconds FROM compared
    UNION ALL SELECT slowdown, step, weight, 'unnamed', 'code outside MPI', computeSeconds FROM compared
  )
  SELECT slowdown, kind, name,
    sum(weight * seconds) FILTER (step < 0) AS beforeSeconds, sum(weight * seconds) FILTER (step >= 0) AS afterSeconds
  FROM costs GROUP BY slowdown, kind, name HAVING afterSeconds > 0
  QUALIFY row_number() OVER (PARTITION BY slowdown, kind ORDER BY afterSeconds - coalesce(beforeSeconds, 0) DESC, name) = 1`;

const firstRunsSql = `
  SELECT now.program, now.user, now.ranks, now.run, now.job, now.date, previous.run AS previousRun, now.cores,
    coalesce(now.buildId <> previous.buildId, false) AS rebuilt
  FROM compared now JOIN compared previous USING (slowdown) WHERE now.step = 0 AND previous.step = -1 ORDER BY slowdown`;

type FirstRun = Pick<Regression, "program" | "user" | "ranks" | "run" | "job" | "date" | "previousRun" | "rebuilt">;

/** `chosen` is the SQL condition that selects the jobs. */
export async function regressionsOf(engine: Engine, chosen: string, watch: Watch): Promise<Regression[]> {
  const found = await findSlowdowns(engine, chosen, watch);
  if (found.length === 0) return [];
  await engine.rows(comparedSql(found, chosen));
  const firstRuns = await engine.rows<FirstRun & { cores: number }>(firstRunsSql);
  const grown = await engine.rows<Cause & { slowdown: number; kind: string }>(causesSql);
  const causes = new Map(grown.map(({ slowdown, kind, ...cause }) => [`${slowdown} ${kind}`, cause]));
  const regressions = found.map(({ from, at, until, beforeSeconds, afterSeconds, wallSeconds }, slowdown) => {
    const { cores, ...firstRun } = firstRuns[slowdown];
    const causeOf = (kind: string): Cause | null => {
      const cause = causes.get(`${slowdown} ${kind}`);
      const growth = cause ? cause.afterSeconds - (cause.beforeSeconds ?? 0) : 0;
      return cause && growth >= leastExplained * (afterSeconds - beforeSeconds) ? cause : null;
    };
    const regression = {
      ...firstRun,
      factor: afterSeconds / beforeSeconds,
      beforeSeconds,
      afterSeconds,
      slowerRuns: wallSeconds.length - at,
      lostCoreSeconds: (wallSeconds.length - at) * cores * (afterSeconds - beforeSeconds),
      work: causeOf("work") ?? causeOf("unnamed"),
      waiting: causeOf("waiting"),
      wallSecondsBefore: [...wallSeconds.subarray(Math.max(from, at - runsShown), at)],
      wallSecondsAfter: [...wallSeconds.subarray(at, Math.min(until, at + runsShown))],
    };
    return { ...regression, message: regressionMessage(regression) };
  });
  return regressions.sort((a, b) => b.lostCoreSeconds - a.lostCoreSeconds);
}
