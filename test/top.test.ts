import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it, onTestFinished } from "vitest";
import { buildProbes, source, startScenario } from "./support/hangs.ts";
import { cli, lineOf, mpich, openmpi, rankscope, scratch, start } from "./support/mpi.ts";
import { terminal } from "./support/terminal.ts";

beforeAll(buildProbes);

function topTerminal() {
  const shell = terminal();
  return { ...shell, top: (run: string) => shell.rankscope("top", "--interval", "0.25", run) };
}

it("waits for a job, follows it, resizes, sees it vanish and gives the terminal back", async () => {
  const { tmux, shows, top } = topTerminal();
  const run = join(scratch(), "job.rankscope");
  mkdirSync(run);
  top(run);
  await shows(/Waiting for a job to start/);

  const job = await startScenario(openmpi, 3, ["slow"], { run });
  onTestFinished(async () => void (await job.kill()));
  await shows(/running for[\s\S]*3 ranks on 1 host[\s\S]*least .* \(rank 2\)[\s\S]*by rank +last/);
  await shows(new RegExp(`MPI_Allreduce +hangs.c:${lineOf(source, "at:slow ")} in slow`));
  await shows(/Outside MPI +last.*\n.*\n +\d+% +\d+% \(rank 2\) +usleep \(blocked\) +← hangs.c:\d+ in slow/);
  await shows(/^.{100}\n/);

  tmux("resize-window", "-x", "50", "-y", "14");
  await shows(/^.{20,36}running for .{4,8}\n/);
  await shows(/^(.*\n){13}q quits\n/);
  tmux("resize-window", "-x", "100", "-y", "30");

  await job.kill();
  await shows(/ended early after/);
  tmux("send-keys", "q");
  await shows(/status 0\n icanon/);
  expect(tmux("display", "-p", "#{alternate_on} #{cursor_flag}")).toBe("0 1\n");
});

it("names a deadlock, prints one snapshot when piped, and leaves the other commands working", async () => {
  const { tmux, shows, top } = topTerminal();
  const run = join(scratch(), "job.rankscope");
  mkdirSync(run);
  const piped = start([process.execPath, cli, "top", run]);
  await expect.poll(() => piped.output().stderr).toContain("Waiting for a job to start");
  const job = await startScenario(mpich, 2, ["sends"], { run });
  onTestFinished(async () => void (await job.kill()));
  top(run);
  await shows(/Deadlock: Ranks 0-1 are waiting for each other/);
  tmux("send-keys", "C-c");
  await shows(/status 0\n icanon/);

  const { status, stdout } = await piped.ended;
  expect(status).toBe(0);
  expect(stdout.match(/running for/g)).toHaveLength(1);
  expect(stdout).toMatch(/^So far +\S/m);
  expect(stdout).not.toContain("\x1b");
  expect(JSON.parse((await rankscope(["export", run, "--to", "json"])).stdout).run.status).toBe("running");
  expect((await rankscope(["report", run])).stdout).toContain("MPI_Send");
  expect(await rankscope(["view", run, "-o", join(scratch(), "live.html")])).toMatchObject({ status: 0 });
});
