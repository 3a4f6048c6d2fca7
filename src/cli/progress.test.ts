import { execFileSync } from "node:child_process";
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { scratch } from "../../test/support/mpi.ts";
import { writeSyntheticRun } from "../../test/support/synthetic.ts";
import { terminal } from "../../test/support/terminal.ts";

/** A slow reader makes the export long on any machine. */
function slowExport({ rankscope }: ReturnType<typeof terminal>) {
  const [run, pipe] = ["run", "pipe"].map((name) => join(scratch(), name));
  execFileSync("mkfifo", [pipe]);
  rankscope("export", writeSyntheticRun(run, { ranks: 1000 }), "--to", "json", "-o", pipe);
  const progress = { chunks: 0 };
  const read = async () => {
    for await (const _ of createReadStream(pipe)) progress.chunks += await sleep(50, 1);
  };
  return { progress, reading: read() };
}

it("shows the progress of long work, and clears it away at Ctrl+C", async () => {
  const shell = terminal();
  const { tmux, screen, shows } = shell;
  const { reading } = slowExport(shell);
  await shows(/Writing \w+ \d+%/);
  tmux("send-keys", "C-c");
  await shows(/status 130/);
  expect(screen()).not.toMatch(/Writing|rankscope:/);
  expect(tmux("display-message", "-p", "#{cursor_flag}")).toBe("1\n");
  await reading;
});

it.each(["CI=true", "TERM=dumb"])("leaves no lines of progress on a terminal with %s", async (variable) => {
  const shell = terminal([variable]);
  const { progress, reading } = slowExport(shell);
  await expect.poll(() => progress.chunks).toBeGreaterThan(40);
  shell.tmux("send-keys", "C-c");
  await shell.shows(/status 130/);
  expect(shell.screen()).not.toMatch(/Writing/);
  await reading;
});
