import { expect, it } from "vitest";
import { HostWriter } from "../../../test/support/host-writer.ts";
import { HostFile } from "../host/host-file.ts";
import { traceOffset } from "../layout/trace.ts";
import { alignClocks, secondsAt, timingOf } from "./clocks.ts";

/** Rank 1's clock is 500 s ahead of rank 0's, and gains 50 parts in a million. Its time of day is 3 ms ahead. */
const own = (seconds) => Math.round(500e9 + seconds * 1.00005e9);
const reference = (seconds) => Math.round(10e9 + seconds * 1e9);

function align(measuredAt) {
  const [first, second] = [new HostWriter("n1"), new HostWriter("n2")];
  first.rank(0, 2, { process: { originTicks: reference(0), originRealtime: 1e18, initLeft: reference(0) } });
  const rank = second.rank(1, 2, { process: { originTicks: own(0), originRealtime: 1e18 + 3e6, initLeft: own(0.5) } });
  for (const time of measuredAt) {
    rank.add(traceOffset, { sent: own(time - 1e-6), answered: own(time + 3e-6), reference: reference(time) });
  }
  const { clocks, clock } = alignClocks(
    [first, second].map((host) => timingOf(new HostFile(host.name, host.bytes()).processes)),
  );
  return { ...clock, errorAt: (time) => secondsAt(clocks[1], own(time)) - secondsAt(clocks[0], reference(time)) };
}

it("corrects offset and drift to within the uncertainty that it states", () => {
  const { method, uncertaintySeconds, errorAt } = align([0, 1000]);
  expect(method).toBe("measured");
  expect(uncertaintySeconds).toBeCloseTo(2e-6, 8);
  for (const time of [0, 400, 1000]) expect(Math.abs(errorAt(time))).toBeLessThan(uncertaintySeconds);
});

it("follows a chain of comparisons, and adds up their uncertainty", () => {
  const ticksOf = (rank, seconds) => Math.round((100 * rank + 10 + seconds) * 1e9);
  const hosts = [2, 0, 1].map((rank) => {
    const host = new HostWriter(`n${rank}`);
    const process = host.rank(rank, 3, { process: { originTicks: ticksOf(rank, 0), initLeft: ticksOf(rank, 0) } });
    for (const time of rank > 0 ? [0, 1000] : []) {
      const [sent, answered] = [ticksOf(rank, time - 1e-6), ticksOf(rank, time + 1e-6)];
      process.add(traceOffset, { referenceRank: rank - 1, sent, answered, reference: ticksOf(rank - 1, time) });
    }
    return timingOf(new HostFile(host.name, host.bytes()).processes);
  });
  const { clocks, clock } = alignClocks(hosts);
  expect(secondsAt(clocks[0], ticksOf(2, 400))).toBeCloseTo(400, 8);
  expect(clock.uncertaintySeconds).toBeCloseTo(3e-6, 8);
});

it("has only the first offset of a killed run", () => {
  const { method, errorAt } = align([0]);
  expect(method).toBe("initial");
  expect(errorAt(0)).toBeCloseTo(0, 5);
  expect(errorAt(1000)).toBeCloseTo(0.05, 5);
});

it("falls back on the time of day, with no uncertainty to state", () => {
  const { method, uncertaintySeconds, errorAt } = align([]);
  expect([method, uncertaintySeconds]).toEqual(["system", null]);
  expect(errorAt(0)).toBeCloseTo(3e-3, 5);
});
