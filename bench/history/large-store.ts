/** A centre's store over two years, written by the engine itself, since collecting a million runs would take hours. */
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { withEngine, writeJobs } from "../../src/history/engine.ts";
import { mostRows } from "../../src/history/schema.ts";
import { quoted, readParquet } from "../../src/history/sql.ts";
import { openOrMakeStore } from "../../src/history/store.ts";

const [days, firstDay] = [730, 19_000];
const [series, programs, users] = [20_000, 500, 2000];
/** One series in this many becomes 15% slower in the second year, in `function3`. */
const slowEvery = 20;

/** From 0 to 1, and the same whenever it is asked with the same arguments. */
const random = (...keys: string[]): string => `(hash(hash(${keys.join(", ")})) % 1000003 / 1000003)`;
const listOf = (length: string | number, item: string): string =>
  `list_transform(range(${length}), lambda k: {${item}})`;

/** Every job has as many rows in its lists as a store keeps. */
function jobsSql(first: number, count: number, day: number): string {
  const cost = `count: (1e6 * ${random("i", "k")})::BIGINT, seconds: base * 0.1 / (k + 1) * (0.9 + 0.2 * ${random("k", "i")}),
    waitSeconds: base * 0.02 / (k + 1) * ${random("k", "i", "1")}, sentBytes: (1e9 * ${random("i", "k", "2")})::BIGINT,
    receivedBytes: (1e9 * ${random("i", "k", "3")})::BIGINT`;
  const own = `base * 0.05 * (0.95 + 0.1 * ${random("i", "k", "4")}) + if(k = 3, extra, 0)`;
  return `
    WITH numbered AS (SELECT range AS i, hash(range) % ${series} AS s FROM range(${first}, ${first + count})),
    timed AS (
      SELECT *, 60.0::DOUBLE + s % 7200 AS base, (1 << (s % 13))::INTEGER AS ranks,
        if(s % ${slowEvery} = 0 AND ${day} > 365 + s % 300, 0.15 * base, 0) AS extra,
        base * (1 + 0.06 * (${random("i", "5")} + ${random("i", "6")} + ${random("i", "7")} - 1.5)) + extra AS wall
      FROM numbered
    )
    SELECT md5(i::TEXT)[:20] AS job, '/scratch/rankscope/' || s % ${users} || '/jobs/' || i AS run, 'u' || s % ${users} AS user,
      'app' || s % ${programs} AS program, md5(s::TEXT) AS buildId, './app --input case' || s AS command, md5(s::TEXT)[:20] AS input,
      'rankscope' AS tool, 'Made-up MPI 1.0' AS mpi, ranks, 1 + ranks // 128 AS hosts, ranks AS cores,
      (86400 * (${firstDay + day} + (i - ${first}) / ${count}))::DOUBLE AS startedAt, if(i % 25 = 0, 'incomplete', 'complete') AS status,
      0 AS exitStatus, 'estimated' AS waitMethod, true AS sampled, wall AS wallSeconds, 0.7 * wall AS computeSeconds,
      0.3 * wall AS mpiSeconds, 0.1 * wall AS waitSeconds, ranks * wall AS coreSeconds, ranks * wall * ${random("s")} / 4 AS stakeSeconds,
      md5(job)[:20] AS stamp,
      ${listOf("(s % 4)::INTEGER", `kind: 'kind' || (s + k) % 9, title: 'Flaw ' || (s + k) % 9, seconds: wall / 10, message: 'Rank ' || i % 99 || ' works for ' || wall || ' s.'`)} AS findings,
      ${listOf(mostRows.calls, `function: 'MPI_Function' || (s + k) % 60, ${cost}`)} AS calls,
      ${listOf(mostRows.sites, `function: 'MPI_Function' || (s + k) % 60, symbol: 'caller' || s % ${programs} || '_' || k, file: 'halo.c', line: k::INTEGER, ${cost}`)} AS sites,
      ${listOf(mostRows.compute, `symbol: 'function' || k, module: program, file: 'solver.c', line: k::INTEGER, selfSeconds: ${own}, totalSeconds: 2 * (${own})`)} AS compute
    FROM timed`;
}

/** Gives the number of series that have a slowdown. */
export async function writeLargeStore(path: string, jobs: number): Promise<number> {
  await openOrMakeStore(path, []);
  await withEngine(path, {}, async (engine) => {
    const empty = join(engine.scratch, "columns.parquet");
    await writeJobs([], empty);
    for (let day = 0; day < days; day++) {
      const [first, next] = [day, day + 1].map((one) => Math.round((jobs * one) / days));
      const folder = join(path, "jobs", `date=${new Date((firstDay + day) * 86_400_000).toISOString().slice(0, 10)}`);
      mkdirSync(folder, { recursive: true });
      await engine.rows(`COPY (SELECT * FROM ${readParquet([empty])} UNION ALL BY NAME (${jobsSql(first, next - first, day)}))
        TO ${quoted(join(folder, "1.parquet"))} (FORMAT parquet, COMPRESSION zstd)`);
    }
  });
  return series / slowEvery;
}
