import { describe, expect, it } from "vitest";
import { siteIn, textTrace } from "../../../test/support/traces.ts";
import { changedRun } from "./changed-run.ts";
import { lengthOf } from "./player.ts";

/** The length of the changed run. `change` gets the id of a path from its name. Steps end at each Allreduce. */
function after(threads, change, spec = {}) {
  const trace = textTrace(threads, spec);
  const ids = [...trace.paths.keys()];
  const path = (site) => ids.find((id) => siteIn(trace, id) === site) ?? -1;
  const stepEnds = Uint8Array.from(ids, (id) => Number(siteIn(trace, id).startsWith("Allreduce")));
  return Number((lengthOf(trace) - changedRun(trace, stepEnds, change(path)).savedSeconds).toFixed(4));
}

/** Ranks compute for the given times, and then all join an Allreduce, which takes no time. */
function steps(...works: number[][]) {
  const threads = works[0].map(() => []);
  let now = 0;
  for (const [step, work] of works.entries()) {
    const end = now + Math.max(...work);
    for (const [rank, seconds] of work.entries())
      threads[rank].push(`${now + seconds}..${end} Allreduce:1 collective tag=${step + 1} receivedBytes=8`);
    now = end;
  }
  return threads;
}

const inTurn = [["6..6 Send:1 send peer=1"], ["1..7 Recv:2 receive peer=0", "9..9 Comm_rank:3"]];

describe("faster code", () => {
  it("changes nothing unless asked to", () => {
    expect(after(inTurn, () => ({}))).toBe(9);
  });

  it("gains on the critical path, until another rank takes that over, and nothing off it", () => {
    const faster = (rank, factor) => () => ({ burstFactors: new Map([[rank, new Map([[-1, factor]])]]) });
    expect([after(inTurn, faster(0, 0.5)), after(inTurn, faster(0, 0)), after(inTurn, faster(1, 0))]).toEqual([
      6, 4, 9,
    ]);
  });

  it("is a burst that goes on past local calls", () => {
    const threads = [["1..1 Isend:1", "3..4 Comm_rank:2", "9..9 Isend:3", "11..11 Isend:3"]];
    expect(after(threads, (path) => ({ burstFactors: new Map([[0, new Map([[path("Isend:1"), 0.5]])]]) }))).toBe(7);
  });

  it("is all that runs inside a region, or the time of a call without its waiting", () => {
    const threads = [["2 enter solve", "4 enter inner", "5 leave inner", "6 leave solve", "10..10 Comm_rank:1"]];
    expect(after(threads, () => ({ regionFactors: new Map([[0, 0.25]]) }))).toBe(7);
    expect(after(inTurn, (path) => ({ callFactors: new Map([[path("Recv:2"), 0]]) }))).toBe(8);
  });

  it("meets a receiver that was early before, and is now late for a synchronous send", () => {
    const threads = [["6..6 Ssend:1 send peer=1", "9..9 Comm_rank:3"], ["4..6 Recv:2 receive peer=0"]];
    expect(after(threads, () => ({ burstFactors: new Map([[0, new Map([[-1, 0]])]]) }))).toBe(7);
  });
});

describe("balancing", () => {
  const balance = (ranks) => () => ({ balance: { ranks } });

  it("gives every rank the mean, also one that had no work", () => {
    expect(after(steps([6, 2, 1], [6, 2, 1]), balance())).toBe(6);
    expect(after(steps([6, 0], [6, 0]), balance())).toBe(6);
  });

  it("evens out ranks that take turns in all steps, or in those of the chosen ranks", () => {
    const turns = steps([6, 2], [2, 6]);
    expect(after(turns, balance())).toBe(8);
    expect(after(turns, balance([1]))).toBe(10);
  });

  it("gains nothing where one rank cannot start before the other has finished", () => {
    const threads = [["6..6 Send:1 send peer=1"], ["0..6 Recv:2 receive peer=0", "8..8 Comm_rank:3"]];
    expect(after(threads, balance())).toBe(8);
    expect(after(threads, (path) => ({ unlinked: new Set([path("Recv:2")]) }))).toBe(6);
  });
});

describe("another network", () => {
  const network =
    (latencySeconds, bytesPerSecond, withinHosts = true) =>
    () => ({
      network: { latencySeconds, bytesPerSecond, withinHosts },
    });
  const million = "sentBytes=1000000";

  it("takes latency plus size over bandwidth for a message, in place of the measured time", () => {
    const threads = [[`1..2 Send:1 send peer=1 ${million}`], ["0..2 Recv:2 receive peer=0"]];
    expect(after(threads, network(0.5, 1e5))).toBe(11.5);
    expect(after(threads, network(0.5, 1e5, false))).toBe(2);
  });

  it("queues the messages that leave one rank, and those that reach one", () => {
    const isend = (peer) => `0..0 Isend:1 send peer=${peer} request=${peer + 1} ${million}`;
    const recv = (peer) => `0..0 Recv:2 receive peer=${peer}`;
    expect(after([[isend(1), isend(2)], [recv(0)], [recv(0)]], network(0, 1e6))).toBe(2);
    expect(after([[recv(1), recv(2)], [isend(0)], [isend(0)]], network(0, 1e6))).toBe(2);
  });

  it("keeps the measured latency when only the bandwidth is given", () => {
    const threads = [["0..0 Send:1 send peer=1"], ["0..3 Recv:2 receive peer=0"]];
    expect(after(threads, network(undefined, 1e9))).toBe(3);
  });

  it("takes a round of latency for each doubling of the ranks in a collective", () => {
    expect(after(steps(Array(8).fill(1)), network(2, Number.POSITIVE_INFINITY))).toBe(7);
  });
});
