import fc from "fast-check";
import { expect, test } from "vitest";
import {
  anyRun,
  exported,
  fullProfile,
  hostileText,
  imported,
  plainText,
  runOf,
  saved,
  tablesIn,
} from "../../test/support/formats.ts";
import { importProfile } from "./import.ts";

type Row = Record<string, unknown>;

/** The named columns, with times to the nanosecond, in an order that does not depend on the format. */
function held(rows: Row[] | null, columns: string): string[] {
  const cell = (row: Row, name: string) =>
    /seconds/i.test(name) && row[name] !== null ? Number(row[name]).toFixed(9) : row[name];
  return (rows ?? []).map((row) => JSON.stringify(columns.split(" ").map((name) => cell(row, name)))).sort();
}

test("JSON gives back every table, whatever the names", async () => {
  await fc.assert(
    fc.asyncProperty(anyRun(hostileText), async (run) => {
      expect(await imported((await exported(run, "json")).path)).toEqual(tablesIn(run.profile));
    }),
  );
});

test("JSON gives back a profile that has every table, also with its keys sorted and its rows reversed", async () => {
  const profile = fullProfile();
  const tables = tablesIn(profile);
  expect(Object.keys(tables).filter((name) => tables[name] === null)).toEqual([]);
  const { path, text } = await exported(runOf(profile), "json");
  expect(await imported(path)).toEqual(tables);

  const entries = Object.entries(JSON.parse(text())).sort(([a], [b]) => a.localeCompare(b));
  const reversed = entries.map(([name, rows]) => [name, Array.isArray(rows) ? rows.toReversed() : rows]);
  const again = await imported(saved(JSON.stringify(Object.fromEntries(reversed), null, 2)));
  for (const name of Object.keys(tables).filter((name) => name !== "run")) {
    expect(again[name].map(JSON.stringify).sort(), name).toEqual(tables[name].map(JSON.stringify).sort());
  }
});

test("Darshan gives back calls, times, bytes, buckets, hosts and measured waits", async () => {
  const bucket = (bytes: number | null) =>
    [256, 1024, 8192, 262144, 1048576].findIndex((end) => (bytes ?? Infinity) <= end);
  const buckets = (sizes: Row[] | null) => {
    const counts: Record<string, number> = {};
    for (const { rank, function: name, maxBytes, count } of sizes ?? []) {
      const key = `${rank} ${name} ${bucket(maxBytes as number)}`;
      counts[key] = (counts[key] ?? 0) + Number(count);
    }
    return counts;
  };
  await fc.assert(
    fc.asyncProperty(anyRun(plainText), async (run) => {
      const { path } = await exported(run, "darshan");
      const [before, after] = [tablesIn(run.profile), await imported(path)];
      const calls = before.calls.filter((row: Row) => !/Init|Finalize/.test(String(row.function)));
      const same = (ours: Row[], theirs: Row[], columns: string) =>
        expect(held(theirs, columns)).toEqual(held(ours, columns));
      same(calls, after.calls, "rank function count seconds sentBytes receivedBytes");
      same(before.ranks, after.ranks, "rank host recorded mpiSeconds");
      expect(buckets(after.sizes)).toEqual(buckets(before.sizes));
      const { command, ranks, status, startedAt, waitMethod } = before.run;
      const probed = waitMethod === "probed";
      expect(after.run).toMatchObject({ command, ranks, status, startedAt, waitMethod: probed ? "probed" : null });
      const synced = (rows: Row[]) => rows.filter((row) => /_(Barrier|Allreduce|Scan)/.test(String(row.function)));
      if (probed) same(synced(calls), synced(after.calls), "rank function waitSeconds");
      else same(calls, after.calls, "rank function minSeconds maxSeconds");

      const second = await imported((await exported(runOf(await importProfile(path)), "darshan")).path);
      same(after.calls, second.calls, "rank function count seconds waitSeconds sentBytes receivedBytes");
      expect(second.sizes).toEqual(after.sizes);
    }),
  );
});

test("TAU gives back calls, bytes, the matrix, call paths, regions and counters", async () => {
  const withPlaces = ({ paths, pathRanks }: Record<string, Row[]>) =>
    pathRanks.map((row) => ({ ...paths[Number(row.path)], ...row }));
  await fc.assert(
    fc.asyncProperty(anyRun(plainText), async (run) => {
      const [before, after] = [tablesIn(run.profile), await imported((await exported(run, "tau")).path)];
      const tables = {
        ranks: "rank host recorded finalized wallSeconds mpiSeconds initSeconds finalizeSeconds",
        calls: "rank function count seconds sentBytes receivedBytes",
        peers: "rank peer sentCount sentBytes",
        regions: "rank name parents count seconds exclusiveSeconds mpiSeconds",
        counters: "rank name total max",
      };
      for (const [name, columns] of Object.entries(tables)) {
        expect(held(after[name], columns), name).toEqual(held(before[name], columns));
      }
      const columns = "rank function frames regions count seconds";
      expect(held(withPlaces(after), columns)).toEqual(held(withPlaces(before), columns));
      const { command, ranks, status } = before.run;
      expect(after.run).toMatchObject({ command, ranks, status });
    }),
  );
});

test.each(["tau", "darshan"] as const)("names that look like the syntax of %s change no metric", async (format) => {
  await fc.assert(
    fc.asyncProperty(anyRun(hostileText), async (run) => {
      const [before, after] = [tablesIn(run.profile), await imported((await exported(run, format)).path)];
      const timed = (rows: Row[]) => rows.filter((row) => !/Init|Finalize/.test(String(row.function)));
      const columns = "rank function count seconds sentBytes";
      expect(held(timed(after.calls), columns)).toEqual(held(timed(before.calls), columns));
      expect(held(after.ranks, "rank mpiSeconds")).toEqual(held(before.ranks, "rank mpiSeconds"));
      if (format === "tau")
        expect(held(after.peers, "rank peer sentBytes")).toEqual(held(before.peers, "rank peer sentBytes"));
    }),
  );
});
