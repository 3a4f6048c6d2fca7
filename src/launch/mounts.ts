import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname } from "node:path";

export interface Mount {
  readonly point: string;
  readonly type: string;
  readonly options: readonly string[];
}

/** The mount that holds `path`, or that would hold it. */
export function mountOf(path: string): Mount | undefined {
  let existing = path;
  while (!existsSync(existing)) existing = dirname(existing);
  const real = `${realpathSync(existing)}/`;
  const holders = readFileSync("/proc/self/mounts", "utf8")
    .split("\n")
    .filter(Boolean)
    .map(parseMount)
    .filter(({ point }) => real.startsWith(point === "/" ? point : `${point}/`));
  // Of mounts on one point the last is on top, and the sort is stable.
  return holders.sort((a, b) => a.point.length - b.point.length).at(-1);
}

function parseMount(line: string): Mount {
  const [, point, type, options] = line.split(" ");
  const unescaped = point.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8)));
  return { point: unescaped, type, options: options.split(",") };
}
