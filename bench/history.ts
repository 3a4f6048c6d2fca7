/**
 * A store of many runs. `npm run bench -- history [PART...]` keeps to the parts that are named:
 * `small` collects many small runs, `large` one of 100,000 ranks, `million` reads a store of a million jobs, and
 * `slowdowns` counts hits and false alarms in made-up series. A path names a recorded run to use for `small`.
 */

import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { history } from "../src/index.ts";
import { HostFile } from "../src/record/host/host-file.ts";
import { processRecord } from "../src/record/layout/host.ts";
import { wordBytes } from "../src/record/layout/struct.ts";
import { cli, filesIn, scratch } from "../test/support/mpi.ts";
import { detectionRates } from "../test/support/noisy-series.ts";
import { manualQueries } from "../test/support/store.ts";
import { writeSyntheticRun } from "../test/support/synthetic.ts";
import { writeLargeStore } from "./history/large-store.ts";
import { type Cost, costOf } from "./support/usage.ts";

const smallRuns = 1000;

function shown({ seconds, cpuSeconds, mebibytes, failure }: Cost): string {
  return failure ?? `${seconds.toFixed(2)} s (${cpuSeconds.toFixed(2)} s of CPU), ${mebibytes.toFixed(0)} MiB`;
}

/** A copy that started `seconds` earlier, and so is another job. */
function copyRun(run: string, copy: string, seconds: number): void {
  cpSync(run, copy, { recursive: true });
  for (const path of filesIn(copy, ".host")) {
    const file = new HostFile(path, Buffer.from(new Uint8Array(readFileSync(path)).buffer));
    for (const { ref } of file.processes) {
      const at = ref * wordBytes + processRecord.at.originRealtime;
      file.bytes.writeBigUInt64LE(file.bytes.readBigUInt64LE(at) - BigInt(seconds * 1e9), at);
    }
    writeFileSync(path, file.bytes);
  }
}

function small(recorded: string | undefined): void {
  const [run, runs, store] = [
    recorded ?? writeSyntheticRun(scratch(), { ranks: 4 }),
    join(scratch(), "runs"),
    scratch(),
  ];
  mkdirSync(runs);
  for (let copy = 0; copy < smallRuns; copy++) copyRun(run, join(runs, `${copy}`), 600 * copy);
  for (const what of ["collect", "collect again"]) {
    const cost = costOf([cli, "collect", store, runs]);
    console.log(
      `${what}, ${smallRuns} small runs: ${shown(cost)}; ${(smallRuns / cost.seconds).toFixed(0)} runs a second`,
    );
  }
  rmSync(runs, { recursive: true });
}

function large(): void {
  const run = writeSyntheticRun(scratch(), { ranks: 100_000 });
  const rounds = [0, 1].map(() => [costOf([cli, "report", run]), costOf([cli, "collect", scratch(), run])]);
  const [report, collect] = [0, 1].map(
    (which) => rounds.map((round) => round[which]).sort((a, b) => a.seconds - b.seconds)[0],
  );
  console.log(
    `100,000 ranks: report ${shown(report)}; collect ${shown(collect)}; ${(collect.seconds / report.seconds).toFixed(2)} x`,
  );
  rmSync(run, { recursive: true });
}

async function million(): Promise<void> {
  const store = scratch();
  const planted = await writeLargeStore(store, 1_000_000);
  console.log(`history, a million jobs: ${shown(costOf([cli, "history", store, "--json"]))}`);
  console.log(`history of one program: ${shown(costOf([cli, "history", store, "--program", "app7"]))}`);
  for (const [index, sql] of manualQueries().entries())
    console.log(`the manual's query ${index + 1}: ${shown(costOf([cli, "query", store, sql]))}`);
  const { regressions } = await history(store);
  const named = regressions.filter(({ work }) => work?.name === "function3").length;
  console.log(
    `${planted} slowdowns were planted; it reports ${regressions.length}, and names the planted function in ${named}`,
  );
}

function slowdowns(): void {
  console.log("runs before, runs after: 10% slowdowns found, false alarms; 10,000 series with 3% noise each");
  for (const [before, after] of [
    [5, 3],
    [10, 3],
    [20, 3],
    [100, 3],
    [20, 20],
  ]) {
    const { found, falseAlarms } = detectionRates(before, after, 10_000);
    console.log(`${before}, ${after}: ${(100 * found).toFixed(1)}%, ${(100 * falseAlarms).toFixed(2)}%`);
  }
}

export async function run(words: string[]): Promise<void> {
  const recorded = words.find((word) => word.includes("/"));
  const parts = { small: () => small(recorded), large, million, slowdowns };
  const unknown = words.find((word) => !(word in parts) && word !== recorded);
  if (unknown) throw new Error(`"${unknown}" is none of: ${Object.keys(parts).join(", ")}.`);
  const named = Object.entries(parts).filter(([name]) => words.includes(name));
  for (const [, part] of named.length > 0 ? named : Object.entries(parts)) await part();
}
