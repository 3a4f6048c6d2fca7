import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openmpi, profile, scratch } from "./support/mpi.ts";
import { readTables, tablesFrom } from "./support/tables.ts";

test("LAMMPS: every pair of ranks agrees, the probe holds under 1 MiB, and the summary names its code", async () => {
  const cwd = scratch();
  copyFileSync("/usr/share/lammps/examples/melt/in.melt", join(cwd, "in.melt"));
  const job = await profile(openmpi, 4, ["lmp", "-in", "in.melt"], { cwd });
  expect(job.status, job.stderr).toBe(0);
  expect(job.stderr).toContain("CommBrick::");
  const tables = await readTables(job.run);
  expect(Object.keys(tables.traffic("sent")).length).toBeGreaterThanOrEqual(8);
  expect(tables.traffic("received")).toEqual(tables.traffic("sent"));
  for (const rank of tables.ranks) expect(rank.probeBytes).toBeLessThan(2 ** 20);
});

test("hpcc: every pair of ranks agrees", async () => {
  const cwd = scratch();
  const example = readFileSync("/usr/share/doc/hpcc/examples/_hpccinf.txt", "utf8");
  writeFileSync(join(cwd, "hpccinf.txt"), example.replace(/^\d+(\s+Ns)/m, "200$1").replace(/^\d+(\s+Ps)/m, "1$1"));
  const tables = await tablesFrom(openmpi, 2, ["hpcc"], { cwd });
  expect(tables.traffic("sent")["0>1"][0]).toBeGreaterThan(1000);
  expect(tables.traffic("received")).toEqual(tables.traffic("sent"));
});
