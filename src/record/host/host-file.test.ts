import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { HostWriter, writeRun } from "../../../test/support/host-writer.ts";
import { scratch } from "../../../test/support/mpi.ts";
import { ringHosts, rowsAsText } from "../../../test/support/sample-run.ts";
import { open } from "../../library/open.ts";
import { counterRecord, frame, limits } from "../layout/calls.ts";
import { chunk, header, text, textTopic } from "../layout/host.ts";
import { record } from "../layout/struct.ts";
import { HostFile } from "./host-file.ts";

/** Ranks 0-2 are on the host that gets damaged. Each has two chunks of one page, after the header's page. */
const hosts = ringHosts([..."aaabbb"]);
const run = writeRun(scratch(), hosts);
const intact = (await open(run)).profile;
const page = 4096;

async function damaged(change) {
  const bytes = Buffer.from(hosts[0].bytes());
  writeFileSync(join(run, "jobs/job/a.host"), change(bytes) ?? bytes);
  return open(run);
}

function expectIntact(profile, keep) {
  expect(rowsAsText(profile, keep)).toEqual(rowsAsText(intact, keep));
}

const notesOf = ({ notes }) => notes.map(({ kind, ranks }) => `${kind} ${ranks ?? ""}`.trim());

describe("damage", () => {
  it("to the header loses no rank", async () => {
    const { profile } = await damaged((bytes) => bytes.fill(0xaa, 0, page));
    expectIntact(profile, () => true);
    expect(profile.notes).toMatchObject([{ kind: "damaged", message: expect.stringContaining("a.host") }]);
  });

  it("by a cut keeps all before it, and names the ranks", async () => {
    const { profile } = await damaged((bytes) => bytes.subarray(0, 4 * page + 100));
    expectIntact(profile, (rank) => rank !== 1 && rank !== 2);
    expect(notesOf(profile)).toEqual(["missing-ranks 2", "damaged 1", "damaged"]);
    expect(profile.notes[0].message).toMatch(/damaged/);
    expect(profile.peers.sentCount[[...profile.peers.rank].indexOf(1)]).toBe(11);
    expect(profile.run.status).toBe("incomplete");
  });

  it("to a chunk's length hides no other chunk", async () => {
    const { profile } = await damaged((bytes) => void bytes.writeUInt32LE(2 ** 31, page + chunk.at.bytes));
    expectIntact(profile, () => true);
  });

  it("by a page of zeros is noticed", async () => {
    const { profile } = await damaged((bytes) => bytes.fill(0, 2 * page, 3 * page));
    expectIntact(profile, (rank) => rank !== 0);
    expect(notesOf(profile)).toEqual(["damaged 0"]);
  });

  it("that makes a loop of callers ends", async () => {
    const refs = new HostFile("", hosts[0].bytes()).processes[0].refs(frame);
    const { profile } = await damaged((bytes) => {
      for (const ref of refs) bytes.writeUInt32LE(ref, 8 * ref + frame.at.caller);
    });
    expect(Math.max(...profile.paths.map(({ frames }) => frames.length))).toBe(limits.walkedFrames);
  });
});

it("steps over records and fields that a later writer added", () => {
  const host = new HostWriter("n1");
  const rank = host.rank(0, 1);
  const longerText = record(text.kind, "text", { topic: "u32", length: "u32", added: "u64", bytes: ["char", 0] });
  host.bytes().writeUInt16LE(longerText.bytes, header.at.recordBytes + 2 * text.kind);
  rank.add(record(200, "future", { value: "u64" }), { value: 5 });
  rank.add(longerText, { topic: textTopic.warning, length: 5, added: 1, bytes: "hello" });
  rank.counter({ call: "MPI_Barrier" });
  const [process] = new HostFile("n1.host", host.bytes()).processes;
  expect([process.damaged, process.refs(counterRecord).length, `${process.texts(textTopic.warning)}`]).toEqual([
    false,
    1,
    "hello",
  ]);
});
