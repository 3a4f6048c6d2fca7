import { spawnSync } from "node:child_process";
import { hostname } from "node:os";
import { describe, expect, it } from "vitest";
import { HostWriter, startedAt, writeRun } from "../../../test/support/host-writer.ts";
import { scratch } from "../../../test/support/mpi.ts";
import { open } from "../../library/open.ts";
import { processFlag, textTopic } from "../layout/host.ts";

/** One rank for each of `specs`; `null` leaves it out. */
async function read(specs, { name = "far-away", header = {}, launch = {}, each = (_rank) => {} } = {}) {
  const host = new HostWriter(name, header);
  for (const [rank, spec] of specs.entries()) if (spec) each(host.rank(rank, specs.length, spec));
  const { profile } = await open(writeRun(scratch(), [host], launch));
  return { ...profile.run, notes: profile.notes };
}

const now = () => Date.now() / 1000;
const nanoseconds = (seconds) => BigInt(Math.round(seconds * 1e3)) * 1_000_000n;
/** A rank whose last heartbeat was so many seconds ago. */
const beat = (ago, process = {}) => ({
  state: "running",
  process: { originRealtime: nanoseconds(now() - ago - 10.1), ...process },
});

describe("status", () => {
  it("is complete, without notes, when every rank finalized", async () => {
    const each = (rank) => rank.text(textTopic.library, "MPICH Version:\t4.0.2\nMPICH Release date: never\n");
    const launch = { command: ["mpirun", "a b"], exitStatus: 3 };
    expect(await read([{}, {}], { launch, each })).toMatchObject({
      ...{ status: "complete", notes: [], command: "mpirun 'a b'" },
      ...{ exitStatus: 3, mpi: "MPICH 4.0.2", dataAgeSeconds: null },
    });
  });

  it("is running only while a heartbeat is fresh", async () => {
    expect(await read([{}, beat(-60)])).toMatchObject({ status: "running", notes: [] });
    expect(await read([{}, beat(60)])).toMatchObject({ status: "incomplete", notes: [{ kind: "killed", ranks: [1] }] });
  });

  it("is not running once the launch has seen the job end, unless the job outlived its command", async () => {
    expect((await read([beat(0)], { launch: { endedAt: now() + 1 } })).status).toBe("incomplete");
    expect((await read([beat(-60)], { launch: { endedAt: now() - 100 } })).status).toBe("running");
  });

  it("knows at once that a process of this host is gone", async () => {
    const { pid } = spawnSync("true");
    expect((await read([beat(-60, { pid })], { name: hostname() })).status).toBe("incomplete");
    expect((await read([beat(-60, { pid: process.pid })], { name: hostname() })).status).toBe("running");
  });

  it("allows for the copy interval of staged counters, and says how old they are", async () => {
    const staged = (ago) => ({ header: { staged: 1, copiedAt: nanoseconds(now() - ago), copyInterval: 60e9 } });
    const live = await read([beat(40)], staged(40));
    expect(live).toMatchObject({ status: "running", notes: [{ kind: "data-age" }] });
    expect(live.dataAgeSeconds).toBeGreaterThan(39.9);
    const dead = await read([beat(400)], staged(400));
    expect(dead).toMatchObject({ status: "incomplete", dataAgeSeconds: 60 });
    expect(dead.notes[1].message).toMatch(/may lack the job's last 60.0 s/);
    expect(await read([{}], staged(400))).toMatchObject({ dataAgeSeconds: null, notes: [] });
  });
});

describe("notes", () => {
  const quiet = [
    "unsizedReceive",
    "callbackOverflow",
    "threadMultiple",
    "spawned",
    "probedReceives",
    "probedCollectives",
  ];

  it.each(Object.keys(processFlag).filter((flag) => !quiet.includes(flag)))("explain the flag %s", async (flag) => {
    const { notes } = await read([{}, { process: { flags: processFlag[flag] } }]);
    expect(notes).toMatchObject([{ ranks: [1], message: expect.stringMatching(/^(On r|R)ank 1 /) }]);
  });

  it("name missing ranks and the likely causes", async () => {
    const { status, notes } = await read([{}, null, null, {}, null]);
    expect(status).toBe("incomplete");
    expect(notes).toMatchObject([
      { ranks: [1, 2, 4], message: expect.stringMatching(/ranks 1-2,4.*probe was not passed/) },
    ]);
  });

  it("say when processes never got through Init", async () => {
    const stuck = { state: "starting", process: { rank: -1, size: 0, initLeft: 0 } };
    expect((await read([{}, stuck])).notes[0].message).toMatch(/rank 1.*1 process entered MPI_Init/);
    await expect(read([stuck, stuck])).rejects.toThrow(/No rank .* returned from MPI_Init, though 2 entered it/);
  });

  it("say how each rank ended", async () => {
    const specs = [{ state: "aborted", process: { abortCode: 7 } }, { state: "exited" }, { state: "finalizing" }];
    expect((await read(specs, { launch: { endedAt: startedAt + 11 } })).notes.map((note) => note.message)).toEqual([
      "Rank 0 called MPI_Abort with code 7.",
      "Rank 1 exited without calling MPI_Finalize.",
      "Rank 2 entered MPI_Finalize and did not return.",
    ]);
  });

  it("name a launcher of another MPI, but not for spawned children", async () => {
    const stranded = { process: { rank: 0, size: 1, launcherSize: 4 } };
    const { ranks, notes } = await read([stranded, stranded]);
    expect([ranks, notes]).toMatchObject([1, [{ message: expect.stringMatching(/started 4 processes.*--mpi=pmix/) }]]);
    expect((await read([{ process: { launcherSize: 4, flags: processFlag.spawned } }])).notes).toEqual([]);
  });

  it("tell of two processes with one rank", async () => {
    expect((await read([{}, {}, { process: { rank: 1 } }])).notes[1]).toMatchObject({
      kind: "doubled-ranks",
      ranks: [1],
    });
  });

  it("do not call a full disk a pause", async () => {
    const { notes } = await read([{ process: { pausedTicks: 2e9, flags: processFlag.outOfSpace } }]);
    expect(notes.map((note) => note.kind)).toEqual(["out-of-space"]);
  });

  it("pass on exclusions, pauses and the probe's warnings", async () => {
    const each = (rank) => rank.text(textTopic.excluded, "MPI_Iprobe,MPI_Test").text(textTopic.warning, "it broke.");
    expect((await read([{}, { process: { pausedTicks: 2e9 } }], { each })).notes.map((note) => note.message)).toEqual([
      expect.stringMatching(/MPI_Iprobe, MPI_Test/),
      expect.stringMatching(/paused on rank 1 for up to 2.00 s/),
      "Ranks 0-1: it broke.",
    ]);
  });
});
