import { expect, test } from "vitest";
import { at, HostWriter, ticks, writeRun } from "../../../test/support/host-writer.ts";
import { scratch } from "../../../test/support/mpi.ts";
import { regionReport } from "../../analysis/regions.ts";
import { open } from "../../library/open.ts";
import { regionSection } from "../../terminal/sections.ts";
import { region, userCounter, value } from "../layout/regions.ts";

const reportOf = async (host, options) => regionReport((await open(writeRun(scratch(), [host]), options)).profile);

/** Both ranks spend 8 s in `step`: rank 0 computes for 6 s of it, and rank 1 for 2 s. */
function unevenSteps() {
  const host = new HostWriter("n1");
  for (const [number, mpiSeconds] of [2, 6].entries()) {
    const rank = host.rank(number, 2);
    const step = rank.region("step", 8, { count: 4 });
    const halo = rank.region("halo", mpiSeconds + 1, { parent: step, count: 4 });
    const call = rank.path("MPI_Send a.c:1", { region: halo });
    rank.counter({ call, role: "send", peer: 1 - number, count: 4, seconds: mpiSeconds, size: 100 });
    rank.counter({ call: "MPI_Barrier a.c:2", role: "transfer", seconds: 1 });
    rank.add(value, { label: rank.label("cells"), region: halo, amount: 10 });
    rank.add(value, { label: rank.label("widest"), region: halo, maximised: 1, amount: number - 5 });
    rank.add(userCounter, { label: rank.label("queue"), level: -1, cleared: 4 + number, max: 7 - number });
    if (number === 1) rank.region("halo", 0.5);
  }
  return host;
}

test("sums each region over ranks, with the calls inside it", async () => {
  const { tree, counters } = await reportOf(unevenSteps());
  expect(tree.map(({ name, depth, ranks }) => [name, depth, ranks])).toEqual([
    ["step", 0, 2],
    ["halo", 1, 2],
    ["halo", 0, 1],
  ]);
  expect(tree[0]).toMatchObject({
    count: 4,
    exclusiveSeconds: expect.closeTo(3),
    mpiSeconds: expect.closeTo(4),
    share: expect.closeTo(0.8),
    totalSentBytes: 800,
    efficiency: { loadBalance: expect.closeTo(4 / 6), communication: expect.closeTo(6 / 8) },
  });
  expect(tree[1].seconds).toMatchObject({ mean: expect.closeTo(5), minRank: 0, maxRank: 1 });
  expect(tree[1].values.map((each) => each.value)).toEqual([20, -4]);
  expect(counters).toMatchObject([{ name: "queue", ranks: 2, total: 7, max: 7, maxRank: 0 }]);
});

test.each([
  ["halo", [2, 1]],
  ["step/halo", [2]],
  ["step / halo", [2]],
])("narrows to %s", async (name, ranks) => {
  const { tree, counters } = await reportOf(unevenSteps(), { region: name });
  expect(tree).toMatchObject(ranks.map((count) => ({ name: "halo", depth: 0, ranks: count })));
  expect(counters).toEqual([]);
});

test("counts an open region up to the end, without pauses", async () => {
  const host = new HostWriter("n1");
  const process = { pausedTicks: ticks(2), pausedSince: at(9) };
  host.rank(0, 1, { wall: 10, state: "exited", process }).region("open", 1, { since: 4 });
  expect((await reportOf(host)).tree[0].seconds.mean).toBeCloseTo(1 + (9 - 2 - 4));
});

test("keeps the time of a region that was begun again after the last heartbeat", async () => {
  const host = new HostWriter("n1");
  host.rank(0, 1, { wall: 10, state: "exited" }).region("brief", 0.1, { since: 10.2 });
  expect((await reportOf(host)).tree[0].seconds.mean).toBeCloseTo(0.1);
});

test("survives a region that is its own parent, and one without a name", async () => {
  const host = new HostWriter("n1");
  const rank = host.rank(0, 1);
  const looped = rank.region("looped", 1);
  host.set(region, looped, { parent: looped });
  host.set(region, rank.region("lost", 1), { label: 3 });
  expect((await reportOf(host)).tree.map(({ name }) => name)).toEqual(["looped"]);
});

test("shows the longest regions as a tree, and says what it left out", async () => {
  const lines = regionSection({ width: 100, clips: false, colour: false }, await reportOf(unevenSteps()), 2);
  expect(lines.join("\n")).toMatchInlineSnapshot(`
    "Regions
    2 of 3; counts and times are per rank that entered the region; bytes and values cover all ranks
    Region  Ranks  Count    Time  Share  Exclusive  In MPI  Waiting   Sent  Efficiency  Values
    step        2      4  8.00 s    80%     3.00 s  4.00 s   2.00 s  800 B         50%
      halo      2      4  5.00 s    50%     5.00 s  4.00 s   2.00 s  800 B         14%  cells=20  max widest=-4

    Counters
    Counter  Ranks  Total  Least on a rank  Most  Highest level  On rank
    queue        2      7                3     4              7        0"
  `);
});
