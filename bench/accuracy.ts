/**
 * How close reported waiting comes to planted delays, and how little of balanced transfers passes for waiting.
 * `npm run bench -- accuracy [WORD...]` runs only the cases whose line holds every word.
 */
import { availableParallelism } from "node:os";
import type { Report } from "../src/analysis/results.ts";
import { formatBytes, formatSeconds, formatShare, formatSigned } from "../src/model/units.ts";
import { compile, lineOf, type Mpi, mpis, profile, rankscopeJson } from "../test/support/mpi.ts";

const source = "findings/delays.c";
const mebibyte = 2 ** 20;
/** Ranks that queue for a CPU wait for longer than was planted. */
const ranks = availableParallelism() >= 4 ? 4 : 2;
/** As in production, ranks that wait keep their CPU. */
const spinning = { OMPI_MCA_mpi_yield_when_idle: "0", LD_PRELOAD: "" };
const pairPatterns = ["receive", "send", "probe", "wait", "poll", "epoch"];
const groupPatterns = ["sendrecv", "waitall", "waiteach", "barrier", "allreduce", "bcast", "reduce", "iallreduce"];
const otherPatterns = ["alltoall", "alltoallv", "persistent", "window"];

interface Case {
  readonly pattern: string;
  /** Negative for mixed sizes up to this. */
  readonly bytes: number;
  readonly kind: "planted" | "moving" | "probed" | "balanced";
}

function casesOf(kind: Case["kind"], patterns: readonly string[], sizes: readonly number[]): Case[] {
  return patterns.flatMap((pattern) => sizes.map((bytes) => ({ kind, pattern, bytes })));
}

const cases = [
  ...casesOf("planted", [...pairPatterns, ...groupPatterns, ...otherPatterns], [64, 2 * mebibyte]),
  ...casesOf("planted", ["receive", "waiteach", "allreduce"], [-2 * mebibyte]),
  ...casesOf("moving", ["sendrecv", "waitall", "waiteach", "allreduce", "window"], [64, 2 * mebibyte]),
  ...casesOf("probed", ["receive", "allreduce", "bcast"], [64, 2 * mebibyte]),
  ...casesOf(
    "balanced",
    ["pingpong", "wait", "poll", "sendrecv", "waitall", "waiteach", "postsend", "allreduce", "alltoall", "bcast"],
    [4 * mebibyte, -8 * mebibyte],
  ),
];

function labelOf(mpi: Mpi, { kind, pattern, bytes }: Case): string {
  const size = bytes < 0 ? "mixed" : formatBytes(bytes);
  return `${mpi.name.padEnd(8)}${kind.padEnd(9)}${pattern.padEnd(11)}${size.padEnd(7)}`;
}

/** The results of one case, and whether they meet the target. */
async function measure(mpi: Mpi, { kind, pattern, bytes }: Case): Promise<{ text: string; met: boolean }> {
  const timing = kind === "balanced" ? ["300", "0"] : ["40", "10", ...(kind === "moving" ? ["moving"] : [])];
  const program = [compile(mpi, source), pattern, String(bytes), ...timing];
  const flags = kind === "probed" ? ["--probe-waits"] : [];
  const { stdout, run } = await profile(mpi, ranks, program, { flags, env: spinning });
  const report: Report & { ranks: { rows: { waitSeconds: number }[] } } = await rankscopeJson([
    "report",
    run,
    "--ranks",
    "--json",
  ]);
  const [first] = report.findings;
  if (kind === "balanced") {
    const share = (report.time.waitSeconds ?? Number.NaN) / (report.time.mpiSeconds ?? Number.NaN);
    return { text: `${formatShare(share)} waiting, ${first?.kind ?? "no finding"}`, met: share < 0.25 && !first };
  }
  // Rank 0 waits for every delay but its own.
  const planted = [...stdout.matchAll(/planted [1-9]\d* (\S+)/g)].reduce((sum, match) => sum + Number(match[1]), 0);
  const error = report.ranks.rows[0].waitSeconds / planted - 1;
  const line = lineOf(source, `in ${pattern} `);
  const named =
    first?.sites[0]?.frames[0]?.line === line && first.culprits.join() === (kind === "moving" ? "" : String(ranks - 1));
  return {
    text: `${formatSigned(error, formatShare)} of ${formatSeconds(planted)}, ${first?.kind ?? "no finding"}${named ? "" : " (wrong rank or line)"}`,
    met: Math.abs(error) <= (kind === "probed" ? 0.05 : 0.1) && named,
  };
}

export async function run(words: readonly string[] = []): Promise<void> {
  console.log(`${ranks} ranks. Targets: planted delays within 10% (probed: 5%); balanced transfers under 25% waiting.`);
  let [met, all] = [0, 0];
  for (const mpi of mpis) {
    for (const entry of cases) {
      const label = labelOf(mpi, entry);
      if (!words.every((word) => label.split(/ +/).includes(word))) continue;
      const outcome = await measure(mpi, entry);
      console.log(`${label}${outcome.met ? "ok    " : "MISSED"} ${outcome.text}`);
      met += Number(outcome.met);
      all++;
    }
  }
  console.log(`${met} of ${all} cases met their target.`);
}
