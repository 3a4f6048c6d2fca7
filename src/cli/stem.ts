import { existsSync } from "node:fs";
import { basename, dirname, parse, resolve } from "node:path";

/** What outputs are named after: `app` for app.rankscope, packed or not, and `app-job2` for app.rankscope/2. */
export function stemOf(run: string): string {
  const { dir, base, name } = parse(resolve(run).replace(/(?<=\.rankscope)\.tgz$/, ""));
  if (basename(dir) === "jobs" && dirname(dir).endsWith(".rankscope")) return `${stemOf(dirname(dir))}-${base}`;
  return /^\d+$/.test(base) && !existsSync(run) ? `${stemOf(dir)}-job${base}` : name;
}
