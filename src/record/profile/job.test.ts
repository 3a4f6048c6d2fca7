import fc from "fast-check";
import { expect, it } from "vitest";
import { HostWriter, writeRun } from "../../../test/support/host-writer.ts";
import { scratch } from "../../../test/support/mpi.ts";
import { detailOf, ringHosts, rowsAsText, rowsOf } from "../../../test/support/sample-run.ts";
import { writeSyntheticRun } from "../../../test/support/synthetic.ts";
import { report } from "../../library/analyses.ts";
import { open } from "../../library/open.ts";
import { optionalParts } from "../../model/profile.ts";
import { textTopic } from "../layout/host.ts";

function openRanks(ranks, build, options = {}) {
  const host = new HostWriter("n1");
  for (let rank = 0; rank < ranks; rank++) build(host.rank(rank, ranks), rank);
  return open(writeRun(scratch(), [host]), options);
}

it("tells counters apart whatever the order in which each rank made them", async () => {
  const kinds = ["MPI_Send a.c:1", "MPI_Ssend a.c:1"].flatMap((call) =>
    [0, 8, 2 ** 33].map((size) => ({ call, size })),
  );
  const orders = fc.array(fc.shuffledSubarray(kinds, { minLength: 4 }), { minLength: 6, maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(orders, async (cellsOf) => {
      const { profile } = await openRanks(6, (writer, rank) => {
        for (const cell of cellsOf[rank]) writer.counter({ ...cell, role: "send", peer: 0 });
      });
      const classOf = { 0: 0, 8: 4, [2 ** 33]: 34 };
      expect(rowsOf(profile, profile.sizes).map((row) => `${row.rank} ${row.function} ${row.firstClass}`)).toEqual(
        cellsOf.flatMap((cells, rank) =>
          cells.map(({ call, size }) => `${rank} ${call.split(" ")[0]} ${classOf[size]}`),
        ),
      );
    }),
    { numRuns: 25 },
  );
});

it("gives ranks one set of CPUs only where their masks agree", async () => {
  const masks = [[1], [0, 1], [1, 1], [1, 0], [0, 1]];
  const { profile } = await openRanks(5, (writer, rank) => writer.text(textTopic.cpuSet, Uint8Array.from(masks[rank])));
  expect([[...profile.ranks.cpuSet], profile.cpuSets]).toEqual([
    [0, 1, 2, 0, 1],
    [[0], [8], [0, 8]],
  ]);
});

it("reports the same without its optional parts", async () => {
  const chatter = (writer, rank) => {
    const message = { peer: 1 - rank, group: writer.group(1, "world", [[0, 2, 1]]), count: 4e6, size: 8, seconds: 2 };
    writer.counter({ call: "MPI_Send a.c:1", role: "send", ...message });
    writer.counter({ call: "MPI_Recv a.c:2", role: "receive", ...message });
  };
  const [whole, lean] = [await openRanks(2, chatter), await openRanks(2, chatter, { omit: optionalParts })];
  expect(optionalParts.map((part) => [whole.profile[part] === null, lean.profile[part]])).toEqual(
    optionalParts.map(() => [false, null]),
  );
  expect(report(whole).findings).toMatchObject([{ kind: "small-messages" }]);
  expect(report(lean)).toEqual(report(whole));
});

it("reads the same whatever the order of files and processes", async () => {
  const expected = rowsAsText((await open(writeRun(scratch(), ringHosts([..."aaaaaa"])))).profile);
  const withoutHosts = (rows) => rows.map((row) => row.replace(/"host":"\w"/, "")).sort();
  const hosts = fc.array(fc.constantFrom(..."abcd"), { minLength: 6, maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(hosts, fc.shuffledSubarray([0, 1, 2, 3, 4, 5], { minLength: 6 }), async (hostOf, order) => {
      const run = await open(writeRun(scratch(), ringHosts(hostOf, order)));
      expect(withoutHosts(rowsAsText(run.profile))).toEqual(withoutHosts(expected));
      expect([...run.profile.ranks.host].map((host) => run.profile.hosts[host])).toEqual(hostOf);
      expect((await detailOf(run)).map(({ rank }) => rank)).toEqual([0, 1, 2, 3, 4, 5]);
    }),
    { numRuns: 25 },
  );
});

it("reads a job that is larger than its sample", async () => {
  const run = await open(writeSyntheticRun(scratch(), { ranks: 700, ranksPerHost: 64, paths: 20, peers: 4 }));
  const { peers, pathRanks, paths, notes } = run.profile;
  const sum = (column) => column.reduce((total, value) => total + value, 0);
  expect([run.profile.run.status, notes, paths.length, pathRanks.length, peers.length]).toEqual([
    "complete",
    [],
    20,
    14000,
    2800,
  ]);
  expect([sum(peers.sentBytes), sum(peers.receivedBytes)]).toEqual([700 * 3072e3, 700 * 3072e3]);
  const counters = (await detailOf(run)).flatMap((rank) => rank.counters);
  expect(sum(counters.filter(({ role }) => role === "send").map(({ bytes }) => bytes))).toBe(700 * 3072e3);
});

it("gives each rank its own detail where ranks are dealt round more hosts than the sample holds", async () => {
  const hosts = Array.from({ length: 20 }, (_, host) => new HostWriter(`n${host}`));
  const ranks = [...Array(800).keys()];
  for (const rank of ranks)
    hosts[rank % hosts.length].rank(rank, 800).counter({ call: "MPI_Comm_rank", count: rank + 1 });
  const detail = await detailOf(await open(writeRun(scratch(), hosts)));
  expect(detail.map(({ counters }) => counters[0].count - 1)).toEqual(ranks);
});

it("stops when asked to", async () => {
  await expect(open(writeRun(scratch(), ringHosts([..."ab"])), { signal: AbortSignal.abort() })).rejects.toThrow(
    /abort/,
  );
});

it("does not scale samples beyond their thread's CPU time, however long the rank was outside MPI", async () => {
  const { profile } = await openRanks(1, (writer) => writer.sample("a.c:3 solve", 0.3, { cpuNanoseconds: 33e7 }));
  expect(profile.ranks.wallSeconds[0]).toBeGreaterThan(0.5);
  expect(profile.samples.threads.workSeconds[0]).toBeCloseTo(0.33);
});
