import { describe, expect, it } from "vitest";
import { HostWriter, writeRun } from "../../../test/support/host-writer.ts";
import { scratch } from "../../../test/support/mpi.ts";
import { withSamples } from "../../../test/support/samples.ts";
import { open } from "../../index.ts";
import { pulseOf, TotalsHistory, totalsOf } from "./pulse.ts";

/** Each rank sends 100 messages of 8 bytes a second; after 10 s rank 1 enters a barrier and stays there. */
async function profileAt(walls: number[]) {
  const host = new HostWriter("n1");
  for (const [rank, wall] of walls.entries()) {
    const sending = rank === 1 ? Math.min(wall, 10) : wall;
    const writer = host.rank(rank, 2, { wall, state: "running" });
    writer.counter({
      call: "MPI_Send a.c:1",
      role: "send",
      peer: 0,
      count: 100 * sending,
      seconds: sending / 10,
      size: 8,
    });
    if (wall > sending) writer.inCall("MPI_Barrier a.c:2", 10);
  }
  return (await open(writeRun(scratch(), [host]))).profile;
}

describe("pulseOf", () => {
  it("covers only the time between two looks, and counts a call that has not returned", async () => {
    const [before, now] = [await profileAt([10, 10]), await profileAt([12, 12])];
    const pulse = pulseOf(now, totalsOf(now), totalsOf(before));
    expect([...pulse.rankShares]).toEqual([expect.closeTo(0.1), expect.closeTo(1)]);
    expect(pulse).toMatchObject({
      windowSeconds: expect.closeTo(2),
      mpiShare: expect.closeTo(0.55),
      callsPerSecond: expect.closeTo(100),
      sentBytesPerSecond: expect.closeTo(800),
      sites: [
        { function: "MPI_Barrier", share: expect.closeTo(0.5), callsPerSecond: 0 },
        { function: "MPI_Send", share: expect.closeTo(0.05) },
      ],
    });
  });

  it("knows nothing of a rank with no new data, and falls back on the whole run if none has any", async () => {
    const [before, now] = [await profileAt([10, 10]), await profileAt([12, 10])];
    expect(pulseOf(now, totalsOf(now), totalsOf(before)).rankShares[1]).toBeNaN();
    expect(pulseOf(now, totalsOf(now), totalsOf(now))).toMatchObject({ windowSeconds: null, wallSeconds: 12 });
  });
});

it("shows the code that has run lately, and the rank that has most of it", async () => {
  const at = async (wall: number, stacks) => withSamples(await profileAt([wall, wall]), stacks);
  const before = await at(10, "0-1 8 a.c:5:setup\n0 1 a.c:9:solve");
  const now = await at(12, "0 1.2 a.c:9:solve\n1 1 a.c:9:solve\n0-1 8 a.c:5:setup");
  expect(pulseOf(now, totalsOf(now), totalsOf(before)).compute).toMatchObject([
    { symbol: "solve", share: expect.closeTo(0.3), most: { rank: 1, share: expect.closeTo(0.5) } },
  ]);
});

it("TotalsHistory compares with the latest totals that are a window old", () => {
  const history = new TotalsHistory();
  const compared = [0, 1, 2, 3, 4, 5, 6].map((at) => history.add(at, at as never, 4));
  expect(compared).toEqual([undefined, 0, 0, 0, 0, 1, 2]);
});
