import { describe, expect, it } from "vitest";
import { replay } from "../../../test/support/replay.ts";

describe("matching", () => {
  it("follows the order of posting, also where an earlier wildcard completes later", async () => {
    const found = await replay([
      [
        "0..0 Irecv:1 post peer=any tag=any request=1",
        "0..0 Irecv:2 post peer=1 request=2",
        "1..9 Wait:3 receive peer=1 request=2",
        "9..9 Wait:4 receive peer=1 request=1",
      ],
      ["3..3 Send:5 send peer=0", "8..8 Send:5 send peer=0"],
    ]);
    expect(found.waits).toEqual(["rank 0 Wait:3 lateSender 1: 7"]);
  });

  it("gives no message to a receive that was cancelled", async () => {
    const found = await replay([
      [
        "0..0 Irecv:1 post peer=1 request=1",
        "1..1 Cancel:2",
        "1..1 Wait:3 cancel request=1",
        "2..6 Recv:4 receive peer=1",
      ],
      ["5..5 Send:5 send peer=0"],
    ]);
    expect(found.waits).toEqual(["rank 0 Recv:4 lateSender 1: 3"]);
  });

  it("gives no receive to a send that was cancelled", async () => {
    const found = await replay([
      ["0..0 Isend:1 send peer=1 request=1", "1..1 Wait:3 cancel request=1", "5..5 Send:5 send peer=1"],
      ["2..6 Recv:4 receive peer=0"],
    ]);
    expect(found.waits).toEqual(["rank 1 Recv:4 lateSender 0: 3"]);
    expect(found.messages).toEqual({ matched: 1, unmatchedSends: 0, unmatchedReceives: 0 });
  });

  it("lets one thread complete what another posted", async () => {
    const found = await replay(
      [["0..0 Irecv:1 post peer=any request=1"], ["1..6 Wait:2 receive peer=1 request=1"], ["5..5 Send:3 send peer=0"]],
      { ranks: [0, 0, 1] },
    );
    expect(found.waits).toEqual(["rank 0 Wait:2 lateSender 1: 4"]);
    expect(found.spans).toEqual(["2: 0..5", "1: 5..6"]);
  });

  it("counts what has no partner, and does not give a later send to an earlier receive", async () => {
    const found = await replay(
      [
        ["1..2 Recv:1 receive peer=1", "3..6 Recv:1 receive peer=1", "7..8 Recv:1 receive peer=2"],
        ["5..5 Send:2 send peer=0", "6..6 Send:2 send peer=0 tag=9", "7..8 Barrier:3 collective tag=1"],
      ],
      { size: 3 },
    );
    expect(found.messages).toEqual({ matched: 1, unmatchedSends: 1, unmatchedReceives: 2 });
    expect(found.waits).toEqual(["rank 0 Recv:1 lateSender 1: 2"]);
    expect(found.untracedRanks).toBe(1);
  });

  it("ends when every rank has received what the next sends only afterwards", async () => {
    const rank = (other) => [`1..2 Recv:1 receive peer=${other}`, `2.5..2.5 Send:2 send peer=${other}`];
    const found = await replay([rank(1), rank(0)], { clock: { method: "system", uncertaintySeconds: null } });
    expect(found.messages).toEqual({ matched: 1, unmatchedSends: 1, unmatchedReceives: 1 });
  });

  it("lengthens calls that the clocks show ending before their partner began", async () => {
    const found = await replay(
      [
        ["1..2 Recv:1 receive peer=1", "3..4 Barrier:2 collective tag=1"],
        ["2.25..2.25 Send:3 send peer=0", "4.125..5 Barrier:2 collective tag=1"],
      ],
      { clock: { method: "measured", uncertaintySeconds: 0.25 } },
    );
    expect(found.clock).toMatchObject({ correctedCalls: 2, largestCorrectionSeconds: 0.25 });
    expect(found.waits).toEqual(["rank 0 Barrier:2 barrier: 1.125", "rank 0 Recv:1 lateSender 1: 1.25"]);
  });

  it("covers the run only up to where the first thread's events stop", async () => {
    const found = await replay(
      [
        ["1..2 Recv:1 receive peer=1", "6..9 Recv:1 receive peer=1"],
        ["2..2 Send:2 send peer=0", "4 stop limit"],
      ],
      { end: 10 },
    );
    expect(found).toMatchObject({ seconds: 4, stop: { rank: 1, seconds: 4, reason: "limit" }, calls: 2 });
    expect(found.messages.unmatchedReceives).toBe(0);
  });
});

describe("root causes", () => {
  it("lie at the start of a chain, whose other ranks only pass the delay on", async () => {
    const stage = (rank, got) => [
      `1..${got} Recv:1 receive peer=${rank - 1}`,
      `${got}..${got} Send:2 send peer=${rank + 1}`,
    ];
    const found = await replay(
      [["1..1 Isend:9", "11..11 Send:2 send peer=1"], stage(1, 11), stage(2, 11), ["1..11 Recv:1 receive peer=2"]].map(
        (lines) => ["1..1 Isend:8", ...lines],
      ),
    );
    expect(found.causes).toEqual(["rank 0 Isend:9 to Send:2: 30"]);
    expect(found.rootCauses[0].directSeconds).toBe(10);
  });

  it("are where a rank took longer than the others, not where it was while they waited", async () => {
    const rank = (setUp) => [`${setUp}..${setUp} Isend:1`, `${setUp + 20}..26 Barrier:2 collective tag=1`];
    const found = await replay([rank(1), rank(6), rank(1)]);
    expect(found.causes).toEqual(["rank 1 - to Isend:1: 10"]);
  });

  it("never begin or end at a local call", async () => {
    const rank = (work) => [
      "1..2 Comm_rank:1",
      `${work}..${work} Type_size:2`,
      `${work}..9 Barrier:3 collective tag=1`,
    ];
    const found = await replay([rank(3), rank(9)]);
    expect([found.causes, found.path]).toEqual([["rank 1 - to Barrier:3: 6"], ["rank 1 - to Barrier:3: 9"]]);
  });

  it("are found behind thousands of later calls", async () => {
    const rank = (delay) => [
      "0..1 Barrier:1 collective tag=1",
      `${2 + delay}..${2 + delay} Isend:2`,
      ...Array.from(
        { length: 5000 },
        (_, call) => `${3 + delay + call}..${3.5 + delay + call} Irecv:${3 + (call % 7)}`,
      ),
      `${5004 + delay}..5100 Barrier:1 collective tag=2`,
    ];
    const found = await replay([rank(0), rank(50)]);
    expect(found.causes[0]).toBe("rank 1 Barrier:1 to Isend:2: 50");
  });

  it("keep their shares where a master passes on the delays of hundreds of workers", async () => {
    const workers = 600;
    const threads: string[][] = Array.from({ length: workers + 1 }, () => []);
    for (let worker = 1; worker <= workers; worker++) {
      const site = worker % 4 === 0 ? 1 : 2;
      threads[worker].push(`${worker}..${worker} Send:${site} send peer=0`);
      threads[0].push(`${worker - 1}..${worker} Recv:3 receive peer=${worker}`);
    }
    threads[0].push(`${workers}..${workers} Send:4 send peer=${workers + 1}`);
    const { rootCauses } = await replay([...threads, [`0..${workers} Recv:5 receive peer=0`]]);
    const passedOn = rootCauses.map(({ seconds, directSeconds }) => (seconds - directSeconds) / workers);
    expect(passedOn).toEqual([expect.closeTo(0.75), expect.closeTo(0.25)]);
  });

  it("leave out a delay that both ranks suffered", async () => {
    const found = await replay([
      ["10..10 Send:1 send peer=1", "10..10 Send:1 send peer=2"],
      ["0..10 Recv:2 receive peer=0", "12..12 Send:3 send peer=2"],
      ["0..10 Recv:2 receive peer=0", "10..12 Recv:4 receive peer=1"],
    ]);
    expect(found.causes).toEqual(["rank 0 - to Send:1: 20", "rank 1 Recv:2 to Send:3: 2"]);
  });
});

describe("the critical path and the ideal network", () => {
  const inTurn = [
    ["4..5 Send:1 send peer=1", "5..16 Recv:2 receive peer=1", "18..18 Comm_rank:5"],
    ["1..6 Recv:3 receive peer=0", "13..14 Send:4 send peer=0"],
  ];

  it("runs through whichever rank the others wait for", async () => {
    const found = await replay(inTurn);
    expect(found.spans).toEqual(["0: 0..4", "1: 4..13", "0: 13..18"]);
    expect(found.path).toEqual([
      "rank 1 Recv:3 to Send:4: 7",
      "rank 0 - to Send:1: 4",
      "rank 0 in Recv:2: 3",
      "rank 0 Recv:2 to -: 2",
      "rank 1 in Recv:3: 2",
    ]);
    expect(found.criticalPath).toMatchObject({ seconds: 18, ranks: [{ seconds: 9 }, { seconds: 9 }] });
  });

  it("ends with the last work, and not in a call that never returned", async () => {
    const found = await replay([["2.. Recv:1"], ["4..4 Comm_rank:2", "7.. Barrier:3"]], { end: 60 });
    expect(found.spans).toEqual(["1: 0..7"]);
    expect(found.seconds).toBe(60);
  });

  it("keeps the order of work and drops the time of transfer", async () => {
    expect(await replay(inTurn)).toMatchObject({ idealSeconds: 13, serialisation: 8 / 13, transfer: 13 / 18 });
  });

  it("holds the sender of a large message until it is asked for, but not that of a small one", async () => {
    const ideal = async (bytes) =>
      (
        await replay([
          [`1..6 Send:1 send peer=1 sentBytes=${bytes}`, "16..16 Comm_rank:2"],
          ["5..6 Recv:3 receive peer=0"],
        ])
      ).idealSeconds;
    expect([await ideal(8), await ideal(2 ** 20)]).toEqual([11, 15]);
  });

  it("holds the sender of a small persistent send that is synchronous", async () => {
    const sender = [
      "1..1 Start:1 send peer=1 request=1 synchronous=1",
      "1..6 Wait:2 complete request=1",
      "16..16 Comm_rank:3",
    ];
    expect((await replay([sender, ["5..6 Recv:4 receive peer=0"]])).idealSeconds).toBe(15);
  });
});

describe("long traces", () => {
  it.each([0, 300])("keep a wildcard's place in the order of posting, with %i calls before it ends", async (calls) => {
    const step = (at, between) => [
      `${at}..${at} Irecv:1 post peer=any request=${at + 1}`,
      `${at}..${at + 5} Recv:2 receive peer=1`,
      ...Array(between).fill(`${at + 5}..${at + 5} Comm_rank:3`),
      `${at + 5}..${at + 5} Wait:4 receive peer=1 request=${at + 1}`,
    ];
    const sends = [1, 4, 11, 14, 21, 24].map((at) => `${at}..${at} Send:5 send peer=0`);
    const found = await replay([[...step(0, 0), ...step(10, calls), ...step(20, 0)], sends]);
    expect(found.waits).toEqual(["rank 0 Recv:2 lateSender 1: 12"]);
    expect(found.messages).toEqual({ matched: 6, unmatchedSends: 0, unmatchedReceives: 0 });
  });

  it("match thousands of messages that are in flight together, each with its own tag", async () => {
    const calls = (text) => Array.from({ length: 5000 }, (_, tag) => `${text} tag=${tag}`);
    const found = await replay([calls("1..1 Send:1 send peer=1"), calls("2..2 Recv:2 receive peer=0").reverse()]);
    expect(found.messages).toEqual({ matched: 5000, unmatchedSends: 0, unmatchedReceives: 0 });
  });
});
