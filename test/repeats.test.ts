import { describe, expect, test } from "vitest";
import { open } from "../src/index.ts";
import { sumOf } from "../src/model/lists.ts";
import { compile, mpis } from "./support/mpi.ts";
import { expectTraffic, type Tables, tablesFrom } from "./support/tables.ts";
import { traceRows } from "./support/traces.ts";

function sentFrom(tables: Tables, caller: string) {
  const paths = tables.paths.filter((path) => /Is?send/.test(path.function) && path.frames[1].symbol === caller);
  return [sumOf(paths, (path) => path.count) / 2, sumOf(paths, (path) => path.sentBytes) / 2];
}

describe.each(mpis)("a steady exchange whose habits change, under $name", (mpi) => {
  async function expectOwnTotals(given: string[], options = {}) {
    const tables = await tablesFrom(mpi, 2, [compile(mpi, "exact/repeats.c", ["-O2", "-w"]), ...given], options);
    const own = JSON.parse(tables.job.stdout);
    expectTraffic(tables, { "0>0": own.self, "1>1": own.self, "0>1": own.other, "1>0": own.other });
    expect(tables.callsOf(0)).toMatchObject({ Isend: [...own.Isend, 0], Issend: [...own.Issend, 0] });
    expect([sentFrom(tables, "first"), sentFrom(tables, "second")]).toEqual([own.first, own.second]);
    expect(tables.leaks).toEqual([]);
    return { tables, own };
  }

  test("is counted exactly, and the time of each Wait form goes to its peers whole", async () => {
    const { tables } = await expectOwnTotals(["1", "plain"]);
    const ofPeers = sumOf(tables.peers, (row) => row.sendSeconds + row.receiveSeconds);
    const paths = tables.paths.filter(
      (path) => /Wait|send|Recv/.test(path.function) && path.frames[0].symbol !== "main",
    );
    expect(ofPeers / sumOf(paths, (path) => path.seconds)).toBeCloseTo(1, 6);
  });

  test("is counted exactly around pauses", () => expectOwnTotals(["2", "pauses"]));

  test("is counted exactly under MPI_THREAD_MULTIPLE", () =>
    expectOwnTotals(["3", "lingers"], { env: { THREADS: "1" } }));

  test("is traced exactly", async () => {
    const { tables, own } = await expectOwnTotals(["4", "lingers"], { flags: ["--trace"] });
    const { replay, trace } = await open(tables.job.run);
    expect(replay.summary.messages).toEqual({ matched: 2 * own.messages, unmatchedSends: 0, unmatchedReceives: 0 });
    expect(sumOf(traceRows(trace).messages, ({ bytes }) => bytes)).toBe(2 * (own.self[1] + own.other[1]));
  });
});
