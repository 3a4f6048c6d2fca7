/** What findings promise, against what following their advice gains. */
import { join } from "node:path";
import { medianOf } from "../../src/analysis/spread.ts";
import { type Finding, type FindingKind, open, type Report, report } from "../../src/index.ts";
import { formatSeconds } from "../../src/model/units.ts";
import { cli, type Outcome, scratch } from "../../test/support/mpi.ts";
import { applications, prepareApplication, runApplication, type Variant } from "../gallery/applications.ts";
import { flaws } from "./flaws.ts";
import { type Choice, errorOf, printHead, printRow } from "./runs.ts";

const aboutCommunication: readonly FindingKind[] = [
  "late-sender",
  "late-receiver",
  "small-messages",
  "frequent-collectives",
  "busy-polling",
  "small-io",
];

/** No change to communication takes a run below the longest time that a rank computed, and no change at all below 0. */
function isPossible({ time, efficiency }: Report, { kind, seconds }: Finding): boolean {
  const share = aboutCommunication.includes(kind) ? 1 - (efficiency.communication ?? 0) : 1;
  return seconds <= 1.001 * share * (time.wallSeconds ?? 0);
}

/** `job` runs with these options of `rankscope run`. */
async function reportOn(traced: boolean, job: (flags: string[]) => Promise<unknown>): Promise<Report> {
  const folder = join(scratch(), "job.rankscope");
  await job(["-o", folder, ...(traced ? ["--trace"] : [])]);
  return report(await open(folder));
}

/** The gain, the first finding's promise and error without and with a trace, and all that was found but `expected`. */
function cellsOf(
  gain: number,
  flawed: readonly Report[],
  twin: Report,
  tolerance: number,
  expected?: FindingKind,
): string[] {
  const remarks = flawed.flatMap((before) => [
    ...before.findings.flatMap(({ kind }, index) => (index > 0 ? `also ${kind}` : kind === expected ? [] : kind)),
    ...before.findings.filter((finding) => !isPossible(before, finding)).map(({ kind }) => `impossible ${kind}`),
  ]);
  const promises = flawed.map(({ findings: [first] }) =>
    first ? `${formatSeconds(first.seconds)}, ${errorOf(first.seconds, gain, tolerance)}` : "no finding",
  );
  return [
    formatSeconds(gain),
    ...promises,
    [...new Set(remarks), ...twin.findings.map(({ kind }) => `twin has ${kind}`)].join(", "),
  ];
}

const columns = ["Gain", "Promise, error", "With a trace"];

/** The planted programs print each rank's time from Init to Finalize. */
function wallSecondsOf({ status, stdout, stderr }: Outcome): number {
  if (status !== 0) throw new Error(stderr);
  return Math.max(...Array.from(stdout.matchAll(/wall (\S+)/g), (match) => Number(match[1])));
}

/** The gain is that of the program without the profiler. The twin is traced in one of the two sizes. */
export async function measureFlaws(isChosen: Choice): Promise<void> {
  printHead("Finding", "Flaw", "Size", ...columns, "Other findings");
  for (const { name, kind, run } of flaws.filter((flaw) => isChosen(`${flaw.kind} ${flaw.name}`))) {
    for (const size of [1, 2]) {
      const bare = async (fixed: boolean): Promise<number> => wallSecondsOf(await run({ fixed, size, prefix: [] }));
      const profiled = (fixed: boolean, traced: boolean): Promise<Report> =>
        reportOn(traced, (flags) => run({ fixed, size, prefix: [process.execPath, cli, "run", ...flags, "--"] }));
      const gain = (await bare(false)) - (await bare(true));
      const flawed = [await profiled(false, false), await profiled(false, true)];
      printRow(`\`${kind}\``, name, size, ...cellsOf(gain, flawed, await profiled(true, size === 2), 0.2, kind));
    }
  }
}

/** The gain is the median of three pairs of runs without the profiler. */
export async function measureApplications(isChosen: Choice): Promise<void> {
  printHead("Application", "Wall time", ...columns, "Findings");
  for (const application of applications) {
    const { name, cure } = application;
    if (!cure || !isChosen(name)) continue;
    const cwd = await prepareApplication(application);
    const profiled = (variant: Variant, traced: boolean): Promise<Report> =>
      reportOn(traced, (flags) => runApplication(variant, cwd, flags));
    const flawed = [await profiled(application, false), await profiled(application, true)];
    const twin = await profiled(cure, false);
    const gains: number[] = [];
    while (gains.length < 3) gains.push((await runApplication(application, cwd)) - (await runApplication(cure, cwd)));
    printRow(name, formatSeconds(flawed[0].time.wallSeconds), ...cellsOf(medianOf(gains), flawed, twin, 0.25));
  }
}
