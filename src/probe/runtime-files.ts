/** The handwritten C of the probe. */
import { readdirSync } from "node:fs";
import { join } from "node:path";

/** The paths of all sources and headers in the folders of `runtime`, in a fixed order. */
export function runtimeFiles(runtime: string): string[] {
  return readdirSync(runtime, { recursive: true, encoding: "utf8" })
    .filter((name) => /\.[ch]$/.test(name))
    .sort()
    .map((name) => join(runtime, name));
}
