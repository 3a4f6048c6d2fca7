import fc from "fast-check";
import { expect, it } from "vitest";
import { textTrace } from "../../../test/support/traces.ts";
import { LocationSet } from "./location-set.ts";
import { replayTrace } from "./replay.ts";

const patterns = "halo ring blocking polled wildcard probed Allreduce Bcast Reduce halves".split(" ");
const ranks = 10;

/** Rounds in which all ranks do the same, at times that are random but respect cause and effect. */
function program(rounds, random) {
  const lines = Array.from({ length: ranks }, () => []);
  const now = lines.map(() => 0);
  /** Each rank makes a call after some work, and cannot end it before `needs(rank)`. Gives when each began. */
  const all = (text, needs = () => 0) => {
    const starts = now.map((time) => time + random() ** 4);
    for (const [rank, start] of starts.entries()) {
      now[rank] = Math.max(start, needs(rank, starts)) + random() ** 4;
      lines[rank].push(`${start}..${now[rank]} ${text(rank)}`);
    }
    return starts;
  };
  for (const [round, { pattern, shift }] of rounds.entries()) {
    const [from, to] = [(rank) => (rank + shift) % ranks, (rank) => (rank + ranks - shift) % ranks];
    const collective = (more) => `collective tag=${round + 1} receivedBytes=8 ${more}`;
    const latest = (starts, counts = () => true) => Math.max(...starts.filter((_, rank) => counts(rank)));
    if (pattern === "halves") {
      const text = (rank) => `Barrier:1 ${collective(`communicator=${1 + (rank % 2)}`)}`;
      all(text, (rank, starts) => latest(starts, (other) => other % 2 === rank % 2));
    } else if (/^[A-Z]/.test(pattern)) {
      const needs = (rank, starts) =>
        pattern === "Bcast" ? starts[shift] : pattern === "Allreduce" || rank === shift ? latest(starts) : 0;
      all(() => `${pattern}:2 ${collective(`peer=${pattern === "Allreduce" ? -1 : shift}`)}`, needs);
    } else if (pattern === "probed" || pattern === "blocking") {
      const sent = all((rank) => `Send:3 send peer=${to(rank)}`);
      const arrival = (rank) => sent[from(rank)];
      if (pattern === "probed") all((rank) => `Probe:4 probe peer=${from(rank)}`, arrival);
      all((rank) => `Recv:5 receive peer=${from(rank)}`, arrival);
    } else if (pattern === "ring") {
      all((rank) => `Irecv:6 post peer=${from(rank)} request=1`);
      const sent = all(
        (rank) => `Send:3 send peer=${to(rank)}`,
        (rank) => now[rank] + 2 * random() ** 4,
      );
      all(
        (rank) => `Wait:10 receive peer=${from(rank)} request=1`,
        (rank) => sent[from(rank)],
      );
    } else {
      all((rank) => `Irecv:6 post peer=${pattern === "wildcard" ? "any" : from(rank)} request=1`);
      const sent = all((rank) => `Isend:7 send peer=${to(rank)} request=2 sentBytes=99999`);
      if (pattern === "polled") all(() => "Test:8 poll count=100000 seconds=0.5");
      const text = (rank) => `Waitall:9 receive peer=${from(rank)} request=1, complete peer=${to(rank)} request=2`;
      all(text, (rank) => sent[from(rank)]);
    }
  }
  return lines;
}

async function findings(trace) {
  const { summary, waits, criticalSpans } = await replayTrace(trace);
  const rounded = (row) => JSON.stringify(row, (_, value) => (typeof value === "number" ? value.toFixed(6) : value));
  const { rootCauses, doubtful: _, ...rest } = summary;
  return {
    summary: rounded(rest),
    causes: rootCauses.flatMap(({ ranks, ...cause }) => ranks.map((share) => rounded([cause, share]))).sort(),
    waits: Array.from(waits.rank, (_, row) => rounded(Object.values(waits).map((column) => column[row]))).sort(),
    criticalSpans,
  };
}

const round = fc.record({ pattern: fc.constantFrom(...patterns), shift: fc.integer({ min: 1, max: ranks - 1 }) });
const half = (first) => ({ name: "", members: [{ first, count: ranks / 2, stride: 2 }], remoteMembers: [] });

it("finds what strict order of time finds, also where a thread's events end in damage", async () => {
  const sameAsStrict = async (rounds, seed, damagedFrom) => {
    const numbers = fc.sample(fc.noBias(fc.integer({ min: 1e5, max: 1e6 })), {
      seed,
      numRuns: 10 * ranks * rounds.length,
    });
    const lines = program(rounds, () => numbers.pop() / 1e6);
    const [lost] = lines[2].splice(damagedFrom);
    if (lost) lines[2].push(`${lost.split("..")[0]} stop damage`);
    const trace = textTrace(lines, { communicators: [half(0), half(1)] });
    // Gaps rule out running ahead.
    expect(await findings(trace)).toEqual(await findings({ ...trace, hasGaps: true }));
  };
  const rounds = fc.array(round, { minLength: 1, maxLength: 25, size: "max" });
  await fc.assert(fc.asyncProperty(rounds, fc.integer(), fc.nat(150), sameAsStrict), { numRuns: 150 });
});

it("takes locations from a set lowest first, and each once", () => {
  const set = new LocationSet(5000);
  for (const location of [4999, 31, 1024, 31, 32]) set.add(location);
  expect([set.take(), set.take(), set.take()]).toEqual([31, 32, 1024]);
  set.add(0);
  expect([set.take(), set.take(), set.take()]).toEqual([0, 4999, -1]);
});
