import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { cli, scratch } from "../../test/support/mpi.ts";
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

/** The shell drops the rest of its line, as it does for any command that Ctrl+C ends. */
async function interrupt({ tmux, shows }) {
  tmux("send-keys", "C-c");
  await shows(/\n[#$] ?\n*$/);
  tmux("send-keys", "echo status $?", "Enter");
  await shows(/status 130/);
}

it("shows the progress of long work, and clears it away at Ctrl+C", async () => {
  const shell = terminal();
  const { tmux, screen, shows } = shell;
  const { reading } = slowExport(shell);
  await shows(/Writing \w+ \d+%/);
  await interrupt(shell);
  expect(screen()).not.toMatch(/Writing|rankscope:/);
  expect(tmux("display-message", "-p", "#{cursor_flag}")).toBe("1\n");
  await reading;
});

it.each(["CI=true", "TERM=dumb"])("leaves no lines of progress on a terminal with %s", async (variable) => {
  const shell = terminal([variable]);
  const { progress, reading } = slowExport(shell);
  await expect.poll(() => progress.chunks).toBeGreaterThan(40);
  await interrupt(shell);
  expect(shell.screen()).not.toMatch(/Writing/);
  await reading;
});

function startWriting(command, ranks, words) {
  const run = writeSyntheticRun(join(scratch(), "run"), { ranks });
  const child = spawn(process.execPath, [cli, command, run, ...words], { timeout: 60_000, killSignal: "SIGKILL" });
  return { child, exited: once(child, "exit") };
}

it("stops at Ctrl+C though nobody reads its output", async () => {
  const { child, exited } = startWriting("export", 300, ["--to", "json"]);
  await once(child.stdout, "readable");
  await sleep(500);
  child.kill("SIGINT");
  expect(await exited).toEqual([null, "SIGINT"]);
});

it.each(["view", "pack"])("stops %s at Ctrl+C though nobody reads its named pipe", async (command) => {
  const pipe = join(scratch(), "pipe");
  execFileSync("mkfifo", [pipe]);
  const { child, exited } = startWriting(command, 1000, ["-o", pipe]);
  const reader = createReadStream(pipe, { highWaterMark: 1 });
  await once(reader, "readable");
  await sleep(500);
  child.kill("SIGINT");
  expect(await exited).toEqual([null, "SIGINT"]);
  reader.destroy();
});

it("leaves no part of an export at SIGTERM", async () => {
  const folder = scratch();
  const { child, exited } = startWriting("export", 8000, ["--to", "tau", "-o", join(folder, "tau")]);
  await expect.poll(() => readdirSync(folder), { interval: 5 }).toEqual([expect.stringMatching(/\.part$/)]);
  child.kill("SIGTERM");
  expect([await exited, readdirSync(folder)]).toEqual([[null, "SIGTERM"], []]);
});
