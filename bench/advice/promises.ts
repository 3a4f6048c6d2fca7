/** What findings promise, against what following their advice gains. */
import { join } from "node:path";
import { type Finding, type FindingKind, open, type Report, report } from "../../src/index.ts";
import { formatSeconds } from "../../src/model/units.ts";
import { cli, type Outcome, scratch } from "../../test/support/mpi.ts";
import {
  type Application,
  applications,
  chooseApplications,
  prepareApplication,
  runApplication,
  type Variant,
} from "../gallery/applications.ts";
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

/** Of three measurements, the one whose value is the median. */
async function middleOfThree<Result>(
  measure: () => Promise<Result>,
  value: (result: Result) => number,
): Promise<Result> {
  const results = [await measure(), await measure(), await measure()];
  return results.sort((a, b) => value(a) - value(b))[1];
}

const promiseOf = ({ findings }: Report): number => findings[0]?.seconds ?? 0;

/** `job` runs with these options of `rankscope run`. */
async function reportOn(traced: boolean, job: (flags: string[]) => Promise<unknown>): Promise<Report> {
  const folder = join(scratch(), "job.rankscope");
  await job(["-o", folder, ...(traced ? ["--trace"] : [])]);
  return report(await open(folder));
}

/** A flawed program and the twin that follows the advice. `bare` runs one without the profiler, and gives its time. */
interface Pair {
  bare(fixed: boolean): Promise<number>;
  profiled(fixed: boolean, flags: string[]): Promise<unknown>;
}

/** The wall time, the gain, the promise and its error without and with a trace, and all findings but `expected`. */
async function measurePair(
  pair: Pair,
  tolerance: number,
  tracesTwin: boolean,
  expected?: FindingKind,
): Promise<string[]> {
  const gain = await middleOfThree(async () => (await pair.bare(false)) - (await pair.bare(true)), Number);
  const typical = (traced: boolean): Promise<Report> =>
    middleOfThree(() => reportOn(traced, (flags) => pair.profiled(false, flags)), promiseOf);
  const flawed = [await typical(false), await typical(true)];
  const twin = await reportOn(tracesTwin, (flags) => pair.profiled(true, flags));
  const remarks = flawed.flatMap((before) => [
    ...before.findings.flatMap(({ kind }, index) => (index > 0 ? `also ${kind}` : kind === expected ? [] : kind)),
    ...before.findings.filter((finding) => !isPossible(before, finding)).map(({ kind }) => `impossible ${kind}`),
  ]);
  const promises = flawed.map(({ findings: [first] }) =>
    first ? `${formatSeconds(first.seconds)}, ${errorOf(first.seconds, gain, tolerance)}` : "no finding",
  );
  return [
    formatSeconds(flawed[0].time.wallSeconds),
    formatSeconds(gain),
    ...promises,
    [...new Set(remarks), ...twin.findings.map(({ kind }) => `twin has ${kind}`)].join(", "),
  ];
}

const columns = ["Wall time", "Gain", "Promise, error", "With a trace"];

/** The planted programs print each rank's time from Init to Finalize. */
function wallSecondsOf({ status, stdout, stderr }: Outcome): number {
  if (status !== 0) throw new Error(stderr);
  return Math.max(...Array.from(stdout.matchAll(/wall (\S+)/g), (match) => Number(match[1])));
}

/** The twin is traced in one of the two sizes. */
export async function measureFlaws(isChosen: Choice): Promise<void> {
  printHead("Finding", "Flaw", "Size", ...columns, "Other findings");
  for (const { name, kind, run } of flaws.filter((flaw) => isChosen(`${flaw.kind} ${flaw.name}`))) {
    for (const size of [1, 2]) {
      const pair: Pair = {
        bare: async (fixed) => wallSecondsOf(await run({ fixed, size, prefix: [] })),
        profiled: (fixed, flags) => run({ fixed, size, prefix: [process.execPath, cli, "run", ...flags, "--"] }),
      };
      printRow(`\`${kind}\``, name, size, ...(await measurePair(pair, 0.2, size === 2, kind)));
    }
  }
}

/** Two cures once more: one in a run so long that its start-up hardly counts, and one with all that the advice says. */
function variations(): Application[] {
  const [gromacs, checkpoint] = chooseApplications(["gromacs", "checkpoint"]);
  const longer = (variant?: Variant): Variant => ({ command: `${variant?.command} -nsteps 2400` });
  return [
    { ...gromacs, ...longer(gromacs), name: "gromacs-long", cure: longer(gromacs.cure) },
    { ...checkpoint, name: "checkpoint-romio", cure: { command: `--mca io ^ompio ${checkpoint.cure?.command}` } },
  ];
}

export async function measureApplications(isChosen: Choice): Promise<void> {
  printHead("Application", ...columns, "Findings");
  for (const application of [...applications, ...variations()]) {
    const { name, cure } = application;
    if (!cure || !isChosen(name)) continue;
    const cwd = await prepareApplication(application);
    const run = (fixed: boolean, flags?: string[]): Promise<number> =>
      runApplication(fixed ? cure : application, cwd, flags);
    printRow(name, ...(await measurePair({ bare: run, profiled: run }, 0.25, false)));
  }
}
