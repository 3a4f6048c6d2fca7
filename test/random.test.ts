import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { compile, mpis, scratch } from "./support/mpi.ts";
import { RandomProgram, ranks } from "./support/random-program.ts";
import { expectTraffic, tablesFrom } from "./support/tables.ts";

describe.each(mpis)("under $name", (mpi) => {
  test.each([
    [1, []],
    [2, []],
    [3, ["--trace"]],
    [4, ["--probe-waits"]],
  ])("the profile of random program %i %j agrees with its own totals", async (seed, flags) => {
    const program = new RandomProgram(seed, 120);
    const source = join(scratch(), "random.c");
    writeFileSync(source, program.source);
    const tables = await tablesFrom(mpi, ranks, [compile(mpi, source, ["-O0", "-w"])], { flags });
    expectTraffic(tables, program.traffic);
    for (const [rank, calls] of program.calls.entries()) expect(tables.callsOf(rank)).toMatchObject(calls);
    expect(tables.leaks).toEqual([]);
  });
});
