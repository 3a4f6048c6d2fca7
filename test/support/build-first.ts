import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cacheFolder } from "../../src/probe/cache.ts";

/** End-to-end tests drive the built command, as users do. All their scratch folders go under one, removed at the end. */
export default function setup() {
  execFileSync("npm", ["run", "--silent", "build"], { stdio: "inherit" });
  const scratch = mkdtempSync(join(tmpdir(), "rankscope-"));
  process.env.RANKSCOPE_TEST_SCRATCH = scratch;
  // Else, where the usual place is unsafe, every command would say so among the output that tests compare.
  process.env.RANKSCOPE_CACHE = cacheFolder();
  return () => rmSync(scratch, { recursive: true, force: true });
}
