import { describe, expect, test } from "vitest";
import { type CounterSpec, HostWriter, type RankWriter, ticks, writeRun } from "../../../test/support/host-writer.ts";
import { scratch } from "../../../test/support/mpi.ts";
import { open } from "../../library/open.ts";
import { histogramBin, waited } from "../../record/layout/calls.ts";
import { processFlag } from "../../record/layout/host.ts";

const mebibyte = 2 ** 20;
/** What a mebibyte takes here when nobody is late. */
const transfer = 200e-6;
const delay = 10e-3;

type Write = (writer: RankWriter, rank: number, world: number) => void;

async function runOf(size: number, write: Write, { perHost = size, flags = 0 } = {}) {
  const hosts: HostWriter[] = [];
  for (let rank = 0; rank < size; rank++) {
    if (rank % perHost === 0) hosts.push(new HostWriter(`n${hosts.length}`));
    const writer = hosts[hosts.length - 1].rank(rank, size, { process: { flags } });
    write(writer, rank, writer.group(1, "MPI_COMM_WORLD", [[0, size, 1]]));
  }
  return open(writeRun(scratch(), hosts));
}

/** Each rank's waiting, in whole delays. */
async function delaysOf(...args: Parameters<typeof runOf>): Promise<number[]> {
  return [...(await runOf(...args)).profile.ranks.waitSeconds].map((seconds) => Math.round(seconds / delay));
}

/** One counter whose calls took different times, each given as [count, seconds for one]. */
function calls(writer: RankWriter, spec: CounterSpec, ...levels: [number, number][]): void {
  const count = levels.reduce((sum, [count]) => sum + count, 0);
  const seconds = levels.reduce((sum, [count, each]) => sum + count * each, 0);
  const minTicks = ticks(Math.min(...levels.map(([, each]) => each)));
  const counter = writer.counter({
    ...spec,
    count,
    ticks: ticks(seconds),
    minTicks,
    maxTicks: ticks(1),
  } as CounterSpec);
  writer.busyTicks += ticks(seconds);
  writer.counter({ call: "MPI_Comm_rank a.c:1" });
  for (const [count, each] of levels)
    if (each > 4e-6) writer.add(histogramBin, { counter, count, ticks: ticks(count * each) });
}

const send = (peer: number, size = mebibyte): CounterSpec => ({ call: "MPI_Send a.c:2", role: "send", peer, size });
const receive = (peer: number, size = mebibyte): CounterSpec => ({
  call: "MPI_Recv a.c:3",
  role: "receive",
  peer,
  size,
});

describe("blocking messages", () => {
  test.each([
    ["receive", 0, [100, 0]],
    ["send", 1, [0, 100]],
  ])("when every %s waits, the other end gives the baseline", async (_, victim, expected) => {
    const write: Write = (writer, rank) =>
      calls(writer, rank === 0 ? receive(1) : send(0), [100, transfer + (rank === victim ? delay : 0)]);
    expect(await delaysOf(2, write)).toEqual(expected);
  });

  test("the single fastest call is no baseline", async () => {
    const write: Write = (writer, rank) =>
      calls(writer, rank === 0 ? receive(1) : send(0), [1, transfer / 4], [700, transfer], [299, 1.3 * transfer]);
    expect([...(await runOf(2, write)).profile.ranks.waitSeconds]).toEqual([0, 0]);
  });

  test("sizes and the way between hosts have baselines of their own", async () => {
    const write: Write = (writer, rank) => {
      for (const [peer, slowness] of [
        [rank ^ 1, 1],
        [rank ^ 2, 10],
      ]) {
        for (const size of [1, 8]) {
          calls(writer, (peer < rank ? receive : send)(peer, size * mebibyte), [100, slowness * size * transfer]);
        }
      }
    };
    expect(await delaysOf(4, write, { perHost: 2 })).toEqual([0, 0, 0, 0]);
  });

  test("a small send that is slow with cold caches has not waited", async () => {
    const write: Write = (writer, rank) =>
      calls(writer, rank === 0 ? send(1, 8) : receive(0, 8), [100, rank ? 0.2e-6 : 12e-6]);
    expect([...(await runOf(2, write)).profile.ranks.waitSeconds]).toEqual([0, 0]);
  });

  test("with no baseline, waiting is unknown", async () => {
    const write: Write = (writer, rank) => rank === 0 && calls(writer, receive(1, 8), [100, delay]);
    expect(await delaysOf(2, write)).toEqual([Number.NaN, 0]);
  });

  test("a late end that is itself held up still gives the baseline", async () => {
    const write: Write = (writer, rank) =>
      calls(writer, rank === 0 ? send(1, 8) : receive(0, 8), [1, (rank ? 1 : 31) * delay]);
    expect(await delaysOf(2, write)).toEqual([30, 0]);
  });

  test("waiting is told by peer and path, with its count", async () => {
    const { profile } = await runOf(3, (writer, rank) => {
      if (rank > 0) return calls(writer, send(0), [100, transfer]);
      calls(writer, receive(1), [100, transfer]);
      calls(writer, receive(2), [70, transfer], [30, transfer + delay]);
    });
    expect([...profile.peers.waitCount.slice(0, 2)]).toEqual([0, 30]);
    expect(profile.peers.waitSeconds[1]).toBeCloseTo(30 * delay, 3);
    expect([profile.waits.length, profile.waits.rank[0], profile.waits.peer[0], profile.waits.sending[0]]).toEqual([
      1, 0, 2, 0,
    ]);
    expect(profile.paths[profile.waits.path[0]].waitSeconds).toBeCloseTo(30 * delay, 3);
  });

  test("a call that never returned waited all the while", async () => {
    const host = new HostWriter("n1");
    host.rank(0, 1, { state: "running" }).inCall("MPI_Recv a.c:3", 4);
    expect((await open(writeRun(scratch(), [host], { endedAt: 0 }))).profile.ranks.waitSeconds[0]).toBeCloseTo(6);
  });
});

/** 100 steps in which each rank swaps a mebibyte with its partner, and completes both requests by `via`. */
function swap(writer: RankWriter, rank: number, via: string, seconds: number): void {
  const message = { peer: rank ^ 1, count: 100, size: mebibyte };
  writer.counter({ call: "MPI_Irecv a.c:4", role: "post", ...message, seconds: 10e-6 });
  writer.counter({ call: "MPI_Isend a.c:5", role: "send", ...message, seconds: 10e-6 });
  writer.counter({ call: "MPI_Irecv a.c:4", role: "receivedMessage", via, ...message, seconds });
  writer.counter({ call: "MPI_Isend a.c:5", role: "completedSend", via, ...message, seconds: 10e-6 });
}

describe("requests", () => {
  const via = "MPI_Wait a.c:6";
  const waitEach =
    (late: (rank: number) => number): Write =>
    (writer, rank) => {
      const waits = late(rank);
      swap(writer, rank, via, 100 * transfer + waits * delay);
      const levels: [number, number][] = [
        [100 - waits, transfer],
        [waits, transfer + delay],
      ];
      calls(writer, { call: via, size: 2 * mebibyte }, ...levels.filter(([count]) => count > 0));
      calls(writer, { call: via, size: mebibyte }, [100, 0.1e-6]);
    };

  test("of one Wait for each request, the first does the work without waiting", async () => {
    expect([
      ...(
        await runOf(
          2,
          waitEach(() => 0),
        )
      ).profile.ranks.waitSeconds,
    ]).toEqual([0, 0]);
  });

  test("lateness is found whether it stays with a rank or moves", async () => {
    expect(
      await delaysOf(
        2,
        waitEach((rank) => 100 * rank),
      ),
    ).toEqual([0, 100]);
    expect(
      await delaysOf(
        2,
        waitEach(() => 50),
      ),
    ).toEqual([50, 50]);
  });

  test("a polling loop waits for the peer whose message ends it", async () => {
    const poll = "MPI_Test a.c:7";
    const { profile } = await runOf(2, (writer, rank) => {
      swap(writer, rank, poll, 100 * transfer);
      calls(writer, { call: poll, size: 2 * mebibyte }, [100, transfer], [100, 0.1e-6]);
      if (rank === 0) writer.counter({ call: poll, role: "emptyPoll", count: 1e7, seconds: 100 * delay });
    });
    expect([...profile.ranks.waitSeconds].map((seconds) => Math.round(seconds / delay))).toEqual([100, 0]);
    expect([profile.waits.length, profile.waits.peer[0], profile.waits.sending[0]]).toEqual([1, 1, 0]);
  });
});

describe("collectives", () => {
  const allreduce = (group: number, line = 8): CounterSpec => ({
    call: `MPI_Allreduce a.c:${line}`,
    role: "transfer",
    group,
    size: mebibyte,
    other: 100 * mebibyte,
  });

  test("the last to arrive gives the baseline, even from another line", async () => {
    const write: Write = (writer, rank, world) =>
      calls(writer, allreduce(world, rank === 2 ? 9 : 8), [100, transfer + (rank === 2 ? 0 : delay)]);
    expect(await delaysOf(4, write)).toEqual([100, 100, 0, 100]);
  });

  test("lateness that moves between ranks is not taken for the cost", async () => {
    const write: Write = (writer, _, world) => calls(writer, allreduce(world), [25, transfer], [75, transfer + delay]);
    const { profile, detail } = await runOf(4, write);
    const rows = [...profile.calls.waitCount.keys()].filter((row) => profile.calls.waitCount[row] > 0);
    expect(
      rows.map((row) => [profile.calls.waitCount[row], Math.round(profile.calls.waitSeconds[row] / delay)]),
    ).toEqual(Array(4).fill([75, 75]));
    for await (const { rank, counters } of detail()) {
      expect(counters.reduce((sum, counter) => sum + counter.waitSeconds, 0)).toBeCloseTo(
        profile.ranks.waitSeconds[rank],
        9,
      );
    }
  });

  test("a best rank's few slow calls have waited if the ranks differ, and not if all were slow together", async () => {
    const allreduces =
      (secondRankLate: number): Write =>
      (writer, rank, world) =>
        calls(writer, allreduce(world), [999, transfer], [1 + rank * secondRankLate, transfer + 10 * delay]);
    expect(await delaysOf(2, allreduces(0))).toEqual([0, 0]);
    expect(await delaysOf(2, allreduces(1))).toEqual([10, 20]);
  });

  test("the late rank is found outside the sample", async () => {
    const [size, late] = [2048, 200];
    const write: Write = (writer, rank, world) =>
      calls(writer, allreduce(world), [100, transfer + (rank === late ? 0 : delay)]);
    const delays = await delaysOf(size, write, { perHost: 128 });
    expect([delays[late], delays.filter((count) => count === 100).length]).toEqual([0, size - 1]);
  });

  test("a root's larger part of a gather is no waiting, but a late leaf is", async () => {
    const gather =
      (rootWaits: number): Write =>
      (writer, rank, group) => {
        const spec: CounterSpec = { call: "MPI_Gather a.c:9", role: "transfer", group, peer: 0, size: mebibyte };
        if (rank > 0) calls(writer, spec, [100, transfer]);
        else calls(writer, { ...spec, other: 800 * mebibyte }, [100, 8 * transfer + rootWaits]);
      };
    expect((await delaysOf(8, gather(0)))[0]).toBe(0);
    expect((await delaysOf(8, gather(9 * delay)))[0]).toBeGreaterThan(0.95 * 900);
  });

  test("a root's arithmetic is no waiting, but a late leaf is, also where transfers are slow", async () => {
    const reduce =
      (leaf: number, root: number): Write =>
      (writer, rank, group) =>
        calls(writer, { call: "MPI_Reduce a.c:9", role: "transfer", group, peer: 0, size: 2 * mebibyte }, [
          100,
          rank ? leaf : root,
        ]);
    expect(await delaysOf(2, reduce(2 * transfer, 6 * transfer))).toEqual([0, 0]);
    expect(await delaysOf(2, reduce(4e-3, 6e-3))).toEqual([0, 0]);
    expect(await delaysOf(2, reduce(4e-3, 4e-3 + delay))).toEqual([100, 0]);
  });

  test("all leaves may wait for the root in every call", async () => {
    const write: Write = (writer, rank, group) =>
      calls(writer, { call: "MPI_Bcast a.c:9", role: "transfer", group, peer: 0, size: 8 }, [
        100,
        rank ? delay : 0.2e-6,
      ]);
    expect(await delaysOf(4, write)).toEqual([0, 100, 100, 100]);
  });
});

describe("windows and files", () => {
  const write = (group: number): CounterSpec => ({
    call: "MPI_File_write_all a.c:5",
    role: "transfer",
    group,
    size: mebibyte,
  });
  const create = (group: number): CounterSpec => ({ call: "MPI_Win_create a.c:5", group });

  test.each([write, create])("a late rank is waited for, also where lateness moves (%#)", async (spec) => {
    const steady: Write = (writer, rank, world) => calls(writer, spec(world), [100, transfer + (rank ? 0 : delay)]);
    const moving: Write = (writer, _, world) => calls(writer, spec(world), [50, transfer], [50, transfer + delay]);
    expect(await delaysOf(2, steady)).toEqual([100, 0]);
    expect(await delaysOf(2, moving)).toEqual([50, 50]);
  });

  test.each([write, create])("calls that are slow on all ranks at once have not waited (%#)", async (spec) => {
    const uneven: Write = (writer, _, world) => calls(writer, spec(world), [95, transfer], [5, 10 * delay]);
    expect(await delaysOf(2, uneven)).toEqual([0, 0]);
  });

  test("a rank that writes for the others has not waited, but they have", async () => {
    const aggregated: Write = (writer, rank, world) => {
      calls(writer, write(world), [100, transfer + (rank ? 0 : delay)]);
      calls(writer, { call: "MPI_Barrier a.c:6", group: world }, [100, 1e-6 + (rank ? delay : 0)]);
    };
    expect(await delaysOf(2, aggregated)).toEqual([0, 100]);
  });

  test("the end of an epoch waits for a late origin, but not for its data", async () => {
    const epochs =
      (late: number): Write =>
      (writer, rank) => {
        if (rank === 0) return calls(writer, { call: "MPI_Win_wait a.c:6" }, [100, transfer + late]);
        calls(writer, { call: "MPI_Put a.c:5", role: "transfer", peer: 0, size: mebibyte }, [100, 1e-6]);
        calls(writer, { call: "MPI_Win_complete a.c:7" }, [100, transfer]);
      };
    expect(await delaysOf(2, epochs(0))).toEqual([0, 0]);
    expect(await delaysOf(2, epochs(delay))).toEqual([99, 0]);
  });
});

test("probed waits stand as they were measured", async () => {
  const write: Write = (writer) => {
    const counter = writer.counter({ ...receive(0), count: 100, seconds: 1 });
    writer.add(waited, { counter, count: 7, ticks: ticks(0.25) });
  };
  const { profile } = await runOf(1, write, { flags: processFlag.probedReceives });
  expect([profile.run.waitMethod, profile.calls.waitCount[0], profile.ranks.waitSeconds[0]]).toEqual([
    "probed",
    7,
    0.25,
  ]);
});

describe("calls that have no baseline", () => {
  const lateReceives = (writer: RankWriter, rank: number) =>
    calls(writer, rank === 0 ? receive(1) : send(0), [100, transfer + (rank === 0 ? delay : 0)]);

  test.each([
    ["MPI_Buffer_detach", 1e-3, 100],
    ["MPI_Buffer_detach", 5, Number.NaN],
    ["MPI_Win_free", 5, Number.NaN],
    ["MPI_File_write_all", 5, 100],
  ])("waiting in %s is unknown, and with %d s in it the rank's is %d delays", async (name, seconds, delays) => {
    const { profile } = await runOf(2, (writer, rank) => {
      lateReceives(writer, rank);
      if (rank === 0) calls(writer, { call: `${name} a.c:4` }, [1, seconds]);
    });
    expect(profile.paths.find((path) => profile.functions[path.function].name === name).waitSeconds).toBeNaN();
    expect([...profile.ranks.waitSeconds].map((waited) => Math.round(waited / delay))).toEqual([delays, 0]);
  });
});
