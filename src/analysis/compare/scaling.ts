/** How a program's time changes with its number of ranks, and which calls and functions keep it from scaling. */

import { RankscopeError } from "../../model/error.ts";
import { sumOf } from "../../model/lists.ts";
import type { Note } from "../../model/profile.ts";
import { known } from "../../model/table.ts";
import { counted, formatRatio, formatShare } from "../../model/units.ts";
import { bareSite, nameSite, spentIn } from "../names.ts";
import type { Cost, Finding, Site } from "../results.ts";
import { meanOf } from "../spread.ts";
import { exceedsError, noTime } from "./compute.ts";
import { aboutRegion, comparisonNotes, type Digest, wouldRecord } from "./digest.ts";
import { matchPaths } from "./matching.ts";
import type { CodeGrowth, Growth, Scaling, ScalingMode, ScalingPoint } from "./results.ts";

interface Size {
  readonly ranks: number;
  readonly digest: Digest;
  readonly repeats: number;
}

/** One run for each rank count, ascending: of the complete ones if there are any, that of median wall time. */
function sizesOf(digests: readonly Digest[]): Size[] {
  const counts = [...new Set(digests.map(({ summary }) => summary.run.ranks))].sort((a, b) => a - b);
  return counts.map((ranks) => {
    const all = digests.filter(({ summary }) => summary.run.ranks === ranks);
    const complete = all.filter(({ summary }) => summary.run.status === "complete");
    const usable = complete.length > 0 ? complete : all;
    usable.sort((a, b) => (a.summary.time.wallSeconds ?? 0) - (b.summary.time.wallSeconds ?? 0));
    return { ranks, digest: usable[(usable.length - 1) >> 1], repeats: usable.length };
  });
}

/** The wall time of a complete run. An unfinished run did only part of the work, so it gives `null`. */
function wallOf({ digest: { summary } }: Size): number | null {
  return summary.run.status === "complete" ? summary.time.wallSeconds || null : null;
}

function pointOf(size: Size, base: Size, mode: ScalingMode): ScalingPoint {
  const [wall, baseWall] = [wallOf(size), wallOf(base)];
  const idealSpeedup = size.ranks / base.ranks;
  const speedup = wall && baseWall ? (baseWall / wall) * (mode === "weak" ? idealSpeedup : 1) : null;
  const scalingEfficiency = speedup === null ? null : speedup / idealSpeedup;
  return { ...size.digest.summary, ranks: size.ranks, repeats: size.repeats, speedup, idealSpeedup, scalingEfficiency };
}

/** The slope of a straight line through log seconds over log ranks, in the runs of `leastRanks` or more. */
function exponentOf(sizes: readonly Size[], seconds: readonly number[], leastRanks: number): number | null {
  const points = sizes.flatMap((size, at) =>
    seconds[at] > 0 && size.ranks >= leastRanks && wallOf(size)
      ? { x: Math.log(size.ranks), y: Math.log(seconds[at]) }
      : [],
  );
  if (points.length < 2) return null;
  const centre = meanOf(points.map(({ x }) => x));
  return sumOf(points, ({ x, y }) => (x - centre) * y) / sumOf(points, ({ x }) => (x - centre) ** 2);
}

class Growths {
  private readonly sizes: readonly Size[];
  private readonly mode: ScalingMode;
  readonly base: Size;
  readonly last: Size;

  constructor(sizes: readonly Size[], mode: ScalingMode) {
    this.sizes = sizes;
    this.mode = mode;
    this.base = sizes.find(wallOf) ?? sizes[0];
    this.last = sizes.findLast(wallOf) ?? sizes[sizes.length - 1];
  }

  ofFunctions(): Growth[] {
    const byName = this.sizes.map(({ digest }) => new Map(digest.functions.map((cost) => [cost.function, cost])));
    const growthOf = ({ function: name }: { function: string }): Growth =>
      this.growth(name, null, (at) => byName[at].get(name));
    return byExcess(this.last.digest.functions.map(growthOf));
  }

  ofPaths(): Growth[] | null {
    const latest = this.last.digest.paths;
    if (!latest || this.sizes.some(({ digest }) => !digest.paths)) return null;
    const pairs = this.sizes.map(({ digest }) => matchPaths(digest.paths ?? [], latest));
    return byExcess(latest.map((path) => this.growth(path.function, bareSite(path), (at) => pairs[at].get(path))));
  }

  ofCompute(): CodeGrowth[] | null {
    const { sizes, base, last } = this;
    const [first, latest] = [base.digest.compute, last.digest.compute];
    if (!first || !latest) return null;
    const growths = [...latest].map(([key, { code, seconds: own, variance }]) => {
      const seconds = sizes.map(({ digest: { compute } }) =>
        compute ? (compute.get(key) ?? noTime).seconds : Number.NaN,
      );
      const from = first.get(key) ?? noTime;
      const excessSeconds = own - from.seconds * this.perfectFactor;
      const significant = exceedsError(excessSeconds, variance + from.variance * this.perfectFactor ** 2);
      return {
        ...code,
        seconds: seconds.map(known),
        excessSeconds,
        exponent: exponentOf(sizes, seconds, 1),
        significant,
      };
    });
    return byExcess(growths);
  }

  /** What perfect scaling leaves of a rank's time, from the smallest run to the largest. */
  private get perfectFactor(): number {
    return this.mode === "weak" ? 1 : this.base.ranks / this.last.ranks;
  }

  private growth(name: string, site: Site | null, costAt: (at: number) => Cost | undefined): Growth {
    const { sizes, base, last } = this;
    const seconds = sizes.map(({ digest }, at) => {
      const cost = costAt(at);
      if (cost) return (cost.totalSeconds ?? Number.NaN) / digest.ranks;
      return wouldRecord(digest, last.digest) ? 0 : Number.NaN;
    });
    const perfect = seconds[sizes.indexOf(base)] * this.perfectFactor;
    const excessSeconds = seconds[sizes.indexOf(last)] - perfect;
    // A run on one rank sends no messages, so it says nothing about their growth.
    return {
      function: name,
      site,
      seconds: seconds.map(known),
      excessSeconds,
      exponent: exponentOf(sizes, seconds, 2),
    };
  }
}

/** Largest first, without those whose excess is unknown. */
function byExcess<Row extends Pick<Growth, "excessSeconds">>(growths: readonly Row[]): Row[] {
  return growths
    .filter(({ excessSeconds }) => !Number.isNaN(excessSeconds))
    .sort((a, b) => b.excessSeconds - a.excessSeconds);
}

export function scalingOf(digests: readonly Digest[], mode: ScalingMode): Scaling {
  if (digests.length === 0) throw new RankscopeError("There are no runs to compare.");
  const sizes = sizesOf(digests);
  const growths = new Growths(sizes, mode);
  const { base, last } = growths;
  const points = sizes.map((size) => pointOf(size, base, mode));
  const comparable = base !== last;
  const [functions, paths] = comparable ? [growths.ofFunctions(), growths.ofPaths()] : [[], null];
  const compute = comparable ? growths.ofCompute() : null;
  const notes: Note[] = comparisonNotes(digests);
  if (sizes.length === 1) {
    const message = `Scaling needs runs on at least two rank counts, but every run here has ${counted(base.ranks, "rank")}. To compare such runs, use \`rankscope diff\`.`;
    notes.unshift({ kind: "one-rank-count", message });
  }
  const [from, to] = [points[sizes.indexOf(base)], points[sizes.indexOf(last)]];
  const verdict = verdictOf(
    mode,
    from,
    to,
    (paths ?? functions).at(0),
    compute?.find(({ significant }) => significant),
    last.digest.crowding,
  );
  return { mode, notes, verdict: aboutRegion(to, verdict), points, functions, paths, compute };
}

/** Above this efficiency there is nothing to explain. */
const goodEfficiency = 0.9;

function verdictOf(
  mode: ScalingMode,
  from: ScalingPoint,
  to: ScalingPoint,
  chief: Growth | undefined,
  chiefCode: CodeGrowth | undefined,
  crowding: Finding | undefined,
): string {
  const { speedup, idealSpeedup, scalingEfficiency } = to;
  if (from === to || scalingEfficiency === null)
    return "a comparison needs complete runs on at least two different rank counts.";
  const span = `from ${from.ranks} to ${counted(to.ranks, "rank")}`;
  const gain = mode === "weak" ? "the gain in work per second" : "the speed-up";
  const outcome = `${span}, ${gain} is ${formatRatio(speedup)} of an ideal ${formatRatio(idealSpeedup)}: ${mode} scaling efficiency is ${formatShare(scalingEfficiency)}`;
  if (scalingEfficiency >= goodEfficiency) return `${outcome}.`;
  if (crowding)
    return `${outcome}; the ranks of the largest run had to share CPUs, so this says little about the program.`;
  const excess = (metric: "computeSeconds" | "mpiSeconds"): number =>
    (to.time[metric] ?? 0) - (from.time[metric] ?? 0) / (mode === "weak" ? 1 : idealSpeedup);
  if (!chief || excess("computeSeconds") > excess("mpiSeconds")) {
    const where = chiefCode && chiefCode.excessSeconds > 0 ? `: above all, the time ${spentIn(chiefCode)}` : "";
    return `${outcome}; most of the loss is outside MPI, in computing that ${mode === "weak" ? "grows" : "does not shrink"}${where}.`;
  }
  return `${outcome}; most of the loss is in MPI, above all in ${chief.site ? nameSite(chief.site) : chief.function}.`;
}
