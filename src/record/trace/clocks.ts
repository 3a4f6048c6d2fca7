/** Puts the ticks of all hosts on the clock of rank 0's host, from the comparisons that `runtime/trace/clock.c` made. */
import type { TraceClock } from "../../model/trace.ts";
import type { HostProcess, ProcessInfo, Values } from "../host/host-file.ts";
import { traceOffset } from "../layout/trace.ts";

/** A straight line from a host's ticks to seconds. */
export interface HostClock {
  readonly ticks: number;
  readonly seconds: number;
  readonly secondsPerTick: number;
}

export function secondsAt(clock: HostClock, ticks: number): number {
  return clock.seconds + (ticks - clock.ticks) * clock.secondsPerTick;
}

/** All that a host's records say about its clock. */
export interface HostTiming {
  /** Its lowest rank, and the one that attached first. */
  readonly lowest: ProcessInfo;
  readonly oldest: ProcessInfo;
  /** When the first of them returned from Init. */
  readonly initLeft: number;
  /** The rank that compared this host's clock with another's, if any did, and what it found in Init and in Finalize. */
  readonly timekeeper: ProcessInfo;
  readonly offsets: readonly Values<typeof traceOffset.fields>[];
}

/** `processes` are the ranks of one host, at least one. */
export function timingOf(processes: readonly HostProcess[]): HostTiming {
  const infos = processes.map(({ info }) => info);
  const lowest = infos.reduce((lowest, info) => (info.rank < lowest.rank ? info : lowest));
  const keeper = processes.find((process) => process.refs(traceOffset).length > 0);
  return {
    lowest,
    oldest: infos[0],
    initLeft: infos.reduce((earliest, info) => Math.min(earliest, info.initLeft), Number.POSITIVE_INFINITY),
    timekeeper: keeper?.info ?? lowest,
    offsets: keeper?.refs(traceOffset).map((ref) => keeper.file.read(traceOffset, ref)) ?? [],
  };
}

interface Fit {
  readonly clock: HostClock;
  readonly method: TraceClock["method"];
  readonly errorSeconds: number;
}

/** Two measurements that make a clock run this much faster or slower than it says are too close in time, or damaged. */
const mostRateError = 0.01;

/**
 * The other host answered at some moment of the round trip, so taking the middle is wrong by at most half of the trip.
 * The error of that host's own clock comes on top.
 */
function offsetsOf({ offsets, timekeeper }: HostTiming, reference: Fit): (HostClock & { error: number })[] {
  const { secondsPerTick } = timekeeper;
  return offsets.map(({ sent, answered, reference: ticks }) => {
    const error = reference.errorSeconds + (Math.abs(answered - sent) / 2) * secondsPerTick;
    return { ticks: (sent + answered) / 2, seconds: secondsAt(reference.clock, ticks), secondsPerTick, error };
  });
}

function byTimeOfDay({ oldest }: HostTiming, first: ProcessInfo): Fit {
  const { originTicks, originRealtime, secondsPerTick } = oldest;
  const seconds = (originRealtime - first.originRealtime) / 1e9;
  return { clock: { ticks: originTicks, seconds, secondsPerTick }, method: "system", errorSeconds: 0 };
}

function byRoundTrips(host: HostTiming, reference: Fit): Fit {
  const [atInit, atEnd] = offsetsOf(host, reference);
  if (!atEnd) return { clock: atInit, method: "initial", errorSeconds: atInit.error };
  const rate = (atEnd.seconds - atInit.seconds) / (atEnd.ticks - atInit.ticks);
  const plausible = Math.abs(rate / atInit.secondsPerTick - 1) < mostRateError;
  const better = atEnd.error < atInit.error ? atEnd : atInit;
  const clock = plausible ? { ...atInit, secondsPerTick: rate } : better;
  return { clock, method: "measured", errorSeconds: Math.max(atInit.error, atEnd.error) };
}

/** There must be a host. On each clock, 0 is when the first rank returned from Init. */
export function alignClocks(hosts: readonly HostTiming[]): { clocks: HostClock[]; clock: TraceClock } {
  const first = hosts.map(({ lowest }) => lowest).reduce((lowest, info) => (info.rank < lowest.rank ? info : lowest));
  const shared = { ticks: first.originTicks, seconds: 0, secondsPerTick: first.secondsPerTick };
  // Each timekeeper compared its clock with that of a lower rank, so in this order that one's fit is known.
  const fitOf = new Map<number, Fit>();
  for (const host of hosts.toSorted((a, b) => a.timekeeper.rank - b.timekeeper.rank)) {
    const reference = fitOf.get(host.offsets[0]?.referenceRank);
    const fit = reference ? byRoundTrips(host, reference) : byTimeOfDay(host, first);
    fitOf.set(host.timekeeper.rank, host.lowest === first ? { clock: shared, method: "shared", errorSeconds: 0 } : fit);
  }
  const fits = hosts.map(({ timekeeper }) => fitOf.get(timekeeper.rank) as Fit);
  const zero = fits.reduce(
    (earliest, { clock }, host) => Math.min(earliest, secondsAt(clock, hosts[host].initLeft)),
    Number.POSITIVE_INFINITY,
  );
  const worstFirst = ["system", "initial", "measured"] as const;
  const method = worstFirst.find((worst) => fits.some((found) => found.method === worst)) ?? "shared";
  const [largest, second = 0] = fits.map((found) => found.errorSeconds).sort((a, b) => b - a);
  return {
    clocks: fits.map(({ clock }) => ({ ...clock, seconds: clock.seconds - zero })),
    clock: { method, uncertaintySeconds: method === "system" ? null : largest + second },
  };
}
