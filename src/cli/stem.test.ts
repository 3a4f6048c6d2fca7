import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../test/support/mpi.ts";
import { stemOf } from "./stem.ts";

test.each([
  ["runs/app.rankscope/", "app"],
  ["app.rankscope.tgz", "app"],
  ["app.v2.tgz", "app.v2"],
  ["solver.mpiP", "solver"],
  ["app.rankscope/2", "app-job2"],
  ["app.rankscope.tgz/2", "app-job2"],
  ["app.rankscope/jobs/9a7b", "app-9a7b"],
])("outputs of %s are named after %s", (run, stem) => expect(stemOf(run)).toBe(stem));

test("a run whose own name is a number is not taken for a job", () => {
  const run = join(scratch(), "16");
  mkdirSync(run);
  expect(stemOf(run)).toBe("16");
});
