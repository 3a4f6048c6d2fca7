import { buffer } from "node:stream/consumers";
import { describe, expect, it } from "vitest";
import { scratch } from "../../test/support/mpi.ts";
import { hasTraceProcessor, loadTrace } from "../../test/support/trace-processor.ts";
import { printOtf2, readPerfetto } from "../../test/support/trace-readers.ts";
import { textTrace, traceRows } from "../../test/support/traces.ts";
import { ResolvedWindow } from "../analysis/trace/window.ts";
import { writeArchive } from "./otf2/write.ts";
import { perfettoOf } from "./perfetto.ts";

const reversed = { name: "reversed", members: [{ first: 2, count: 3, stride: -1 }], remoteMembers: [] };
const broadcast = (times, bytes) => `${times} Bcast:9 collective tag=1 peer=2 communicator=1 ${bytes}=5000000000`;
const trace = textTrace(
  [
    [
      '0 enter "<solve> é',
      "1..2 Isend:1 send peer=2 tag=7 communicator=1 request=4 sentBytes=64",
      "2..3 Wait:2 complete peer=2 tag=7 communicator=1 request=4",
      '4 leave "<solve> é',
      broadcast("6..9", "receivedBytes"),
    ],
    ["5..5.5 Send:3 send peer=2 sentBytes=8", broadcast("7..9", "receivedBytes")],
    [
      "0..0 Irecv:4 post peer=any tag=any communicator=1 request=1",
      "0.5..2 Wait:5 receive peer=0 tag=7 communicator=1 request=1 receivedBytes=64",
      "3..6 Recv:6 receive peer=1 receivedBytes=8",
      broadcast("8..9", "sentBytes"),
    ],
    ["1..2 Test:7 poll count=40 seconds=0.5"],
  ],
  { ranks: [0, 1, 2, 2], communicators: [reversed] },
);

describe("the tables", () => {
  const { events, messages } = traceRows(trace);

  it("hold every call and region", () => {
    expect(events).toHaveLength(11);
    expect(events.find((row) => row.name === "MPI_Recv")).toMatchObject({
      ...{ rank: 2, kind: "call", startSeconds: 3, endSeconds: 6, peer: 1, tag: 0, receivedBytes: 8 },
      ...{ waitSeconds: 2, waitKind: "lateSender", waitedFor: 1 },
    });
    expect(events.find((row) => row.kind === "polls")).toMatchObject({ rank: 2, thread: 1, count: 40 });
    expect(events.find((row) => row.kind === "region")).toMatchObject({ name: '"<solve> é', waitSeconds: null });
  });

  it("hold every matched message", () => {
    expect(messages).toMatchObject([
      { id: 1, sender: 0, receiver: 2, tag: 7, bytes: 64, sentSeconds: 1, receivedSeconds: 2 },
      { id: 2, sender: 1, receiver: 2, tag: 0, bytes: 8, sentSeconds: 5, receivedSeconds: 6 },
    ]);
  });
});

describe("Perfetto", () => {
  const read = async (window) => readPerfetto(await buffer(perfettoOf(new ResolvedWindow(trace, window), {})));
  const arrows = ({ flows }) => flows.map(({ from, to }) => `${from.thread} ${from.name} > ${to.thread} ${to.name}`);

  it("has nested slices, and an arrow for each message", async () => {
    const found = await read({});
    expect(found.slices).toHaveLength(11);
    expect(found.slices.find(({ name }) => name === "MPI_Isend")).toMatchObject({ start: 1e9, end: 2e9, depth: 1 });
    expect(found.slices.find(({ name }) => name === "MPI_Recv").annotations).toEqual({
      ...{ site: "app.c:6", peer: 1, receivedBytes: 8, lateSenderNs: 2e9, waitedFor: 1 },
    });
    expect(arrows(found)).toEqual(["1 rank 0 MPI_Isend > 3 rank 2 MPI_Wait", "2 rank 1 MPI_Send > 3 rank 2 MPI_Recv"]);
  });

  it("loads in the real trace processor, where a late sender's arrow points forwards", async (test) => {
    test.skip(!hasTraceProcessor, "needs npm run matrix");
    const query = await loadTrace(await buffer(perfettoOf(new ResolvedWindow(trace, {}), {})));
    expect(query("select name from stats where value > 0 and severity in ('error', 'data_loss')")).toEqual([]);
    expect(query("select name from slice where name != 'received' and dur >= 0")).toHaveLength(11);
    const arrows = `select printf('%s at %d > %s at %d', a.name, a.ts / 1e9, call.name, b.ts / 1e9) from flow
      join slice a on a.id = slice_out join slice b on b.id = slice_in join slice call on call.id = b.parent_id`;
    expect(query(arrows)).toEqual(["MPI_Isend at 1 > MPI_Wait at 2", "MPI_Send at 5 > MPI_Recv at 6"]);
  });

  it("has no arrow from outside a window", async () => {
    expect(arrows(await read({ fromSeconds: 1.5 }))).toEqual(["2 rank 1 MPI_Send > 3 rank 2 MPI_Recv"]);
    expect(arrows(await read({ ranks: [0, 2] }))).toEqual(["1 rank 0 MPI_Isend > 3 rank 2 MPI_Wait"]);
  });
});

describe("OTF2", () => {
  async function print(source, window, ...flags) {
    const folder = scratch();
    await writeArchive(new ResolvedWindow(source, window), folder, {});
    return printOtf2(folder, ...flags);
  }
  const only = (lines, pattern) => lines.filter((line) => pattern.test(line));

  it("names peers and roots by their rank in the communicator", async () => {
    expect(only(await print(trace, {}), /^MPI_(I?SEND|I?RECV|COLLECTIVE_END 1)/)).toMatchInlineSnapshot(`
      [
        "MPI_IRECV_REQUEST 2 0 Request: 1",
        "MPI_ISEND 0 1000000000 Receiver: 0 ("Thread 0"), Communicator: "reversed", Tag: 7, Length: 64, Request: 4",
        "MPI_IRECV 2 2000000000 Sender: 2 ("Thread 0"), Communicator: "reversed", Tag: 7, Length: 64, Request: 1",
        "MPI_ISEND_COMPLETE 0 3000000000 Request: 4",
        "MPI_SEND 1 5000000000 Receiver: 2 ("Thread 0"), Communicator: "MPI_COMM_WORLD", Tag: 0, Length: 8",
        "MPI_RECV 2 6000000000 Sender: 1 ("Thread 0"), Communicator: "MPI_COMM_WORLD", Tag: 0, Length: 8",
        "MPI_COLLECTIVE_END 1 9000000000 Operation: BCAST, Communicator: "reversed", Root: 0 ("Thread 0"), Sent: 0, Received: 5000000000",
      ]
    `);
  });

  it("holds only the window's ranks, and no half of a message that began before it", async () => {
    const lines = await print(trace, { ranks: [1, 2], fromSeconds: 5.25 }, "-A");
    expect(only(lines, /^LOCATION_GROUP /).map((line) => /"(MPI Rank \d)"/.exec(line)[1])).toEqual([
      "MPI Rank 1",
      "MPI Rank 2",
    ]);
    expect(only(lines, /^MPI_(SEND|RECV)/)).toEqual([]);
    expect(only(lines, /^MPI_COLLECTIVE_END/)).toHaveLength(2);
    expect(only(lines, /^ENTER/)).toHaveLength(only(lines, /^LEAVE/).length);
  });

  it("gives MPI functions, and only them, the source file MPI", async () => {
    const regions = only(await print(trace, {}, "-G"), /^REGION /);
    expect(only(regions, /File: "MPI"/)).toEqual(only(regions, /Name: "MPI_/));
    expect(only(regions, /File: "MPI"/).length).toBeGreaterThan(5);
  });

  it("goes on over many chunks", async () => {
    const calls = (text) => Array.from({ length: 8000 }, (_, at) => `${at}..${at + 0.5} ${text} tag=${at}`);
    const lines = await print(textTrace([calls("Send:1 send peer=1"), calls("Recv:2 receive peer=0")]), {});
    expect(only(lines, /^MPI_RECV/)).toHaveLength(8000);
    expect(only(lines, /^MPI_SEND/).at(-1)).toContain("Tag: 7999");
  });
});
