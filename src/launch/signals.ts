/**
 * Passes signals on to the job exactly once. The job is in our process group, so it has already got what the terminal
 * sent, and a second Ctrl+C makes a launcher quit without cleaning up. Node.js does not tell who sent a signal, so an
 * idle process in the group bears witness: if the signal ended it, the whole group has had it.
 */
import { type ChildProcess, spawn } from "node:child_process";

const passedOn = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2"] as const;
const witnessMilliseconds = 100;

/** Keeps these signals from ending this process, until the function that it returns is called. */
export function relaySignals(deliver: (signal: NodeJS.Signals) => void): () => void {
  let witness: ChildProcess;
  let relaying = true;
  const seenByGroup = new Map<NodeJS.Signals, number>();
  const startWitness = (): void => {
    // It waits on a pipe from us, so it never outlives us. The limit keeps SIGQUIT from leaving a core file.
    witness = spawn("/bin/sh", ["-c", "ulimit -c 0; read line"], { stdio: ["pipe", "ignore", "ignore"], env: {} });
    witness.on("error", () => undefined);
    witness.on("exit", (_, signal) => {
      if (!signal || !relaying) return;
      seenByGroup.set(signal, performance.now());
      startWitness();
    });
  };
  const onSignal = (signal: NodeJS.Signals): void => {
    const since = performance.now() - witnessMilliseconds;
    setTimeout(() => {
      if ((seenByGroup.get(signal) ?? Number.NEGATIVE_INFINITY) < since) deliver(signal);
    }, witnessMilliseconds);
  };
  startWitness();
  for (const signal of passedOn) process.on(signal, onSignal);
  return () => {
    relaying = false;
    for (const signal of passedOn) process.off(signal, onSignal);
    witness.stdin?.destroy();
  };
}
