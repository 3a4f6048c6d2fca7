import { describe, expect, it } from "vitest";
import { replay } from "../../../test/support/replay.ts";

describe("waiting", () => {
  it("is the time until a late sender begins, and not the transfer after it", async () => {
    const found = await replay([["1..7 Recv:1 receive peer=1"], ["5..6 Send:2 send peer=0"]]);
    expect(found.waits).toEqual(["rank 0 Recv:1 lateSender 1: 4"]);
    expect(found.messages).toEqual({ matched: 1, unmatchedSends: 0, unmatchedReceives: 0 });
  });

  it("is laid on a late receiver only if the send was still under way", async () => {
    const found = await replay([
      ["1..6 Send:1 send peer=1", "7..8 Send:2 send peer=1"],
      ["5..6 Recv:3 receive peer=0", "9..10 Recv:3 receive peer=0"],
    ]);
    expect(found.waits).toEqual(["rank 0 Send:1 lateReceiver 1: 4"]);
  });

  it("counts a receiver that had posted but was away from MPI", async () => {
    const found = await replay([
      ["2..9 Send:1 send peer=1"],
      ["1..1 Irecv:2 post peer=0 request=1", "8..9 Wait:3 receive peer=0 request=1"],
    ]);
    expect(found.waits).toEqual(["rank 0 Send:1 lateReceiver 1: 6"]);
  });

  it("counts a receiver that comes back to complete its own send, and the receive only later", async () => {
    const found = await replay([
      ["1..1 Start:1 send peer=1 request=1", "2..9 Waitall:2 complete peer=1 request=1"],
      [
        "1..1 Start:3 post peer=0 request=1",
        "1..1 Start:1 send peer=2 request=2",
        "8..9 Waitall:2 complete peer=2 request=2",
        "12..12 Waitall:4 receive peer=0 request=1",
      ],
    ]);
    expect(found.waits).toEqual(["rank 0 Waitall:2 lateReceiver 1: 6"]);
  });

  it("is found in one-sided epochs, for a late target and for a late origin", async () => {
    const found = await replay([
      ["1..5 Win_start:1", "5..5 Put:2 transfer peer=1", "9..9.5 Win_complete:3"],
      ["4..4 Win_post:4", "6..10 Win_wait:5"],
    ]);
    expect(found.waits).toEqual(["rank 0 Win_start:1 oneSided 1: 3", "rank 1 Win_wait:5 oneSided 0: 3"]);
  });

  it("is found for the holder of a lock, and for a target that is away from MPI", async () => {
    const found = await replay([
      ["1..1 Win_lock:1", "1..1 Put:2 transfer peer=2", "5..5 Win_unlock:3"],
      ["2..6 Win_lock:1", "6..6 Put:2 transfer peer=2", "6..10 Win_unlock:3"],
      ["9..10 Recv:4 receive"],
    ]);
    expect(found.waits).toEqual(["rank 1 Win_lock:1 oneSided 0: 3", "rank 1 Win_unlock:3 oneSided 2: 3"]);
  });

  it("lasts until the last Pready of a partitioned send", async () => {
    const found = await replay([
      ["1..1 Start:1 send peer=1 request=1", "3..3 Pready:2", "7..7 Pready:2", "7..8 Wait:3 complete request=1"],
      ["1..1 Start:4 post peer=0 request=1", "2..8 Wait:5 receive peer=0 request=1"],
    ]);
    expect(found.waits).toEqual(["rank 1 Wait:5 lateSender 0: 5"]);
  });

  it("finds none in a large exchange that both ranks begin together", async () => {
    const rank = (peer, end) => [
      `1..1 Irecv:1 post peer=${peer} request=1`,
      `1..${end} Send:2 send peer=${peer}`,
      `${end}..10 Wait:3 receive peer=${peer} request=1`,
    ];
    expect((await replay([rank(1, 8), rank(0, 9)])).waits).toEqual([]);
  });

  it("goes to the last sender of a Waitall, though a receiver turns up just after", async () => {
    const found = await replay([
      [
        "0..0 Irecv:1 post peer=1 request=1",
        "0..0 Irecv:1 post peer=2 request=2",
        "0..0 Isend:2 send peer=1 request=3",
        "1..12 Waitall:3 receive peer=1 request=1, receive peer=2 request=2, complete peer=1 request=3",
      ],
      ["3..3 Send:4 send peer=0", "11.5..12 Recv:5 receive peer=0"],
      ["11..11 Send:4 send peer=0"],
    ]);
    expect(found.waits).toEqual(["rank 0 Waitall:3 lateSender 2: 10"]);
  });

  it("belongs to the probe that found a message, and not to the receive after it", async () => {
    const found = await replay([
      ["1..5 Probe:1 probe peer=1", "5..6 Recv:2 receive peer=1", "6..9 Mprobe:3 claim peer=1 request=1"],
      ["4..4 Send:5 send peer=0", "8..8 Send:5 send peer=0"],
    ]);
    expect(found.waits).toEqual(["rank 0 Mprobe:3 lateSender 1: 2", "rank 0 Probe:1 lateSender 1: 3"]);
  });

  it("takes in the polls before a message was sent, but not the time between them", async () => {
    const found = await replay([
      [
        "0..0 Irecv:1 post peer=1 request=1",
        "1..11 Test:2 poll count=100 seconds=6",
        "11..11 Test:2 receive peer=1 request=1",
      ],
      ["6..6 Send:3 send peer=0"],
    ]);
    expect(found.waits).toEqual(["rank 0 Test:2 lateSender 1: 3"]);
    expect(found.spans).toEqual(["1: 0..6", "0: 6..11"]);
    expect(found.calls).toBe(103);
  });

  it("is split by the shape of a collective", async () => {
    const rank = (barrier, sum, broadcast, reduce) => [
      `${barrier}..3 Barrier:1 collective tag=1`,
      `${sum}..13 Allreduce:2 collective tag=2 receivedBytes=8`,
      `${broadcast} Bcast:3 collective tag=3 peer=0 receivedBytes=8`,
      `${reduce} Reduce:4 collective tag=4 peer=0 receivedBytes=8`,
    ];
    const found = await replay([rank(1, 12, "24..25", "30..39"), rank(2, 10, "21..25", "38..38.5")]);
    expect(found.waitSeconds).toMatchObject({ barrier: 1, allToAll: 2, rooted: 3 + 8, lateSender: 0 });
  });

  it("is found where a nonblocking or persistent collective completes", async () => {
    const rank = (first, second) => [
      "0..0 Allreduce_init:1 collective tag=1",
      `${first}..${first} Start:2 collective tag=1 request=1`,
      `${first}..5 Wait:3 complete request=1`,
      `${second}..${second} Start:2 collective tag=1 request=2`,
      `${second}..9 Wait:3 complete request=2`,
    ];
    const found = await replay([rank(1, 8), rank(4, 6)]);
    expect(found.waits).toEqual(["rank 0 Wait:3 allToAll: 3", "rank 1 Wait:3 allToAll: 2"]);
  });

  it("keeps the collectives of different communicators apart", async () => {
    const pair = (first) => ({ name: "", members: [{ first, count: 2, stride: 1 }], remoteMembers: [] });
    const barrier = (times, communicator) => [`${times} Barrier:1 collective tag=1 communicator=${communicator}`];
    const found = await replay([barrier("1..9", 1), barrier("2..9", 1), barrier("3..9", 2), barrier("8..9", 2)], {
      communicators: [pair(0), pair(2)],
    });
    expect(found.waits).toEqual(["rank 0 Barrier:1 barrier: 1", "rank 2 Barrier:1 barrier: 5"]);
  });

  it("includes a call that never returned", async () => {
    const found = await replay([["2.. Recv:1"], ["3.. Comm_rank:2"]], { end: 10 });
    expect(found.waits).toEqual(["rank 0 Recv:1 unfinished: 8"]);
  });
});
