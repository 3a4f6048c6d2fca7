/** The 21 lines that MPI_PROFILING_STATS has for each rank. */
import type { DetailCounter } from "../../model/detail.ts";
import type { Profile } from "../../model/profile.ts";
import { countsCalls, type RankView } from "../per-rank.ts";
import { exponential, whole } from "../printf.ts";

/** One function on one rank. NaN is unknown. */
interface Metrics {
  count: number;
  seconds: number;
  waitCount: number;
  waitSeconds: number;
  sentBytes: number;
  receivedBytes: number;
  /** Of Alltoall: the bytes of one block, over all calls. */
  blockBytes: number;
  /** Of the Wait forms: the requests that they completed, and the bytes that those received. */
  requests: number;
  completedBytes: number;
}

const fromCalls = ["count", "seconds", "waitCount", "waitSeconds", "sentBytes", "receivedBytes"] as const;
const fromCounters = ["blockBytes", "requests", "completedBytes"] as const;

/** Writes what follows the count of calls on a function's line. */
type LineEnd = (metrics: Metrics) => string;

const average = (bytes: number, count: number): string => `avg datacnt ${whole(count === 0 ? 0 : bytes / count)}`;
const timeOnly: LineEnd = ({ seconds }) => exponential(seconds);
const timeAnd =
  (more: LineEnd): LineEnd =>
  (metrics) =>
    `${exponential(metrics.seconds, 5)}   ${more(metrics)}`;
const sending = timeAnd(({ sentBytes, count }) => average(sentBytes, count));

const lines: Readonly<Record<string, LineEnd>> = {
  comm_rank: timeOnly,
  get_count: timeOnly,
  ibsend: sending,
  probe: timeOnly,
  recv: timeAnd(
    ({ receivedBytes, count, waitCount, waitSeconds }) =>
      `${average(receivedBytes, count)}   waits ${whole(Math.round(waitCount))}  wait time ${exponential(waitSeconds, 5)}`,
  ),
  irecv: timeAnd(({ receivedBytes }) => `datacnt ${whole(receivedBytes)}`),
  send: sending,
  ssend: sending,
  isend: sending,
  wait: timeAnd(({ completedBytes, count }) => average(completedBytes, count)),
  waitall: timeAnd(
    ({ requests, completedBytes }) => `# of Reqs ${whole(requests)}  ${average(completedBytes, requests)}`,
  ),
  barrier: timeOnly,
  alltoall: timeAnd(({ blockBytes, count }) => average(blockBytes, count)),
  ...Object.fromEntries(
    "alltoallv reduce allreduce bcast gather gatherv scatter scatterv".split(" ").map((label) => [label, timeOnly]),
  ),
};

function blank(value: number): Metrics {
  return Object.fromEntries([...fromCalls, ...fromCounters].map((name) => [name, value])) as unknown as Metrics;
}

function addCounter(counter: DetailCounter, metricsOf: (id: number) => Metrics | undefined): void {
  const [own, completer] = [metricsOf(counter.function), metricsOf(counter.completedBy)];
  if (own && counter.role === "transfer" && counter.bytes > 0)
    own.blockBytes += counter.bytes / counter.communicatorSize;
  if (!completer || countsCalls(counter) || counter.role === "sentMessage" || counter.role === "transferPart") return;
  completer.requests += counter.count;
  if (counter.role === "receivedMessage") completer.completedBytes += counter.bytes;
}

/** `labels` has the label of each of the profile's functions. */
export function rankSummary({ calls }: Profile, labels: readonly string[], view: RankView): string {
  const metrics = new Map(Object.keys(lines).map((label) => [label, blank(view.recorded ? 0 : Number.NaN)]));
  const byFunction = labels.map((label) => metrics.get(label));
  const metricsOf = (id: number): Metrics | undefined => (id < 0 ? undefined : byFunction[id]);
  for (let row = view.calls.start; row < view.calls.end; row++) {
    const own = metricsOf(calls.function[row]);
    if (!own) continue;
    for (const name of fromCalls) own[name] += calls[name][row];
    if (!view.counters) for (const name of fromCounters) own[name] = Number.NaN;
  }
  for (const counter of view.counters ?? []) addCounter(counter, metricsOf);
  const text = [...metrics].map(
    ([label, own]) => `${label.padStart(10)} calls ${whole(own.count)}\ttime ${lines[label](own)}\n`,
  );
  return `\nactivity on process rank ${view.rank}\n${text.join("")}`;
}
