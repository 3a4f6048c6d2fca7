/** Whichever write to the cache fails, the message names the folder and the way out, and nothing is left half made. */
import { join } from "node:path";
import { expect, test } from "vitest";
import { canMount } from "./support/cluster.ts";
import { cli, execute, openmpi, scratch } from "./support/mpi.ts";

/** Runs rankscope with a cache on a file system of its own, and then lists the folders that are left in the cache. */
function withSmallCache(options, words) {
  const disk = scratch();
  const script = `mount -t tmpfs -o ${options},mode=700 tmpfs "$0"; "$@"; s=$?; find "$0" -mindepth 2 -type d; exit $s`;
  const env = { RANKSCOPE_CACHE: join(disk, "cache") };
  return execute(["unshare", "-m", "sh", "-c", script, disk, process.execPath, cli, ...words], { env });
}

test.runIf(canMount).each([
  ["the generated sources", "size=100k", ["run", "--", openmpi.mpirun, "true"]],
  ["the compiler's output", "size=800k", ["env", "--mpicc", openmpi.mpicc]],
  ["the demo's program", "size=4k", ["demo", "--mpicc", openmpi.mpicc]],
])("no room for %s", async (_, options, words) => {
  expect(await withSmallCache(options, words)).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringMatching(/cache folder \S+\/cache: the disk is full.*RANKSCOPE_CACHE/s),
  });
});
