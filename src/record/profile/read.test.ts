import { describe, expect, it } from "vitest";
import { at, HostWriter, startedAt, startTicks, ticks, writeRun } from "../../../test/support/host-writer.ts";
import { scratch } from "../../../test/support/mpi.ts";
import { detailOf, rowsOf } from "../../../test/support/sample-run.ts";
import { open } from "../../library/open.ts";
import { fullShare, noShare } from "../../model/profile.ts";
import { counterFlag, sizeStatistics, specialPeer } from "../layout/calls.ts";
import { processFlag } from "../layout/host.ts";
import { communicator, object, objectFlag, objectKind, thread } from "../layout/state.ts";

async function read(build, spec = {}, launch = {}, options = {}) {
  const host = new HostWriter("n1");
  build(host.rank(0, 2, spec), host);
  const run = await open(writeRun(scratch(), [host], launch), options);
  return { ...run, ...run.profile, rows: (table) => rowsOf(run.profile, table) };
}

describe("bytes and time", () => {
  it("gives a message's bytes to the call that posted it, and a Wait's time only to peers and sizes", async () => {
    const via = "MPI_Waitall a.c:3";
    const { rows, calls, peers, sizes, paths } = await read((rank) => {
      rank.counter({
        call: "MPI_Irecv a.c:1",
        role: "post",
        peer: specialPeer.any,
        count: 2,
        size: 4096,
        seconds: 0.25,
      });
      rank.counter({ call: "MPI_Isend a.c:2", role: "send", peer: 1, count: 2, size: 100, seconds: 0.5 });
      rank.counter({ call: via, count: 2, size: 8192, seconds: 4 });
      rank.counter({ call: "MPI_Irecv a.c:1", role: "receivedMessage", via, peer: 1, count: 2, size: 10, seconds: 2 });
      rank.counter({ call: "MPI_Isend a.c:2", role: "completedSend", via, peer: 1, count: 2, size: 100, seconds: 2 });
    });
    expect(rows(calls)).toMatchObject([
      { function: "MPI_Irecv", count: 2, seconds: 0.25, minSeconds: 0.125, sentBytes: 0, receivedBytes: 20 },
      { function: "MPI_Isend", count: 2, seconds: 0.5, maxSeconds: 0.25, sentBytes: 200, receivedBytes: 0 },
      { function: "MPI_Waitall", count: 2, seconds: 4, sentBytes: 0, receivedBytes: 0 },
    ]);
    expect(rows(peers)).toMatchObject([
      {
        peer: 1,
        sentCount: 2,
        sentBytes: 200,
        receivedCount: 2,
        receivedBytes: 20,
        sendSeconds: 2.5,
        receiveSeconds: 2,
      },
    ]);
    expect(rows(sizes)).toMatchObject([
      { function: "MPI_Isend", firstClass: 8, count: 2, seconds: 2.5 },
      { function: "MPI_Irecv", firstClass: 5, count: 2, seconds: 2 },
    ]);
    expect(paths[0]).toMatchObject({ count: 2, receivedBytes: 20, sizes: [{ maxBytes: 16, count: 2 }] });
  });

  it("counts Sendrecv once, with two messages", async () => {
    const call = "MPI_Sendrecv a.c:1";
    const { rows, calls, sizes } = await read((rank) => {
      rank.counter({ call, role: "post", peer: 1, size: 16, seconds: 2 });
      rank.counter({ call, role: "sentMessage", peer: 1, size: 8, seconds: 1 });
      rank.counter({ call, role: "receivedMessage", via: call, peer: 1, size: 8, seconds: 1 });
    });
    expect(rows(calls)).toMatchObject([{ count: 1, seconds: 2, sentBytes: 8, receivedBytes: 8 }]);
    expect(rows(sizes)).toMatchObject([{ count: 2, seconds: 2 }]);
  });

  it("counts probing as receiving, from peers that sent something", async () => {
    const { rows, peers } = await read((rank) => {
      for (const peer of [0, 1]) rank.counter({ call: "MPI_Iprobe", role: "emptyPoll", peer, count: 1e6, seconds: 2 });
      rank.counter({ call: "MPI_Iprobe", role: "post", peer: 1, seconds: 1e-6 });
      rank.counter({ call: "MPI_Recv", role: "receive", peer: 1, size: 8, seconds: 1e-6 });
    });
    expect(rows(peers)).toMatchObject([{ peer: 1, receivedCount: 1, receiveSeconds: 2.000002, waitSeconds: 2 }]);
  });

  it("keeps both directions of a transfer, and keeps transfers out of peers", async () => {
    const { rows, calls, peers } = await read((rank) => {
      rank.counter({ call: "MPI_Gather", role: "transfer", peer: 0, count: 3, size: 8, other: 48 });
      rank.counter({
        call: "MPI_Scatter",
        role: "transfer",
        flags: counterFlag.inward,
        peer: 0,
        size: 5e9,
        other: 10e9,
      });
    });
    expect(rows(calls)).toMatchObject([
      { sentBytes: 24, receivedBytes: 48 },
      { sentBytes: 10e9, receivedBytes: 5e9 },
    ]);
    expect(peers.length).toBe(0);
  });

  it("lists peers outside the world, and folded ones, as none", async () => {
    const { rows, peers } = await read((rank) => {
      rank.counter({ call: "MPI_Send", role: "send", peer: specialPeer.outside, size: 1 });
      rank.counter({ call: "MPI_Send", role: "send", peer: specialPeer.overflow, size: 2 });
    });
    expect(rows(peers)).toMatchObject([{ peer: -1, sentCount: 2, sentBytes: 3 }]);
  });

  it("adds up sizes that differ within a class, and gives their spread as detail", async () => {
    const run = await read((rank) => {
      const group = rank.group(1, "world", [[0, 2, 1]]);
      const ref = rank.counter({
        call: "MPI_Recv a.c:1",
        role: "receive",
        flags: counterFlag.wildcard,
        peer: 1,
        group,
        count: 5,
        size: 100,
      });
      rank.add(sizeStatistics, {
        counter: ref,
        count: 2,
        bytes: 230,
        minBytes: 110,
        maxBytes: 120,
        sumOfSquares: 26500,
      });
    });
    expect(run.calls.receivedBytes[0]).toBe(530);
    const counter = { role: "receive", wildcard: true, communicatorSize: 2, bytes: 530, minBytes: 100, maxBytes: 120 };
    expect(await detailOf(run)).toMatchObject([{ rank: 0, counters: [{ ...counter, sumOfSquaredBytes: 56500 }] }]);
  });

  it("tells empty polls apart, and drops paths without cells", async () => {
    const { paths } = await read((rank) => {
      rank.path("MPI_Send unused.c:1");
      rank.counter({ call: "MPI_Test a.c:1", role: "emptyPoll", count: 1e10, seconds: 3 });
      rank.counter({ call: "MPI_Test a.c:1", seconds: 1 });
    });
    expect(paths).toMatchObject([{ count: 1e10 + 1, seconds: 4, emptyCount: 1e10, emptySeconds: 3 }]);
  });
});

describe("a rank's times", () => {
  it("leaves Init and Finalize out of wall and MPI time", async () => {
    const { rows, ranks, run } = await read((rank) => {
      rank.counter({ call: "MPI_Init", seconds: 0.1 });
      rank.counter({ call: "MPI_Barrier", seconds: 4 });
    });
    expect(rows(ranks)[0]).toMatchObject({ wallSeconds: 10, mpiSeconds: 4, initSeconds: 0.1, finalizeSeconds: 0.05 });
    expect(rows(ranks)[1]).toMatchObject({ recorded: 0, wallSeconds: Number.NaN });
    expect(run.startedAt).toBeCloseTo(startedAt, 5);
  });

  it("gives a call that never returned seconds but no count", async () => {
    const { rows, ranks, calls, activity } = await read((rank) => rank.inCall("MPI_Recv a.c:1", 5), {
      state: "running",
    });
    expect(rows(calls)).toMatchObject([{ function: "MPI_Recv", count: 0, seconds: 5, minSeconds: Number.NaN }]);
    expect(rows(ranks)[0]).toMatchObject({ finalized: 0, wallSeconds: 10, mpiSeconds: 5, finalizeSeconds: Number.NaN });
    expect([10, 120, 128].map((bin) => activity.shares[bin])).toEqual([0, fullShare, noShare]);
  });

  it.each([
    [10.2, 10.2],
    [12, 10],
  ])("with the last heartbeat at 10 s and the job's end at %d s, ends at %d s", async (end, wall) => {
    const { ranks } = await read(() => {}, { state: "running" }, { endedAt: startedAt + end });
    expect(ranks.wallSeconds[0]).toBeCloseTo(wall, 5);
  });

  it("keeps a hang in Finalize out of MPI time", async () => {
    const spec = { state: "finalizing", process: { heartbeat: at(70) } };
    const { rows, ranks, calls } = await read((rank) => rank.inCall("MPI_Finalize", 10), spec);
    expect(rows(ranks)[0]).toMatchObject({ wallSeconds: 10, mpiSeconds: 0, finalizeSeconds: 60 });
    expect(rows(calls)).toMatchObject([{ count: 0, seconds: 60 }]);
  });

  it("counts no moment twice when threads are in MPI together", async () => {
    // One thread has been inside since 2 s. Another returned at 6 s, and counted the time up to then.
    const inside = (BigInt(ticks(6.1)) << 10n) + 1n;
    const { ranks, calls } = await read(
      (rank) => rank.inCall("MPI_Recv", 2).add(thread, { tid: 2, entered: at(5), left: at(6), busyTicks: ticks(4) }),
      { state: "running", process: { flags: processFlag.threadMultiple, inside } },
    );
    expect([ranks.mpiSeconds[0], calls.seconds[0]]).toEqual([8, 8]);
  });

  it("puts ranks that started at different times on one axis", async () => {
    const shift = 27;
    const halfBusy = Float32Array.from({ length: 256 }, (_, index) => (index - 127) * 2 ** (shift - 1));
    const { activity } = await read((rank, host) => {
      const shape = { activityShape: 74 * 256 + shift, activity: new Uint8Array(halfBusy.buffer), busyTicks: ticks(5) };
      host.set(thread, rank.thread, shape);
      host.rank(1, 2, { wall: 20, process: { initLeft: startTicks + ticks(15) } });
    });
    const sharesAt = (seconds) =>
      [0, 1].map((rank) => activity.shares[rank * activity.bins + Math.floor(seconds / activity.binSeconds)]);
    expect([5, 12, 17].map(sharesAt)).toEqual([
      [fullShare / 2, noShare],
      [noShare, noShare],
      [noShare, 0],
    ]);
  });
});

describe("objects", () => {
  const hold = (rank) => {
    const made = (call) => rank.counter({ call }) && rank.path(call);
    const [request, type, dup] = ["MPI_Send_init a.c:1", "MPI_Type_vector a.c:2", "MPI_Comm_dup a.c:3"].map(made);
    rank.add(object, { kind: objectKind.send, flags: objectFlag.persistent, madeAt: request });
    rank.add(object, { kind: objectKind.free, madeAt: request });
    for (const madeAt of [type, type, 0]) rank.add(object, { kind: objectKind.type, madeAt });
    for (const [handle, madeAt] of [
      [1, 0],
      [0, dup],
      [2, dup],
    ])
      rank.add(communicator, { handle, madeAt });
  };

  it("finds leaks in finalized ranks only", async () => {
    const { rows, leaks } = await read(hold);
    expect(rows(leaks)).toEqual([
      { rank: 0, kind: 0, path: "MPI_Send_init a.c:1", count: 1 },
      { rank: 0, kind: 2, path: "MPI_Type_vector a.c:2", count: 2 },
      { rank: 0, kind: 1, path: "MPI_Comm_dup a.c:3", count: 1 },
    ]);
    expect((await read(hold, { state: "aborted" })).leaks.length).toBe(0);
  });

  it("merges a communicator over its members, with the time of completing its requests", async () => {
    const { communicators } = await read((first, host) => {
      for (const [rank, name] of [
        [first, ""],
        [host.rank(1, 2), "rows"],
      ]) {
        rank.counter({ call: "MPI_Comm_split a.c:1" });
        const madeAt = rank.path("MPI_Comm_split a.c:1");
        const group = rank.group(7, name, [[1, 2, -1]], { madeAt });
        rank.counter({ call: "MPI_Irecv", role: "post", group, seconds: 1 });
        rank.counter({ call: "MPI_Irecv", role: "receivedMessage", via: "MPI_Wait", peer: 0, group, seconds: 2 });
        rank.counter({ call: "MPI_Barrier", group: rank.group(8, "", [[0, 2, 1]], { madeAt }) });
      }
    });
    expect(communicators).toMatchObject([
      { name: "rows", size: 2, count: 2, seconds: 6, members: [{ first: 1, count: 2, stride: -1 }], madeAt: 0 },
      { name: "MPI_Comm_split at a.c:1", count: 2 },
    ]);
  });

  it('counts communicators beyond the limit as "other"', async () => {
    const { communicators } = await read(
      (rank) => ["MPI_Barrier", "MPI_Type_size"].map((call) => rank.counter({ call, count: 3 })),
      { process: { flags: processFlag.communicatorOverflow } },
    );
    expect(communicators).toMatchObject([{ name: "other", count: 3 }]);
  });
});

it("narrows to a region and those inside it", async () => {
  const build = (rank) => {
    const step = rank.region("step", 6);
    for (const inside of [0, step, rank.region("inner", 2, { parent: step }), rank.region("io", 1)]) {
      rank.counter({
        call: rank.path("MPI_Send a.c:1", { region: inside }),
        role: "send",
        peer: 1,
        size: 8,
        seconds: 1,
      });
    }
  };
  expect((await read(build)).paths.length).toBe(4);
  const run = await read(build, {}, {}, { region: "step" });
  expect([run.run.region, run.paths.length, run.peers.sentBytes[0], run.activity]).toEqual(["step", 2, 16, null]);
  expect(run.rows(run.ranks)[0]).toMatchObject({ wallSeconds: 6, mpiSeconds: 2 });
  expect(run.rows(run.regions)).toMatchObject([
    { mpiSeconds: 2, sentBytes: 16 },
    { mpiSeconds: 1, sentBytes: 8 },
  ]);
  expect((await detailOf(run))[0].counters.length).toBe(2);
});
