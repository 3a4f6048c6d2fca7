import { execFileSync } from "node:child_process";
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { scratch } from "../../test/support/mpi.ts";
import { writeSyntheticRun } from "../../test/support/synthetic.ts";
import { terminal } from "../../test/support/terminal.ts";

it("shows the progress of long work, and clears it away at Ctrl+C", async () => {
  const { tmux, screen, shows, rankscope } = terminal();
  const [run, pipe] = ["run", "pipe"].map((name) => join(scratch(), name));
  execFileSync("mkfifo", [pipe]);
  rankscope("export", writeSyntheticRun(run, { ranks: 1000 }), "--to", "json", "-o", pipe);
  // A slow reader makes the export long on any machine.
  const reading = (async () => {
    for await (const _ of createReadStream(pipe)) await sleep(50);
  })();
  await shows(/Writing \w+ \d+%/);
  tmux("send-keys", "C-c");
  await shows(/status 130/);
  expect(screen()).not.toMatch(/Writing|rankscope:/);
  expect(tmux("display-message", "-p", "#{cursor_flag}")).toBe("1\n");
  await reading;
});
