/** The time and peak memory of a Node.js process. */
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../../test/support/mpi.ts";

export interface Cost {
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly mebibytes: number;
  readonly failure: string | null;
}

/** The peak in `resourceUsage` would include that of this process, from which the child was forked. */
const tellUsage = `const { readFileSync, writeSync } = require("node:fs");
process.on("exit", () => {
  const peak = Number(/VmHWM:\\s*(\\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1]);
  writeSync(3, JSON.stringify({ ...process.resourceUsage(), maxRSS: peak }));
});`;

// As an ES module it would start Node's module loader, and so pad the time of an empty start.
const preload = join(scratch(), "usage.cjs");
writeFileSync(preload, tellUsage);

/** `words` follow `node`. */
export function costOf(words: readonly string[]): Cost {
  const started = performance.now();
  const { status, output } = spawnSync(process.execPath, ["--require", preload, ...words], {
    stdio: ["ignore", "ignore", "pipe", "pipe"],
    // Node.js parses these certificates as it starts, which would pad the empty start and flatter every ratio to it.
    env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined },
    encoding: "utf8",
    timeout: 900_000,
  });
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(output[3] || "{}");
  return {
    seconds: (performance.now() - started) / 1000,
    cpuSeconds: (userCPUTime + systemCPUTime) / 1e6,
    mebibytes: maxRSS / 1024,
    failure: status === 0 ? null : output[2]?.trim().split("\n")[0] || "stopped",
  };
}
