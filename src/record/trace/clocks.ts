/** Puts the ticks of all hosts on the clock of rank 0's. */
import type { TraceClock } from "../../model/trace.ts";
import type { HostProcess } from "../host-file.ts";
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

interface Fit {
  readonly clock: HostClock;
  readonly method: TraceClock["method"];
  readonly errorSeconds: number;
}

/** Two measurements that make a clock run this much faster or slower than it says are too close in time, or damaged. */
const mostRateError = 0.01;

/** Rank 0 answered at some moment of the round trip, so taking the middle is wrong by at most half of it. */
function offsetsOf(processes: readonly HostProcess[], reference: HostClock): (HostClock & { error: number })[] {
  return processes.flatMap((process) =>
    process.refs(traceOffset).map((ref) => {
      const { secondsPerTick } = process.info;
      const { sent, answered, reference: ticks } = process.file.read(traceOffset, ref);
      const error = (Math.abs(answered - sent) / 2) * secondsPerTick;
      return { ticks: (sent + answered) / 2, seconds: secondsAt(reference, ticks), secondsPerTick, error };
    }),
  );
}

function fit(processes: readonly HostProcess[], first: HostProcess, reference: HostClock): Fit {
  const [atInit, atEnd] = first.info.rank === 0 ? offsetsOf(processes, reference) : [];
  if (!atInit) {
    const { originTicks, originRealtime, secondsPerTick } = processes[0].info;
    const seconds = (originRealtime - first.info.originRealtime) / 1e9;
    return { clock: { ticks: originTicks, seconds, secondsPerTick }, method: "system", errorSeconds: 0 };
  }
  if (!atEnd) return { clock: atInit, method: "initial", errorSeconds: atInit.error };
  const rate = (atEnd.seconds - atInit.seconds) / (atEnd.ticks - atInit.ticks);
  const plausible = Math.abs(rate / atInit.secondsPerTick - 1) < mostRateError;
  const better = atEnd.error < atInit.error ? atEnd : atInit;
  const clock = plausible ? { ...atInit, secondsPerTick: rate } : better;
  return { clock, method: "measured", errorSeconds: Math.max(atInit.error, atEnd.error) };
}

/** `hosts` holds the ranks of each host, at least one. On each clock, 0 is when the first rank returned from Init. */
export function alignClocks(hosts: readonly (readonly HostProcess[])[]): { clocks: HostClock[]; clock: TraceClock } {
  const first = hosts.flat().reduce((lowest, process) => (process.info.rank < lowest.info.rank ? process : lowest));
  const reference = { ticks: first.info.originTicks, seconds: 0, secondsPerTick: first.info.secondsPerTick };
  const fits = hosts.map(
    (processes): Fit =>
      processes.includes(first)
        ? { clock: reference, method: "shared", errorSeconds: 0 }
        : fit(processes, first, reference),
  );
  let zero = Number.POSITIVE_INFINITY;
  for (const [host, processes] of hosts.entries()) {
    for (const { info } of processes) zero = Math.min(zero, secondsAt(fits[host].clock, info.initLeft));
  }
  const worstFirst = ["system", "initial", "measured"] as const;
  const method = worstFirst.find((worst) => fits.some((found) => found.method === worst)) ?? "shared";
  const [largest, second = 0] = fits.map((found) => found.errorSeconds).sort((a, b) => b - a);
  return {
    clocks: fits.map(({ clock }) => ({ ...clock, seconds: clock.seconds - zero })),
    clock: { method, uncertaintySeconds: method === "system" ? null : largest + second },
  };
}
