import { describe, expect, it } from "vitest";
import {
  collective,
  computing,
  explain,
  finalize,
  ibarrier,
  inCall,
  irecv,
  isend,
  iwrite,
  type MadeUp,
  now,
  polling,
  recv,
  send,
  sendrecv,
  snapshotOf,
  verdict,
} from "../../../test/support/snapshot.ts";
import { anyPeer, anyTag } from "../../model/snapshot.ts";
import { explainSnapshot } from "./explain.ts";
import { mostWaitsFor } from "./report.ts";

const times = <T>(length: number, make: (rank: number) => T) => Array.from({ length }, (_, rank) => make(rank));
const killed = (ranks: MadeUp[]) => ranks.map((rank) => ({ ...rank, alive: false }));
const barrier = () => collective("Barrier");
const big = { bytes: 1e6 };

describe("messages", () => {
  it("finds cycles of sends, of receives and of one rank", async () => {
    expect(await verdict([send(1), send(0)])).toBe("deadlock 0,1");
    expect(await verdict([inCall("Wait", irecv(1)), inCall("Wait", irecv(0))])).toBe("deadlock 0,1");
    expect((await explain([recv(0), computing])).summary).toMatch(/^Rank 0 is waiting for itself/);
  });

  it("blames a ring, and not those queued behind it", async () => {
    const report = await explain([...times(3, (rank) => recv((rank + 1) % 3)), recv(0), recv(anyPeer), barrier()]);
    expect(report).toMatchObject({ verdict: "deadlock", culprits: [0, 1, 2], cycle: [0, 1, 2] });
    expect(report.groups.map(({ ranks }) => ranks)).toEqual([[0, 1, 2], [3, 4], [5]]);
    expect(report.edges.filter((edge) => edge.inCycle)).toEqual([{ from: 0, to: 0, needs: "all", inCycle: true }]);
    expect(report.ranks[4].waitsFor).toEqual([0, 1, 2, 3, 5]);
  });

  it("names each of two deadlocks, also while other ranks work", async () => {
    const report = await explain([recv(1), recv(0), send(3), send(2), { ...computing, seconds: 0 }]);
    expect(report.culprits).toEqual([0, 1, 2, 3]);
    expect(report.summary).toContain("Another deadlock: Ranks 2-3 are waiting for each other");
    expect(report.hints).toEqual([expect.stringMatching(/must send first/), expect.stringMatching(/sends before/)]);
  });

  it("names a second deadlock that also waits for the first, but no rank that the first alone holds up", async () => {
    const first = [recv(1), recv(0)];
    expect(await verdict([...first, inCall("Waitall", irecv(3), irecv(0)), recv(2)])).toBe("deadlock 0,1,2,3");
    expect(await verdict([...first, inCall("Waitany", irecv(3), irecv(0)), recv(2)])).toBe("deadlock 0,1");
    expect(await verdict([...first, recv(anyPeer), recv(2)])).toBe("deadlock 0,1");
    expect(await verdict([...first, barrier(), barrier(), recv(2)])).toBe("deadlock 0,1,4");
    const rows = [0, 3].map((rank) => ({ first: rank, count: 3, stride: 1 }));
    const row = (communicator: number) => [...times(2, () => collective("Allreduce", { communicator })), barrier()];
    expect(await verdict([...row(1), ...row(2)], { others: rows })).toBe("deadlock 2,5");
  });

  it("takes a matched pair for a transfer, however long it lasts", async () => {
    expect(await verdict([send(1), recv(0), barrier()].map((rank) => ({ ...rank, seconds: 900 })))).toBe("progressing");
    expect(await verdict([sendrecv(1, 1), sendrecv(0, 0)])).toBe("progressing");
    expect(
      await verdict([inCall("Waitall", irecv(1), isend(1, big)), inCall("Waitall", irecv(0), isend(0, big))]),
    ).toBe("progressing");
  });

  it("does not wait for a request of a Waitall that has been matched", async () => {
    const report = await explain([inCall("Waitall", irecv(1), irecv(2)), { ...recv(0), sent: [{ to: 0 }] }, computing]);
    expect(report).toMatchObject({ verdict: "waiting", culprits: [2] });
    expect(report.ranks[0].waitsFor).toEqual([2]);
    expect(report.groups[1].requests.map(({ detail, matched }) => [detail, matched])).toEqual([
      ["from rank 2, tag 0, on MPI_COMM_WORLD", false],
      ["from rank 1, tag 0, on MPI_COMM_WORLD", true],
    ]);
  });

  it("does not trust a guessed tag where messages were received out of order", async () => {
    const sender = {
      ...recv(0),
      sent: [
        { to: 0, tag: 2 },
        { to: 0, tag: 1 },
      ],
    };
    const receiver = { ...inCall("Waitall", irecv(1, { tag: 2 }), irecv(2)), received: { 1: 1 } };
    expect(await verdict([receiver, sender, computing])).toBe("waiting 2");
  });

  it("needs all of a Waitall, but only one of a Waitany or a wildcard", async () => {
    expect(await verdict([inCall("Waitall", irecv(1), irecv(2)), recv(0), computing])).toBe("deadlock 0,1");
    expect(await verdict([inCall("Waitany", irecv(1), irecv(2)), recv(0), computing])).toBe("waiting 2");
    expect(await verdict([inCall("Waitany", irecv(1), irecv(2)), recv(0), recv(0)])).toBe("deadlock 0,1,2");
    expect(await verdict([inCall("Waitany", irecv(1), iwrite()), recv(0)])).toBe("progressing");
    expect(await verdict([recv(anyPeer), recv(0), computing])).toBe("waiting 2");
    expect(await verdict([recv(anyPeer, { tag: anyTag }), recv(0), recv(0)])).toBe("deadlock 0,1,2");
  });

  it("keeps a wildcard to its communicator", async () => {
    const others = [{ first: 0, count: 2, stride: 1 }];
    expect(await verdict([recv(anyPeer, { communicator: 1 }), recv(0), computing], { others })).toBe("deadlock 0,1");
  });

  it("allows that a pending send was buffered", async () => {
    expect(await verdict([inCall("Waitall", isend(1, big), irecv(2)), recv(0, { tag: 5 }), computing])).toBe(
      "waiting 2",
    );
  });

  it("blames a rank that stays outside MPI with half a transfer", async () => {
    expect(await verdict([send(1), { ...computing, besides: [irecv(0, big)] }])).toBe("waiting 1");
  });

  it("points out another tag, communicator or sender", async () => {
    const hints = (sent: MadeUp["sent"], asks = recv(0, { tag: 2 })) =>
      explain([{ ...finalize(), sent }, asks, finalize()], { others: [{ first: 0, count: 2, stride: 1 }] });
    expect(await hints([{ to: 1, tag: 1 }])).toMatchObject({
      culprits: [0, 1],
      hints: [
        "Possible mismatch: rank 1 asks for a message with tag 2 (MPI_Recv at app.c:2), but rank 0 sent it one with tag 1 (MPI_Send at app.c:1).",
      ],
    });
    expect((await hints([{ to: 1, tag: 2, communicator: 1 }])).hints[0]).toMatch(/on MPI_COMM_WORLD .* one on comm1/);
    expect((await hints([{ to: 1, tag: 2 }], recv(2, { tag: 2 }))).hints[0]).toMatch(/from rank 2 .* but rank 0 sent/);
  });

  it("gives a buffered message of doubtful tag the time to arrive", async () => {
    const ranks = (seconds: number) => [
      { ...recv(1), sent: [{ to: 1, tag: 1, bytes: 1e9, count: 2 }], seconds },
      { ...recv(0, { tag: 2 }), received: { 0: 1 }, seconds },
    ];
    expect(await verdict(ranks(10))).not.toMatch(/deadlock/);
    expect(await verdict(ranks(200))).toBe("deadlock 0,1");
  });
});

describe("collectives", () => {
  it("blames those that have not joined", async () => {
    const report = await explain([barrier(), barrier(), recv(0), barrier()]);
    expect(report).toMatchObject({ verdict: "deadlock", culprits: [2], cycle: [2, 0] });
    expect(report.ranks.map(({ waitsFor }) => waitsFor)).toEqual([[2], [2], [0], [2]]);
    expect(await verdict([barrier(), finalize(), barrier()])).toBe("deadlock 1");
    expect(await verdict([barrier(), finalize()])).toBe("deadlock 1");
    expect(await verdict([barrier(), finalize(), finalize()])).toBe("deadlock 0");
    expect(await verdict([barrier(), computing, barrier()])).toBe("waiting 1");
  });

  it("blames the smaller side of a mismatch, in function or in root", async () => {
    const report = await explain([collective("Allreduce"), barrier(), barrier()]);
    expect(report.culprits).toEqual([0]);
    expect(report.hints[0]).toContain("is MPI_Barrier for the others, but MPI_Allreduce for rank 0");
    const bcast = (peer: number) => collective("Bcast", { peer });
    expect(await verdict([barrier(), barrier(), barrier(), bcast(0), bcast(0)])).toBe("deadlock 3,4");
    expect(await verdict([barrier(), barrier(), bcast(0), bcast(0), bcast(0)])).toBe("deadlock 0,1");
    expect((await explain([bcast(2), bcast(2), bcast(0)])).hints[0]).toContain(
      "has root 2 for the others, but root 0 for rank 2",
    );
  });

  it("sees that a rank went past by way of another function", async () => {
    expect(await verdict([{ ...finalize(), done: { Bcast: 1 } }, barrier(), barrier()])).toBe("deadlock 0");
    expect(await verdict([{ ...finalize(), done: { Allreduce: 1 } }, collective("Allreduce")])).toBe("progressing");
  });

  it("calls a collective that all have joined progress", async () => {
    expect(await verdict(times(3, () => collective("Allreduce")))).toBe("progressing");
    expect(await verdict(times(3, finalize))).toBe("progressing");
  });

  it("does not assume that every collective waits for everyone", async () => {
    const bcast = () => collective("Bcast", { peer: 0 });
    expect(await verdict([computing, bcast(), recv(1)])).toBe("waiting 0");
    expect(await verdict([computing, collective("Alltoallv"), recv(1)])).toBe("waiting 0");
    expect(await verdict([computing, barrier(), recv(1)])).toBe("deadlock 2");
  });

  it("counts a nonblocking collective as joined once started", async () => {
    const waits = () => inCall("Wait", ibarrier());
    expect(await verdict([waits(), waits(), recv(0)])).toBe("deadlock 2");
    expect(await verdict([waits(), waits(), { ...recv(0), besides: [ibarrier()] }])).toBe("progressing");
    expect(await verdict([waits(), waits(), barrier()])).toBe("deadlock 2");
  });

  it("finds the rank that skipped a collective of its row", async () => {
    const row = () => collective("Allreduce", { communicator: 1 });
    const ranks = [row(), row(), ...times(4, barrier)];
    expect(await verdict(ranks, { others: [{ first: 0, count: 3, stride: 1 }] })).toBe("deadlock 2");
  });

  it("blames a master that finalized before its workers were done", async () => {
    expect(await verdict([finalize(), recv(0), recv(0), recv(0)])).toBe("deadlock 0");
    expect(await verdict([recv(anyPeer), finalize(), finalize()])).toBe("deadlock 0");
  });
});

describe("ranks that may yet act", () => {
  it("never calls it a deadlock while another thread is outside MPI", async () => {
    for (const threaded of [{ otherThread: computing }, { hiddenThreads: true }]) {
      const report = await explain([{ ...recv(1), ...threaded }, recv(0)]);
      expect(report.verdict).toBe("waiting");
      expect(report.hints.at(-1)).toContain("Another thread of rank 0");
    }
    expect(await verdict([{ ...recv(1), otherThread: recv(2) }, recv(0), computing])).toBe("waiting 2");
    expect(await verdict([{ ...recv(1), otherThread: recv(1, { tag: 1 }) }, recv(0)])).toBe("deadlock 0,1");
  });

  it("never calls a polling loop a deadlock", async () => {
    const both = await explain([polling("Test", irecv(1)), polling("Test", irecv(0))]);
    expect(both.verdict).toBe("progressing");
    expect(both.hints.at(-1)).toContain("may be working in between");
    expect(await verdict([polling("Test", irecv(1)), recv(0)])).toBe("waiting 0,1");
    expect(await verdict([polling("Test", irecv(1)), computing, recv(0)])).toBe("waiting 1");
    expect(await verdict([polling("Test", irecv(anyPeer)), recv(0)])).toBe("waiting 0");
    expect(await verdict(times(3, () => polling("Test", irecv(anyPeer))))).toBe("progressing");
  });

  it("assumes nothing of a rank without the probe, or in a call whose needs are unknown", async () => {
    const report = await explain([recv(anyPeer), recv(0), null]);
    expect(report).toMatchObject({ verdict: "waiting", culprits: [2] });
    expect(report.notes[0]).toContain("Nothing is known of rank 2");
    expect(await verdict([barrier(), null])).toBe("waiting 1");
    expect(await verdict([inCall("Win_lock"), recv(0)])).toBe("progressing");
  });
});

describe("time", () => {
  it("calls a wait ordinary if it is short, or like earlier ones", async () => {
    expect(await verdict([{ ...barrier(), seconds: 0.4 }, computing])).toBe("progressing");
    expect(await verdict([{ ...barrier(), longestSeconds: 8 }, computing])).toBe("progressing");
    expect(await verdict([{ ...barrier(), longestSeconds: 4 }, computing])).toBe("waiting 1");
    expect(await verdict([barrier(), { ...computing, seconds: 0.01 }])).toBe("progressing");
  });

  it("does not call a job deadlocked that was killed as its ranks entered their calls", async () => {
    const report = await explain(killed([recv(1), { ...recv(0), seconds: 0.1 }]));
    expect(report).toMatchObject({ verdict: "progressing", job: "gone" });
    expect(report.summary).toContain("only just begun");
  });

  it("needs the copies of two hosts to show the same moment", async () => {
    const ranks = (age: number) => [{ ...recv(1), host: 1, seenUntil: now - age }, recv(0)];
    expect(await verdict(ranks(30), { copySeconds: 60 })).toBe("progressing");
    const report = await explain(ranks(4), { copySeconds: 60, dataAgeSeconds: 4 });
    expect(report).toMatchObject({ verdict: "deadlock", deadlockSeconds: 6 });
    expect(report.notes[0]).toContain("4.00 s ago");
  });
});

describe("ranks that have stopped", () => {
  it("blames the rank that died before the others", async () => {
    const report = await explain(killed([barrier(), { ...computing, seenUntil: now - 1.5 }, computing]));
    expect(report).toMatchObject({ verdict: "waiting", culprits: [1], firstFailure: 1 });
    expect(report.ranks[1]).toMatchObject({ state: "dead", function: null, line: 11 });
    expect(await verdict([barrier(), { ...barrier(), alive: false }])).toBe("waiting 1");
  });

  it("blames the first of two that aborted", async () => {
    const abort = (seenUntil: number): MadeUp => ({ ...inCall("Abort"), stage: "aborted", abortCode: 7, seenUntil });
    const report = await explain(killed([abort(now - 0.01), barrier(), abort(now - 0.02)]));
    expect(report.culprits).toEqual([2]);
    expect(report.summary).toMatch(/^Rank 2 called MPI_Abort at app.c:17 with code 7\./);
  });

  it("looks outside MPI for a crash that took all ranks at once", async () => {
    const ranks = killed([
      { ...barrier(), seconds: 0, longestSeconds: 0.1 },
      { ...computing, seconds: 0 },
    ]);
    expect(await verdict(ranks)).toBe("progressing");
    expect((await explain(ranks, { crashSignal: "SIGSEGV" })).summary).toContain("SIGSEGV, most likely in rank 1");
  });

  it("still finds the hang for which one rank was killed", async () => {
    expect(await verdict(killed([{ ...recv(1), seenUntil: now - 2 }, recv(0)]))).toBe("deadlock 0,1");
    expect(await verdict(killed([{ ...recv(1), seenUntil: now - 2 }, computing]))).toBe("waiting 1");
  });

  it("names no culprit from a copy that is older than the end, unless it holds a proven deadlock", async () => {
    const stale = (ranks: MadeUp[]) => killed(ranks).map((rank) => ({ ...rank, stale: true }));
    const report = await explain(stale([barrier(), computing]), { crashSignal: "SIGSEGV" });
    expect(report.culprits).toEqual([]);
    expect(report.summary).toMatch(/^The job ended with SIGSEGV before .* cannot say which rank/);
    expect(await verdict(stale([barrier(), { ...computing, seenUntil: now - 1 }]))).toBe("waiting");
    expect(await verdict(stale([recv(1), recv(0)]))).toBe("deadlock 0,1");
  });

  it("tells a stopped rank from a dead one, and says for how long", async () => {
    const stopped = { ...barrier(), stopped: true, seenUntil: now - 30, seconds: 0 };
    const report = await explain([barrier(), stopped]);
    expect(report).toMatchObject({ verdict: "waiting", culprits: [1], stoppedSeconds: 30, firstFailure: null });
    expect(report.summary).toMatch(/^Rank 1 has been stopped for 30.0 s, since 00:16:10,/);
    expect(await explain([stopped, stopped])).toMatchObject({ culprits: [0, 1], quietSeconds: 30, job: "running" });
  });

  it("says where a rank outside MPI is only from a sample that was taken since its last call", async () => {
    const stacks = [[{ symbol: "solve", file: "/src/app.c", line: 70, module: "app", offset: 1 }]];
    const sampledAt = (takenAt: number) =>
      explain([recv(1), { ...computing, sample: { stack: 0, state: "running", takenAt } }], { stacks });
    expect((await sampledAt(now - 1)).summary).toContain(
      "after MPI_Barrier at app.c:11 (last seen in solve at app.c:70)",
    );
    const old = await sampledAt(now - 11);
    expect(old.summary).not.toContain("solve");
    expect(old.ranks[1]).toMatchObject({ frames: stacks[0], sampleAgeSeconds: 11 });
  });

  it("knows a finished rank, and a finished job", async () => {
    const finished: MadeUp = { ...computing, stage: "finished", alive: false };
    expect(await verdict([recv(1), finished])).toBe("waiting 1");
    expect(await explain([finished, finished])).toMatchObject({ verdict: "finished", job: "finished", notes: [] });
    expect(await explain([finished, finished, null])).toMatchObject({
      verdict: "finished",
      notes: [expect.stringContaining("Nothing is known of rank 2")],
    });
  });
});

describe("size", () => {
  const size = 40_000;

  it("follows a ring of any length", async () => {
    const report = await explain(times(size, (rank) => recv((rank + 1) % size)));
    expect([report.culprits.length, report.cycle.length, report.groups.length]).toEqual([size, size, 1]);
  });

  it("stays linear when half the ranks wait for the other half", async () => {
    const report = await explain(times(size, (rank) => (rank % 2 ? barrier() : rank % 4 ? recv(anyPeer) : computing)));
    expect(report.culprits.length).toBe(size / 4);
    expect([report.ranks[1].waitsFor.length, report.ranks[1].waitsForCount]).toEqual([mostWaitsFor, size / 2]);
    expect(report.edges.length).toBe(5);
  });
});

it("tells of its progress through the ranks, and stops there when asked", async () => {
  const snapshot = snapshotOf(times(1000, (rank) => inCall("Wait", irecv((rank + 1) % 1000))));
  const controller = new AbortController();
  const heard: number[] = [];
  const onProgress = (_: string, done: number) => {
    heard.push(done);
    if (done > 0) controller.abort();
  };
  await expect(explainSnapshot(snapshot, { signal: controller.signal, onProgress })).rejects.toThrow(/abort/);
  expect(heard).toEqual([0, 256]);
});
