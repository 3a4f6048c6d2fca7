import { describe, expect, test } from "vitest";
import { type GridOptions, gridProfile } from "../../../test/support/grid.ts";
import { leakSchema, regionSchema } from "../../model/profile.ts";
import { formatRanges } from "../../model/ranges.ts";
import { tableOf } from "../../model/table.ts";
import { reportOf } from "../report.ts";
import type { TraceSummary } from "../trace/result.ts";

const findingsOf = (grid: string, options?: GridOptions) => reportOf(gridProfile(grid, options)).findings;

/** Each finding as `kind culprits line seconds`. */
function brief(grid: string, options?: GridOptions): string[] {
  return findingsOf(grid, options).map(({ kind, culprits, sites, seconds }) =>
    [kind, formatRanges(culprits) || "all", sites[0]?.frames[0].line ?? "-", Number(seconds.toFixed(1))].join(" "),
  );
}

const slowThird = `
  0,1,3 MPI_Allreduce a.c:9 wait=4
  2     MPI_Allreduce a.c:9 seconds=0.001`;

describe("imbalance", () => {
  test("blames the late rank and not those that wait, and says where they wait", () => {
    expect(brief(slowThird)).toEqual(["load-imbalance 2 9 3"]);
    expect(findingsOf(slowThird)[0].message).toBe(
      "Rank 2 computes for 10.0 s and the others for 6.00 s; the difference is spent waiting in MPI_Allreduce at a.c:9.",
    );
  });

  test("needs real time at stake", () => {
    expect(brief(slowThird.replace("wait=4", "wait=1"))).toEqual([]);
    expect(brief(slowThird.replace("wait=4", "wait=8"), { wall: 100 })).toEqual(["load-imbalance 2 9 6"]);
    expect(brief(slowThird.replace("wait=4", "wait=0.004"), { wall: 0.005 })).toEqual([]);
  });

  test("blames the head of a pipeline's queue, not the ranks that pass its lateness on", () => {
    const pipeline = `
      1   MPI_Recv    a.c:3 peer=0
      2   MPI_Recv    a.c:3 peer=1 wait=8
      3   MPI_Recv    a.c:3 peer=2 wait=8
      0   MPI_Barrier a.c:7 wait=8
      1-3 MPI_Barrier a.c:7`;
    expect(brief(pipeline)).toEqual(["load-imbalance 1 3 6"]);
  });

  test("is found where the others wait only in Finalize", () => {
    const rank = (rank: number) => ({ wallSeconds: rank === 1 ? 10 : 2 });
    expect(brief("0-3 MPI_Barrier a.c:1", { rank })).toEqual(["load-imbalance 1 - 6"]);
  });

  test("is found phase by phase when the totals are even", () => {
    const phases = `
      0 MPI_Barrier a.c:1
      1 MPI_Barrier a.c:1 wait=4
      0 MPI_Barrier a.c:2 wait=4
      1 MPI_Barrier a.c:2`;
    expect(brief(phases)).toEqual(["load-imbalance 0 1 2", "load-imbalance 1 2 2"]);
  });

  test("of one phase is not hidden by another rank's in the next", () => {
    const phases =
      "0 MPI_Barrier a.c:1\n1-2 MPI_Barrier a.c:1 wait=6\n1 MPI_Barrier a.c:2\n0,2 MPI_Barrier a.c:2 wait=3";
    expect(brief(phases)).toEqual(["load-imbalance 0 1 4", "load-imbalance 1 2 2"]);
  });

  test("that moves between ranks blames nobody", () => {
    expect(brief("0-3 MPI_Allreduce a.c:9 wait=4")).toEqual(["load-imbalance all 9 4"]);
  });

  test("does not take a pause for work", () => {
    const rank = (rank: number) => ({ pausedSeconds: rank === 0 ? 5 : 0, wallSeconds: rank === 0 ? 15 : 10 });
    expect(brief("0-3 MPI_Barrier a.c:1", { rank })).toEqual([]);
  });

  test("is paid once if a single call holds it and the main loop does not", () => {
    const loop = "0-3 MPI_Allreduce a.c:20 count=100 seconds=0.01";
    const [once, always] = [4, 0.5].map((longest) => {
      const profile = gridProfile(`${slowThird}\n${loop}`);
      return reportOf({ ...profile, paths: profile.paths.map((path) => ({ ...path, maxSeconds: longest })) });
    });
    expect([once.findings[0].paidOnce, always.findings[0].paidOnce]).toEqual([true, false]);
    expect(once.findings[0].message).toContain("will not grow with a longer run");
    expect(once.findings[0].advice).not.toContain("Move work");
  });

  test("names the innermost region that holds the extra work", () => {
    const regionTree = [
      { name: "step", parent: -1 },
      { name: "forces", parent: 0 },
      { name: "reduce", parent: 0 },
    ];
    const rows = [0, 1, 2, 3].flatMap((rank) => {
      const waited = rank === 2 ? 0 : 4;
      return [
        { rank, region: 0, seconds: 10, mpiSeconds: waited },
        { rank, region: 1, seconds: 9 - waited, mpiSeconds: 0 },
        { rank, region: 2, seconds: 1 + waited, mpiSeconds: waited },
      ];
    });
    const [finding] = findingsOf(slowThird, { with: { regionTree, regions: tableOf(regionSchema, rows) } });
    expect(finding.region).toBe("step / forces");
  });

  test("is a slow host when just that host's ranks are late", () => {
    const grid = "0-3 MPI_Barrier a.c:1 wait=4\n4-5 MPI_Barrier a.c:1";
    const hosts = ["n1", "n2", "n3"];
    expect(brief(grid, { with: { hosts }, rank: (rank) => ({ host: rank >> 1 }) })).toEqual(["slow-host 4-5 1 4"]);
    expect(brief(grid, { with: { hosts }, rank: (rank) => ({ host: rank % 3 }) })).toEqual([
      "load-imbalance 4-5 1 2.7",
    ]);
  });
});

describe("late partners", () => {
  /** Rank 1 works for 6 s and ends, and rank 0 then works for 4 s. */
  const inTurn = { rank: (rank: number) => ({ wallSeconds: rank === 1 ? 6 : 10 }) };
  const lateSender = "0 MPI_Recv a.c:3 peer=1 wait=6 received=80\n1 MPI_Send a.c:8 peer=0 sent=80";

  test("a late sender is named with both lines, and sending sooner gains no more than the sender's work allows", () => {
    expect(brief(lateSender, inTurn)).toEqual(["late-sender 1 3 4"]);
    expect(findingsOf(lateSender, inTurn)[0]).toMatchObject({
      message: expect.stringMatching(/^Rank 0 waits 6.00 s in MPI_Recv at a.c:3 for rank 1.*a.c:8/),
      predictedSeconds: 6,
      basis: "estimated",
    });
  });

  test("a late receiver", () => {
    const grid = "0 MPI_Send a.c:3 peer=1 wait=6 sent=80\n1 MPI_Recv a.c:8 peer=0 received=80";
    expect(brief(grid, inTurn)).toEqual(["late-receiver 1 3 4"]);
  });

  test("a partner that is busy all the time has too much work, and is not merely late", () => {
    expect(brief(lateSender)).toEqual(["load-imbalance 1 3 3"]);
    expect(findingsOf(lateSender)[0].sites.map(({ role }) => role)).toEqual(["waits in", "late to"]);
  });

  test("a receiver is late also to a rank that has more work", () => {
    const grid =
      "0 MPI_Send a.c:3 peer=1 wait=4 sent=80\n1 MPI_Recv a.c:8 peer=0 received=80\n0 MPI_Barrier a.c:9\n1 MPI_Barrier a.c:9 wait=6";
    expect(brief(grid)).toEqual(["late-receiver 1 3 4"]);
  });

  test("two ranks that wait for each other in turn get one finding", () => {
    const grid = "0 MPI_Recv a.c:3 peer=1 wait=5\n1 MPI_Recv a.c:8 peer=0 wait=5";
    expect(brief(grid)).toEqual(["late-sender 1 3 5"]);
  });

  test("a pipeline is one finding, with the waiting at its end", () => {
    const grid = [1, 2, 3].map((rank) => `${rank} MPI_Recv a.c:3 peer=${rank - 1} wait=${2.5 * rank}`);
    const ends = [0, 1, 2, 3].map((rank) => `${rank} MPI_Barrier a.c:9 wait=${7.5 - 2.5 * rank}`);
    expect(brief([...grid, ...ends].join("\n"))).toEqual(["late-sender 0-2 3 7.5"]);
  });

  test("a replay has the last word on the stake", () => {
    const replayed = (saved) =>
      reportOf(gridProfile(lateSender, inTurn), null, ({ unlinked }) => (unlinked ? saved : 0));
    expect(replayed(3).findings).toMatchObject([{ kind: "late-sender", seconds: 3, basis: "replayed" }]);
    expect(replayed(0.1).findings).toEqual([]);
  });

  test("of the peers that share a Waitall's blame, only the loaded one is late", () => {
    const grid = [1, 2, 3].map((peer) => `0 MPI_Waitall a.c:3 peer=${peer} wait=2`).join("\n");
    const rank = (rank: number) => ({ wallSeconds: rank % 2 ? 4 : 10 });
    expect(brief(grid, { run: { ranks: 4 }, rank })).toEqual(["load-imbalance 2 3 4.5"]);
  });

  test("balanced transfers yield nothing, even where the estimate calls a quarter waiting", () => {
    const grid = `
      0 MPI_Send a.c:1 peer=1 seconds=8 wait=1.9 sent=1e10
      1 MPI_Recv a.c:2 peer=0 seconds=8 wait=1.9 received=1e10`;
    expect(brief(grid)).toEqual([]);
  });

  test("an idle master costs one rank's time, not the whole run's", () => {
    const master = [1, 2, 3].map((peer) => `0 MPI_Recv a.c:3 peer=${peer} wait=3.3`).join("\n");
    expect(brief(master, { run: { ranks: 4 } })).toEqual(["load-imbalance 1-3 3 2.5"]);
  });
});

describe("a root bottleneck", () => {
  test("is a late root, and not a late leaf", () => {
    const grid = "0 MPI_Bcast a.c:5 sent=80\n1-3 MPI_Bcast a.c:5 wait=8 received=80";
    expect(brief(grid)).toEqual(["root-bottleneck 0 5 6"]);
    const leaf =
      "0 MPI_Reduce a.c:5 wait=8 received=80\n1-2 MPI_Reduce a.c:5 wait=8 sent=80\n3 MPI_Reduce a.c:5 sent=80";
    expect(brief(leaf)).toEqual(["load-imbalance 3 5 6"]);
  });

  test("is a rank that takes in everybody's messages", () => {
    const hub = [1, 2, 3].map((peer) => `0 MPI_Recv a.c:2 peer=${peer} seconds=3 received=1e9`).join("\n");
    expect(brief(`${hub}\n1-3 MPI_Send a.c:4 peer=0 seconds=9 wait=6 sent=1e9`)).toEqual(["root-bottleneck 0 4 4.5"]);
  });

  test("is a gather of much data", () => {
    const grid = "0 MPI_Gather a.c:5 seconds=4 sent=1e9 received=4e9\n1-3 MPI_Gather a.c:5 seconds=3.5 sent=1e9";
    expect(brief(grid)).toEqual(["root-bottleneck 0 5 3.5"]);
  });
});

describe("overheads", () => {
  const ring = (count: number, bytes: number) => `
    0-1 MPI_Send a.c:1 count=${count} seconds=2 sent=${count * bytes}
    0-1 MPI_Recv a.c:2 count=${count} seconds=2 received=${count * bytes}`;

  test("messages must be both many and small", () => {
    expect(brief(ring(4e6, 8))).toEqual(["small-messages all 1 4"]);
    expect(brief(ring(4e5, 65536))).toEqual([]);
    expect(brief(ring(100, 8))).toEqual([]);
  });

  test("collectives must be both frequent and small", () => {
    expect(brief("0-3 MPI_Allreduce a.c:1 count=1e6 seconds=4 wait=2 sent=8e6")).toEqual([
      "frequent-collectives all 1 4",
    ]);
    expect(brief("0-3 MPI_Allreduce a.c:1 count=1e4 seconds=4 sent=1e10")).toEqual([]);
  });

  test("a call that never returned is not the cost of small messages", () => {
    const crashed =
      "0-1 MPI_Isend a.c:1 count=1e6 seconds=0.05 sent=8e6\n0-1 MPI_Waitall a.c:2 count=1e6 seconds=8 wait=7.9";
    expect(brief(crashed, { run: { status: "incomplete" } })).toEqual([]);
  });

  test("the overheads of a rank that waits anyway gain nothing", () => {
    const grid = "0 MPI_Test a.c:1 count=1e7 empty=9999000 wait=4\n1 MPI_Send a.c:2";
    expect(brief(grid)).toEqual(["load-imbalance 1 1 2"]);
  });

  test("barriers stay where they may order one-sided calls, and are never simply to be taken out", () => {
    const barriers = "0-3 MPI_Barrier a.c:1 count=1e6 seconds=4";
    expect(findingsOf(barriers)[0].advice).toContain("It must stay if");
    expect(brief(`${barriers}\n0-3 MPI_Get a.c:2`)).toEqual([]);
  });

  test("the probe's own cost is no part of polling", () => {
    const polls = "0-1 MPI_Test a.c:1 count=1e8 empty=99999000 wait=3";
    expect(brief(polls, { run: { probeSecondsPerCall: 25e-9 } })).toEqual([]);
  });

  test("polls between pieces of work are one finding, and no imbalance", () => {
    const polls = [1, 2].map((line) => `0-1 MPI_Test a.c:${line} count=1e7 empty=9999000 wait=1.5`).join("\n");
    expect(brief(polls)).toEqual(["busy-polling all 1 3"]);
  });

  test("polls are still a finding where a trace shows that a delay starts between them", () => {
    const grid = `
      0 MPI_Test    a.c:1 count=1e7 empty=9999000 seconds=4
      0 MPI_Barrier a.c:2 seconds=0.001
      1 MPI_Barrier a.c:2 wait=6`;
    const cause = { after: 0, before: 0, inMpi: false, seconds: 2, ranks: [{ rank: 0, seconds: 2 }] };
    const trace = { stop: null, untracedRanks: 0, rootCauses: [cause] } as unknown as TraceSummary;
    const { findings } = reportOf(gridProfile(grid), trace);
    expect(findings.map(({ kind }) => kind)).toEqual(["busy-polling", "load-imbalance"]);
  });
});

describe("leftovers", () => {
  test("any request is a leak, but a communicator or type only if it repeats", () => {
    const leaked = (kind: number, count: number) =>
      brief("0-1 MPI_Comm_dup a.c:1", { with: { leaks: tableOf(leakSchema, [{ rank: 1, kind, path: 0, count }]) } });
    expect(leaked(0, 1)).toEqual(["leaked-requests 1 1 0"]);
    expect([leaked(1, 1), leaked(2, 2)]).toEqual([[], []]);
    expect([leaked(1, 50), leaked(2, 50)]).toEqual([["leaked-communicators 1 1 0"], ["leaked-types 1 1 0"]]);
  });

  test("a leak inside an installed library is a note", () => {
    const profile = gridProfile("0-1 MPI_Comm_dup a.c:1", {
      with: { leaks: tableOf(leakSchema, [{ rank: 1, kind: 1, path: 0, count: 50 }]) },
    });
    const frames = [{ symbol: "H5open", file: null, line: null, module: "libhdf5.so", offset: 1, installed: true }];
    const { findings, notes } = reportOf({ ...profile, paths: [{ ...profile.paths[0], frames }] });
    expect(findings).toEqual([]);
    expect(notes).toMatchObject([{ kind: "library-leak", message: expect.stringContaining("inside libhdf5.so") }]);
  });

  test("messages count as never received only when both ends were recorded to the end", () => {
    const grid = "1 MPI_Send a.c:1 peer=0 sent=80\n0 MPI_Recv a.c:2 peer=1 count=7 received=56";
    expect(findingsOf(grid).map(({ message }) => message)).toEqual([
      "Rank 1 sent 3 messages that rank 0 never received, from MPI_Send at a.c:1.",
    ]);
    expect(brief(grid, { run: { status: "incomplete" } })).toEqual([]);
    expect(brief(grid, { run: { tool: "IPM" } })).toEqual([]);
    expect(brief(grid, { rank: () => ({ pausedSeconds: 1 }) })).toEqual([]);
    expect(brief(grid, { with: { notes: [{ kind: "excluded", message: "" }] } })).toEqual([]);
  });
});

test("a profile without waiting, paths or peers gets only what its times show", () => {
  const lacking = { paths: null, pathRanks: null, peers: null, sizes: null, waits: null };
  const options = { with: lacking, run: { waitMethod: null }, rank: () => ({ waitSeconds: Number.NaN }) };
  expect(brief(slowThird, options)).toEqual(["load-imbalance 2 - 3"]);
  expect(brief("0-3 MPI_Allreduce a.c:9 wait=4", options)).toEqual([]);
});

test("a trace names the rank and the code behind lateness that goes round", () => {
  const cause = { after: -1, before: 0, inMpi: false, seconds: 12, ranks: [{ rank: 3, seconds: 12 }] };
  const trace = { stop: null, untracedRanks: 0, rootCauses: [cause] } as unknown as TraceSummary;
  const [finding] = reportOf(gridProfile("0-3 MPI_Allreduce a.c:9 wait=4"), trace).findings;
  expect(finding.culprits).toEqual([3]);
  expect(finding.evidence.at(-1)).toMatch(/rank 3, in the code between MPI_Init and MPI_Allreduce at a.c:9/);
});

test("the waiting that a function causes is summed over the compute bursts in which it runs", () => {
  const causeIn = (symbol: string, rank: number, seconds: number) => ({
    ...{ after: -1, before: 0, inMpi: false, seconds, ranks: [{ rank, seconds }] },
    code: [{ symbol, activity: "computing", module: null, file: null, line: null, via: null, from: null }],
  });
  const rootCauses = [causeIn("force", 2, 6), causeIn("force", 2, 3), causeIn("sort", 2, 2), causeIn("force", 1, 1)];
  const trace = { stop: null, untracedRanks: 0, rootCauses } as unknown as TraceSummary;
  const [finding] = reportOf(gridProfile(slowThird), trace).findings;
  expect(finding.evidence.at(-1)).toMatch(/rank 2, above all in force. The ranks wait 9.00 s in all/);
});

test("a trace clears the ranks that only passed lateness on, but not one with a cause of its own", () => {
  const grid = `
    0-2 MPI_Allreduce a.c:9 seconds=0.001
    3-7 MPI_Allreduce a.c:9 wait=4
    0-2 MPI_Alltoall  a.c:5 seconds=4`;
  const causeOn = (rank: number, seconds: number) => ({ after: -1, before: 0, seconds, ranks: [{ rank, seconds }] });
  const rootCauses = [causeOn(1, 12), causeOn(2, 7), causeOn(0, 1)];
  const trace = { stop: null, untracedRanks: 0, rootCauses } as unknown as TraceSummary;
  const culprits = (given: TraceSummary | null) => reportOf(gridProfile(grid), given).findings[0].culprits;
  expect([culprits(null), culprits(trace)]).toEqual([
    [0, 1, 2],
    [1, 2],
  ]);
});

test("a receive that never returned has no late sender", () => {
  const kinds = (count: number) =>
    findingsOf(`0 MPI_Send a.c:1 peer=1\n1 MPI_Recv a.c:2 peer=0 wait=8 count=${count}`, {
      run: { status: "incomplete" },
      rank: (rank) => ({ wallSeconds: rank === 0 ? 8 : 16 }),
    }).map(({ kind }) => kind);
  expect(kinds(10)).toContain("late-sender");
  expect(kinds(0)).not.toContain("late-sender");
});
