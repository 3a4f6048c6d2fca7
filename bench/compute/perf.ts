/** Profiles an application with rankscope and perf at once, and compares their costliest functions. */
import { execFileSync } from "node:child_process";
import { basename, join } from "node:path";
import { functionOf } from "../../src/analysis/names.ts";
import type { Report } from "../../src/analysis/results.ts";
import { groupBy } from "../../src/model/lists.ts";
import { sourceName } from "../../src/model/symbol-names.ts";
import { findFunctions } from "../../src/record/symbols/functions.ts";
import { rankscopeJson } from "../../test/support/mpi.ts";
import { type Application, prepareApplication, runApplication } from "../gallery/applications.ts";

const perfHertz = 999;
const mostCompared = 5;
const leastSamples = 1000;

/**
 * Code that the tools cannot be compared in. perf also samples inside MPI calls, which use the C library too, and it gives
 * an interpreter the time that rankscope gives to the lines of the script.
 */
const incomparable = /^(libmpi|libopen-|mca_|libpmix|librankscope|libc\.so|ld-linux|python\d|\[)/;

export interface Compared {
  readonly name: string;
  /** Both are shares of all the computing that rankscope found. */
  readonly share: number;
  readonly perfShare: number;
}

function perf(...words: string[]): string[] {
  return execFileSync("perf", words, { encoding: "utf8", maxBuffer: 2 ** 28, stdio: "pipe" }).split("\n");
}

/** Adds CPU seconds by function. perf leaves stripped code as addresses, which the unwind tables join into functions. */
function addPerfSeconds(data: string, program: string, seconds: Map<string, number>): void {
  const files = new Map(
    perf("buildid-list", "-i", data)
      .map((line) => line.slice(line.indexOf("/")))
      .map((file) => [basename(file), file]),
  );
  const lines = perf("report", "-i", data, "--stdio", "-n", "--sort", "comm,dso,sym", "-t", "\t", "-w", "0,0,0,0,4000");
  const rows = lines
    .map((line) => line.split("\t").map((field) => field.trim()))
    .filter(
      ([share, , command, module]) => share.endsWith("%") && program.startsWith(command) && !incomparable.test(module),
    )
    .map(([, samples, , module, symbol]) => ({
      samples: Number(samples),
      module,
      symbol: symbol.replace(/^\[.\] /, ""),
    }));
  for (const [module, own] of groupBy(rows, (row) => row.module)) {
    const file = files.get(module);
    const offsets = own.map(({ symbol }) => (symbol.startsWith("0x") ? Number(symbol) : 0));
    const places = file ? findFunctions(file, file, offsets) : [];
    for (const [index, { samples, symbol }] of own.entries()) {
      const named = offsets[index] === 0 ? sourceName(symbol, null) : null;
      const name = functionOf({
        symbol: named,
        file: null,
        line: null,
        module,
        offset: places[index]?.[3] ?? offsets[index],
      });
      seconds.set(name, (seconds.get(name) ?? 0) + samples / perfHertz);
    }
  }
}

/** Sums runs until rankscope has 1,000 samples. The rows are the costliest functions of either tool. */
export async function compareWithPerf(application: Application): Promise<{ samples: number; rows: Compared[] }> {
  const [own, theirs] = [new Map<string, number>(), new Map<string, number>()];
  let [samples, whole] = [0, 0];
  while (samples < leastSamples) {
    const cwd = await prepareApplication(application);
    const [run, data] = [join(cwd, "job.rankscope"), join(cwd, "perf.data")];
    const around = ["perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-F", String(perfHertz), "-o", data, "--"];
    await runApplication({ ...application, around }, cwd, ["--quiet", "-o", run]);
    const report: Report = await rankscopeJson(["report", run, "--json"]);
    if (!report.compute || !report.sampling?.samples) throw new Error(`${application.name} gave no samples.`);
    samples += report.sampling.samples;
    for (const { symbol, module, selfSeconds } of report.compute) {
      const seconds = report.run.ranks * selfSeconds;
      whole += seconds;
      if (module !== null && !incomparable.test(module)) own.set(symbol, (own.get(symbol) ?? 0) + seconds);
    }
    addPerfSeconds(data, basename(application.command.split(" ")[0]), theirs);
  }
  const costliest = (seconds: Map<string, number>): string[] =>
    [...seconds]
      .sort((a, b) => b[1] - a[1])
      .slice(0, mostCompared)
      .map(([name]) => name);
  const rows = [...new Set([...costliest(own), ...costliest(theirs)])].map((name) => ({
    name,
    share: (own.get(name) ?? 0) / whole,
    perfShare: (theirs.get(name) ?? 0) / whole,
  }));
  return { samples, rows };
}
