import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { shellLine } from "../../src/model/text.ts";
import { cli, scratch } from "./mpi.ts";

/** A shell in a terminal of its own, with these further `variables`. */
export function terminal(variables: string[] = []) {
  const socket = join(scratch(), "tmux");
  const tmux = (...words: string[]) =>
    execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", socket, ...words]).toString();
  tmux("new-session", "-d", "-x", "100", "-y", "30", "env", ...variables, "sh");
  onTestFinished(() => void tmux("kill-server"));
  const screen = () => tmux("capture-pane", "-p");
  return {
    tmux,
    screen,
    shows: (pattern: RegExp) => expect.poll(screen).toMatch(pattern),
    /** Afterwards the shell prints its status, and whether the terminal is back to reading lines. */
    rankscope: (...words: string[]) => {
      const line = shellLine([process.execPath, cli, ...words]);
      tmux("send-keys", `${line}; echo "status $?"; stty -a | grep -o '.icanon'`, "Enter");
    },
  };
}
