import { describe, expect, it, onTestFinished, vi } from "vitest";
import { at, HostWriter, startedAt, writeRun } from "../../../test/support/host-writer.ts";
import { scratch } from "../../../test/support/mpi.ts";
import { follow, stuck } from "../../index.ts";
import { findRun } from "../find/folder.ts";
import { communicator, object, objectFlag, objectKind, requestList } from "../layout/state.ts";
import { readSnapshot } from "./snapshot.ts";

const ended = { endedAt: startedAt + 11 };

function addRank(host: HostWriter, rank: number, size: number, process = {}) {
  const writer = host.rank(rank, size, { state: "running", process });
  const group = writer.group(1, "MPI_COMM_WORLD", [[0, size, 1]]);
  writer.add(communicator, { commClass: group, handle: 1, id: 1, rank });
  return writer;
}

/** Rank 0 is in a Waitall for rank 1, which is receiving from rank 0. */
function deadlocked() {
  const host = new HostWriter("n1");
  const first = addRank(host, 0, 2, { handleBytes: 8 });
  const [request, other, none] = [0x7f00_0000_1000n, 0x7f01_0000_1000n, 0x40n];
  const path = first.path("MPI_Irecv a.c:1");
  const pending = { kind: objectKind.receive, flags: objectFlag.active, path, communicator: 1 };
  first.add(object, { ...pending, handle: request, peer: 1, tag: 3 });
  first.add(object, { ...pending, handle: other, peer: 0, tag: 4 });
  const values = new Uint8Array(BigUint64Array.of(none, request).buffer);
  first.inCall("MPI_Waitall a.c:2", 1, {
    requestCount: 2,
    requestList: first.add(requestList, { capacity: 2, values }),
  });
  first.counter({ call: "MPI_Send a.c:5", role: "send", peer: 1 });
  addRank(host, 1, 2).inCall("MPI_Recv a.c:3", 1, { handle: 1, peer: 0, tag: 9 });
  return host;
}

describe("reading a snapshot", () => {
  it("finds the requests of a Wait call by their whole handles", async () => {
    const report = await stuck(writeRun(scratch(), [deadlocked()], ended));
    expect(report).toMatchObject({ verdict: "deadlock", job: "gone", deadlockSeconds: expect.closeTo(9) });
    expect(report.groups[0].requests).toMatchObject([{ count: 1, detail: "from rank 1, tag 3, on MPI_COMM_WORLD" }]);
  });

  it("takes the peers of an intercommunicator from the other side", async () => {
    const host = new HostWriter("n1");
    for (const rank of [0, 1, 2, 3]) {
      const writer = addRank(host, rank, 4);
      const ranges = [rank & 2, 2 - (rank & 2)].map((first) => [first, 2, 1]);
      const group = writer.group(2, "bridge", ranges, { size: 2, remoteSize: 2, localRanges: 1, remoteRanges: 1 });
      writer.add(communicator, { commClass: group, handle: 2, id: 2 });
      writer.inCall("MPI_Recv a.c:1", 1, { handle: 2, peer: rank % 2 ? -2 : 1 });
    }
    const { ranks } = await stuck(writeRun(scratch(), [host], ended));
    expect(ranks.map(({ waitsFor }) => waitsFor)).toEqual([[3], [2, 3], [1], [0, 1]]);
  });

  it("takes the number of MPI_ANY_SOURCE for a wildcard only in a receive", async () => {
    const host = new HostWriter("n1");
    addRank(host, 0, 2).inCall("MPI_Sendrecv a.c:1", 1, { handle: 1, sendPeer: -2, peer: -2 });
    const { groups } = await stuck(writeRun(scratch(), [host], ended));
    expect(groups.map(({ detail }) => detail)).toContain(
      "to an unknown process, tag 0, from any rank, tag 0, on MPI_COMM_WORLD",
    );
  });

  it("leaves out the arguments of a call that may have been half written", async () => {
    const host = new HostWriter("n1");
    vi.setSystemTime(1000 * (startedAt + 10));
    onTestFinished(() => void vi.useRealTimers());
    addRank(host, 0, 2).inCall("MPI_Recv a.c:1", 9.9, { handle: 1, peer: 1 });
    addRank(host, 1, 2).inCall("MPI_Recv a.c:1", 10.1, { handle: 1, peer: 0 });
    const run = await findRun(writeRun(scratch(), [host]));
    const { ranks } = await readSnapshot(run.jobs[0]);
    expect(ranks.map((state) => [state.alive, state.threads[0].awaits.length])).toEqual([
      [true, 1],
      [true, 0],
    ]);
  });

  it("names a rank that is still in Init, and a job that vanished with nobody to see it", async () => {
    const host = new HostWriter("n1");
    const starting = { rank: -1, size: 0, initLeft: 0, heartbeat: at(10) };
    host.rank(0, 2, { state: "starting", process: starting }).inCall("MPI_Init a.c:1", -0.1);
    const report = await stuck(writeRun(scratch(), [host]));
    expect(report).toMatchObject({ job: "gone", summary: "The job was still starting." });
    expect(report.ranks.map(({ state }) => state)).toEqual(["starting", "unrecorded"]);
  });

  it("takes an exit status for a signal only if no rank chose it", async () => {
    const summary = async (state: "running" | "aborted" | "exited") => {
      const host = new HostWriter("n1");
      host.rank(0, 2, { state });
      addRank(host, 1, 2).inCall("MPI_Barrier a.c:1", 1, { handle: 1 });
      return (await stuck(writeRun(scratch(), [host], { ...ended, exitStatus: 11 }))).summary;
    };
    expect(await summary("running")).toContain("SIGSEGV");
    for (const state of ["aborted", "exited"] as const) expect(await summary(state)).not.toContain("SIG");
  });

  it("explains and follows the one job of several that did not finish", async () => {
    const earlier = new HostWriter("n1");
    earlier.rank(0, 1, { process: { originRealtime: BigInt(startedAt - 60) * 1_000_000_000n } });
    const folder = writeRun(writeRun(scratch(), [earlier], ended, "b"), [deadlocked()], ended, "a");
    expect((await stuck(folder)).notes).toEqual([`This is ${folder}/2, one of the run's jobs.`]);
    const views = [];
    for await (const view of follow(folder)) views.push(view);
    expect(views).toMatchObject([{ path: `${folder}/2`, stuck: { verdict: "deadlock" } }]);
  });

  it.each([
    { size: 2 ** 21, launcherSize: 2 },
    { size: 0, launcherSize: 2 ** 21 },
  ])("does not take a huge world from one damaged record: %o", async (damage) => {
    const host = new HostWriter("n1");
    addRank(host, 0, 2, damage);
    addRank(host, 1, 2, { launcherSize: 0 });
    const run = await findRun(writeRun(scratch(), [host], ended));
    expect((await readSnapshot(run.jobs[0])).ranks.length).toBe(2);
  });
});
