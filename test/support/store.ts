/** Made-up runs and stores for the history. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { addJobs } from "../../src/history/add.ts";
import { withEngine } from "../../src/history/engine.ts";
import { fittedJob, type StoredJob } from "../../src/history/schema.ts";
import { openOrMakeStore } from "../../src/history/store.ts";
import { textTopic } from "../../src/record/layout/host.ts";
import { HostWriter, type RankSpec, startedAt, writeRun } from "./host-writer.ts";
import { root } from "./mpi.ts";

export const hour = 3600;

/** A store as the first release with `collect` wrote it. Every later one must read it, so it is never made again. */
export const storeFixture = join(root, "test/fixtures/store-1");

/** The five questions of the manual. */
export const manualQueries = (): string[] =>
  Array.from(readFileSync(join(root, "docs/history.md"), "utf8").matchAll(/^```sql\n(.*?)^```/gms), ([, sql]) => sql);

export interface NightlySpec extends Pick<RankSpec, "state"> {
  /** Seconds after the usual start. */
  readonly later?: number;
  readonly command?: readonly string[];
  readonly writeSeconds?: number;
}

/** A run of two ranks that compute for 8 s and write a file. */
export function writeNightly(folder: string, spec: NightlySpec = {}): string {
  const { later = 0, command = ["./app", "test.in"], writeSeconds = 2, state } = spec;
  const host = new HostWriter("n1");
  const originRealtime = BigInt(Math.round((startedAt + later - 0.1) * 1000)) * 1_000_000n;
  for (const rank of [0, 1]) {
    const writer = host.rank(rank, 2, { wall: 8 + writeSeconds, state, process: { originRealtime } });
    writer.text(textTopic.command, `${command.join("\0")}\0`);
    writer.counter({ call: "MPI_File_sync out.c:9 save < main.c:7 main", count: 10, seconds: writeSeconds });
  }
  return writeRun(folder, [host], { command: ["mpirun", "-n", "2", ...command], startedAt: startedAt + later });
}

/** A job's row. `force` is the time of a function, for which other ranks wait twice as long; the rest takes 4 s. */
export function madeJob(index: number, force: number, changes: Partial<StoredJob> = {}): StoredJob {
  const [wallSeconds, waitSeconds] = [4 + 3 * force, 2 * force];
  const call = {
    function: "MPI_Allreduce",
    count: 400,
    seconds: waitSeconds + 1,
    waitSeconds,
    sentBytes: 3200,
    receivedBytes: 3200,
  };
  const code = { module: "md", file: "pair.c", line: 12 };
  const job = {
    ...{
      job: `${changes.program ?? "md"}-${index}`,
      run: `/runs/${index}`,
      stamp: `${index}`,
      user: "u1",
      program: "md",
    },
    ...{ buildId: "b1", command: "./md", input: "i", tool: "rankscope", waitMethod: "estimated", sampled: true },
    ...{ ranks: 4, hosts: 1, cores: 4, startedAt: startedAt + 24 * hour * index, status: "complete", exitStatus: 0 },
    ...{ wallSeconds, computeSeconds: 3 + force, mpiSeconds: call.seconds, waitSeconds, fileSeconds: 0 },
    ...{ coreSeconds: 4 * wallSeconds, stakeSeconds: 4 * waitSeconds },
    findings: [{ kind: "load-imbalance", title: "Load imbalance", seconds: waitSeconds, message: "Rank 0 is late." }],
    calls: [call],
    sites: [{ ...call, symbol: "step", file: "main.c", line: 7 + index }],
    compute: [
      { ...code, symbol: "neighbours", selfSeconds: 3, totalSeconds: 3 },
      { ...code, symbol: "force", selfSeconds: force, totalSeconds: force },
    ],
  };
  return fittedJob({ ...job, ...changes } as StoredJob);
}

export async function writeStore(path: string, jobs: readonly StoredJob[]): Promise<string> {
  const store = await openOrMakeStore(path, []);
  await withEngine(path, {}, (engine) => addJobs(engine, store, jobs));
  return path;
}
