import { mkdirSync, readdirSync, utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../test/support/mpi.ts";
import { buildFolder } from "./cache.ts";

test("a build clears away killed builds, but no probe and no build in progress", async () => {
  const cache = scratch();
  const yesterday = Date.now() / 1000 - 86400;
  for (const name of ["a", "b.building-killed", "c.building-busy"]) mkdirSync(join(cache, name));
  for (const name of ["a", "b.building-killed"]) utimesSync(join(cache, name), yesterday, yesterday);
  const made = await buildFolder(join(cache, "d"));
  expect(readdirSync(cache).sort()).toEqual(["a", "c.building-busy", basename(made)]);
});
