/** Profiles a program of one rank, without a launcher, to see that an MPI and its probe work together. */
import { open, readFile } from "node:fs/promises";
import { join } from "node:path";
import { findRun } from "../record/find/folder.ts";
import { firstProcess } from "../record/find/listing.ts";
import { textTopic } from "../record/layout/host.ts";
import { withExample } from "./examples.ts";
import { launchJob } from "./job.ts";

export type Trial = { readonly library: string; readonly pvars: string[] } | { readonly complaints: string[] };

const limitMilliseconds = 60_000;
const mostComplaints = 5;

export function runTrial(mpicc: string): Promise<Trial> {
  return withExample("hello", mpicc, async (env, cwd) => {
    const log = await open(join(cwd, "log"), "w");
    const signal = AbortSignal.timeout(limitMilliseconds);
    const options = { cwd, env, mpicc, signal, pvars: ["list"], stdio: ["ignore", "ignore", log.fd] } as const;
    const { folder, exitStatus } = await launchJob(["./hello"], options).finally(() => log.close());
    const said = await readFile(join(cwd, "log"), "utf8");
    const job = (await findRun(folder))?.jobs[0];
    const library = job && firstProcess(job.files)?.texts(textTopic.library)[0];
    if (exitStatus !== 0 || !library) {
      const lines = said.split("\n").filter((line) => /\w/.test(line));
      return { complaints: [...lines.slice(0, mostComplaints), `Its exit status was ${exitStatus}.`] };
    }
    return {
      library: library.toString().split(",")[0].replace(/\s+/g, " ").trim(),
      pvars: Array.from(said.matchAll(/^rankscope: pvar (\S+):/gm), ([, name]) => name),
    };
  });
}
