/** Other processes of this host, as /proc shows them. */
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** Launchers end their ranks within a few seconds of being told to. */
const graceMilliseconds = 10_000;
const pollMilliseconds = 20;

/** Ends a process and all below it: a script does not pass a signal on to the launcher that it waits for. */
export async function stopProcessTree(pid: number): Promise<void> {
  let alive = withDescendants(pid);
  signalEach(alive, "SIGTERM");
  for (let waited = 0; alive.length > 0 && waited < graceMilliseconds; waited += pollMilliseconds) {
    await sleep(pollMilliseconds);
    alive = alive.filter((member) => !["Z", undefined].includes(statusOf(member)?.state));
  }
  signalEach(alive, "SIGKILL");
}

function withDescendants(pid: number): number[] {
  const all = readdirSync("/proc").map(Number).filter(Number.isInteger);
  const parents = all.map((member) => statusOf(member)?.parent);
  const tree = [pid];
  for (const member of tree) tree.push(...all.filter((_, index) => parents[index] === member));
  return tree;
}

/** `state` is the kernel's letter, such as `Z`. `undefined` for a process that is gone or hidden. */
export function statusOf(pid: number): { state: string; parent: number } | undefined {
  try {
    const text = readFileSync(`/proc/${pid}/stat`, "latin1");
    const [state, parent] = text.slice(text.lastIndexOf(")") + 2).split(" ");
    return { state, parent: Number(parent) };
  } catch {
    return undefined;
  }
}

function signalEach(pids: readonly number[], signal: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has ended by itself meanwhile.
    }
  }
}
