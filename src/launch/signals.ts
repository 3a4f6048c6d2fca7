/**
 * Passes signals on to the job exactly once. The job is in our process group, so it has already got what the terminal
 * sent, and a second Ctrl+C makes a launcher quit without cleaning up. Node.js does not tell who sent a signal, so we
 * keep an idle process in the group, the witness: if the signal has ended it, the whole group has had it.
 */
import { spawn } from "node:child_process";

const passedOn = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2"] as const;

interface Witness {
  /** The signal that has ended it; `null` if it still answers, or has ended otherwise. */
  ask(): Promise<NodeJS.Signals | null>;
  dismiss(): void;
}

/** It waits on a pipe from us, so it never outlives us. The limit keeps SIGQUIT from leaving a core file. */
function callWitness(): Witness {
  const echoing = "ulimit -c 0; while read line; do echo; done";
  const child = spawn("/bin/sh", ["-c", echoing], { stdio: ["pipe", "pipe", "ignore"], env: {} });
  const ended = new Promise<NodeJS.Signals | null>((settle) => {
    child.on("exit", (_, signal) => settle(signal)).on("error", () => settle(null));
  });
  child.stdin.on("error", () => undefined);
  return {
    ask() {
      child.stdin.write("\n");
      return Promise.race([ended, new Promise<null>((settle) => child.stdout.once("data", () => settle(null)))]);
    },
    dismiss: () => child.stdin.destroy(),
  };
}

/** Keeps these signals from ending this process, until the function that it returns is called. */
export function relaySignals(deliver: (signal: NodeJS.Signals) => void): () => void {
  let witness = callWitness();
  const onSignal = async (signal: NodeJS.Signals): Promise<void> => {
    const asked = witness;
    witness = callWitness();
    if ((await asked.ask()) !== signal) deliver(signal);
    asked.dismiss();
  };
  for (const signal of passedOn) process.on(signal, onSignal);
  return () => {
    for (const signal of passedOn) process.off(signal, onSignal);
    witness.dismiss();
  };
}
