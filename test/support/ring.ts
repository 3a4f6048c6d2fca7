/** The program that the tests of launching run, and what its profile must hold. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { open, tableRows } from "../../src/index.ts";
import { findRun } from "../../src/record/find/folder.ts";
import { compile, filesIn, type Mpi, type Started, scratch } from "./mpi.ts";
import { eventually } from "./patience.ts";

export const ring = (mpi: Mpi): string => compile(mpi, "launch/ring.c");

export function script(lines: string, folder = scratch()): string {
  const path = join(folder, "job.sh");
  writeFileSync(path, `#!/bin/sh\n${lines}\n`, { mode: 0o755 });
  return path;
}

/** Every rank has sent and received exactly `messages`, and the run has this status. */
export async function expectRing(path: string, ranks: number, status = "complete", messages = 5) {
  const { profile } = await open(path);
  expect(profile.run).toMatchObject({ ranks, status });
  const calls = [...(tableRows(profile, "calls") ?? [])].filter((call) => call.function === "MPI_Sendrecv");
  const each = { count: messages, sentBytes: 8 * messages, receivedBytes: 8 * messages };
  expect(calls).toMatchObject(Array.from({ length: ranks }, (_, rank) => ({ rank, ...each })));
  return profile;
}

/** The jobs of a run folder, in the order in which they started. */
export async function jobsOf(folder: string) {
  const jobs = [];
  for (const { path } of (await findRun(folder))?.jobs ?? []) jobs.push({ path, ...(await open(path)).profile.run });
  return jobs.sort((a, b) => (a.startedAt ?? 0) - (b.startedAt ?? 0));
}

export const hostFiles = (run: string): string[] => filesIn(run, ".host");

/** Waits until a command has printed `times` matches of the pattern, and gives their first groups. */
export function printed(job: Started, pattern: RegExp, times = 1): Promise<string[]> {
  return eventually(() => {
    const found = [...job.output().stdout.matchAll(new RegExp(pattern, "g"))];
    expect(found.length, job.output().stderr).toBeGreaterThanOrEqual(times);
    return found.map((match) => match[1]);
  });
}
