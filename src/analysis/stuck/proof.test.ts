/** Which deadlocks are proven, and so may end a job. */
import { describe, expect, it } from "vitest";
import {
  collective,
  explain,
  finalize,
  inCall,
  irecv,
  isend,
  type MadeUp,
  recv,
  send,
  type snapshotOf,
  verdict,
} from "../../../test/support/snapshot.ts";
import { anyPeer } from "../../model/snapshot.ts";

const big = { bytes: 1e6 };

describe("proof", () => {
  const proof = async (...given: Parameters<typeof snapshotOf>) => {
    const report = await explain(...given);
    return report.verdict !== "deadlock" ? "none" : report.proven ? "proven" : "likely";
  };

  it("needs to know the tag of every message that can be in flight", async () => {
    const after = (sent: MadeUp["sent"], received: number, asks = recv(0, { tag: 2 })) =>
      proof([
        { ...recv(1), sent },
        { ...asks, received: { 0: received } },
      ]);
    const [once, thrice] = [
      { to: 1, tag: 1 },
      { to: 1, tag: 1, count: 3 },
    ];
    expect(await after([once], 0)).toBe("proven");
    expect(await after([once], 0, recv(anyPeer, { tag: 2 }))).toBe("proven");
    expect(await after([thrice], 3)).toBe("proven");
    expect(await after([thrice], 2)).toBe("likely");
    expect(await after([thrice], 2, recv(anyPeer, { tag: 2 }))).toBe("likely");
    expect(await after([{ to: 1, tag: 2 }, once], 1)).toBe("likely");
    expect(await after([thrice], 2, inCall("Waitall", irecv(0, { tag: 2 }), irecv(0, { tag: 3 })))).toBe("proven");
    expect(await after([thrice], 2, inCall("Waitany", irecv(0, { tag: 2 }), irecv(0, { tag: 3 })))).toBe("likely");
  });

  it("allows the time of the largest message that can be in flight, not of the last", async () => {
    const sent = [
      { to: 1, tag: 2, bytes: 1e9 },
      { to: 1, tag: 1 },
    ];
    expect(
      await proof([
        { ...recv(1), sent },
        { ...recv(0, { tag: 2 }), received: { 0: 1 } },
      ]),
    ).toBe("none");
  });

  it("needs every message to have been counted", async () => {
    expect(await proof([recv(1), { ...recv(0), exact: false }])).toBe("likely");
    expect(await proof([recv(1), { ...recv(0), received: { 0: 1 } }])).toBe("likely");
  });

  it("holds a send against a rank only if no receive fits it, and no other data is moving", async () => {
    expect(await proof([send(1), send(0)])).toBe("proven");
    expect(
      await proof([
        { ...send(1, { tag: 1 }), sent: [{ to: 1, count: 5 }] },
        { ...recv(0), received: { 0: 5 } },
      ]),
    ).toBe("proven");
    const behind = (peer: number) => ({
      ...send(peer),
      besides: [isend(peer, { tag: 1, ...big }), irecv(peer, { tag: 1 })],
    });
    expect(await proof([behind(1), behind(0)])).toBe("likely");
  });

  it("holds a collective against a rank only if its own part needs a missing member", async () => {
    const reduce = (peer: number) => collective("Reduce", { peer });
    expect(await proof([reduce(0), reduce(0), recv(0)])).toBe("proven");
    expect(await proof([recv(1), reduce(0), reduce(0)])).toBe("likely");
    expect(await proof([recv(1), collective("Bcast", { peer: 0 })])).toBe("proven");
    expect(await proof([recv(1), collective("Comm_dup")])).toBe("proven");
    expect(await proof([recv(1), collective("Alltoallv"), collective("Alltoallv")])).toBe("likely");
    expect(await proof([recv(1), { ...finalize(), stage: "running" }])).toBe("none");
  });

  it("blames an added barrier only where the collective itself would not have waited", async () => {
    const added = (name: string, peer = -1) => ({ ...collective(name, { peer }), inAddedBarrier: true });
    const report = await explain([added("Bcast", 0), recv(0)]);
    expect(report).toMatchObject({ verdict: "deadlock", proven: true, culprits: [] });
    expect(report.summary).toMatch(/^The job hangs in a barrier that rankscope added for --probe-waits/);
    expect(await verdict([added("Bcast", 1), recv(0)])).toBe("deadlock 1");
    expect(await verdict([added("Allreduce"), recv(0)])).toBe("deadlock 1");
  });
});
