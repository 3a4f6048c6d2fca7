/** Files written by the real tools, against what those tools' own readers print. */
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { imported, samples } from "../../test/support/formats.ts";

type Row = Record<string, number | string | null>;

async function sample(name: string) {
  const tables = await imported(resolve(samples, name));
  const named = (call: string): Row[] => tables.calls.filter((row: Row) => row.function === `MPI_${call}`);
  const sum = (rows: Row[], column: string) => rows.reduce((total, row) => total + Number(row[column]), 0);
  return {
    ...tables,
    call: (rank: number | null, call: string) => named(call).find((row) => row.rank === rank),
    total: (column: string, call?: string) => sum(call ? named(call) : tables.calls, column),
    overRanks: (column: string) => sum(tables.ranks, column),
    size: (rank: number, call: string) =>
      tables.sizes?.filter((row: Row) => row.rank === rank && row.function === `MPI_${call}`),
  };
}

const near = (value: number, decimals = 6) => expect.closeTo(value, decimals);

describe.skipIf(!existsSync(samples))("the real tools' files", () => {
  test.each([
    ["3.3.0", 1, 0.013211, [13, 4254], [20, 112]],
    ["3.4.0", 1, 0.000095, [13, 4252], null],
    ["3.4.1", 0.0372, 0.018051, [13, 4254], null],
    ["3.4.7", 0.0721, 0.006824, [20, 628], [18, 104]],
  ])("Darshan %s", async (version, runTime, mpiTime, bcast, allreduce) => {
    const { run, ranks, call } = await sample(`darshan/mpi-io-test-x86_64-${version}.darshan`);
    expect(run).toMatchObject({ tool: "Darshan", ranks: 4, status: "complete", waitMethod: null });
    expect(ranks[1]).toMatchObject({ wallSeconds: near(runTime, 4), mpiSeconds: near(mpiTime), waitSeconds: null });
    expect(call(1, "Bcast")).toMatchObject({ count: bcast[0], receivedBytes: bcast[1] });
    if (allreduce) expect(call(1, "Allreduce")).toMatchObject({ count: allreduce[0], sentBytes: allreduce[1] });
  });

  test("Darshan, 128 ranks", async () => {
    const { run, ranks, call, total, overRanks, peers } = await sample("darshan/darshan-apmpi-2nodes-64mpi.darshan");
    expect([run.ranks, total("count"), peers]).toEqual([128, 5738689792, null]);
    expect(ranks[1]).toMatchObject({ host: "nid00020", wallSeconds: 592, mpiSeconds: near(351.049935) });
    expect(call(1, "Isend")).toMatchObject({ count: 10894918, sentBytes: 19628716816 });
    expect(call(1, "Wait")).toMatchObject({ count: 21789836 });
    const deviations = ranks.map(({ mpiSeconds }: Row) => (Number(mpiSeconds) - overRanks("mpiSeconds") / 128) ** 2);
    expect(deviations.reduce((a: number, b: number) => a + b) / 128).toBeCloseTo(51.411845, 5);
  });

  test("Darshan with sync times", async () => {
    const { run, ranks, call } = await sample("darshan/made-sync-pattern.darshan");
    expect(run).toMatchObject({ ranks: 2, waitMethod: "probed" });
    expect(ranks[1]).toMatchObject({ wallSeconds: 1.5, mpiSeconds: 238.5 });
    expect(call(1, "Recv")).toMatchObject({ count: 1032, receivedBytes: 1033, waitSeconds: null });
    expect(call(1, "Barrier")).toMatchObject({ waitSeconds: 222.5 });
  });

  test.each([
    ...["x86_64-3.0.0", "ppc64-3.1.3", "x86_64-3.2.0", "x86_64-3.5.0"].map(
      (name) => [`darshan/mpi-io-test-${name}.darshan`, /without the APMPI/] as const,
    ),
    ["darshan/empty_log.darshan", /without the APMPI/],
    ["darshan/made-bzip2-from-3.3.0.darshan", /bzip2/],
    ["ipm/ring-banner.txt", /banner/],
    ["classic/MPI_PROFILING_STATS", /writes but does not read/],
  ])("%s is refused", (name, message) => expect(sample(name)).rejects.toThrow(message));

  test("TAU with call paths", async () => {
    const { call, total, ranks, paths } = await sample("tau/cpi-4ranks");
    expect([call(1, "Init")?.seconds, call(1, "Reduce")?.seconds]).toEqual([0.021441, 0.000044]);
    expect([total("seconds", "Init"), total("seconds", "Reduce")]).toEqual([near(0.078474, 9), near(0.000602, 9)]);
    // An I/O library's calls from inside Finalize are not the program's.
    expect(call(1, "File_open")).toBeUndefined();
    expect(ranks[1]).toMatchObject({ wallSeconds: 0.001134, mpiSeconds: 0.000715 });
    expect(paths).toHaveLength(7);
  });

  test("TAU with marker events", async () => {
    const { call, total, size } = await sample("tau/adios-8ranks");
    expect(call(1, "Allreduce")).toMatchObject({ count: 1016, seconds: 11.87729 });
    expect(call(1, "Bcast")).toMatchObject({ count: 64, receivedBytes: 64 * 72.875 });
    expect(size(1, "Bcast")).toBeUndefined();
    expect(total("seconds", "Barrier")).toBeCloseTo(57.683125, 9);
  });

  test("TAU merged", async () => {
    const { run, call, regions } = await sample("tau/mpas-merged/tauprofile.xml");
    expect(run.ranks).toBe(8);
    expect(call(1, "Allreduce")).toMatchObject({ count: 266, seconds: 0.365206 });
    expect(call(1, "Bcast")).toMatchObject({ count: 1380, seconds: 0.110927 });
    // Its 79 timers are the root, 37 MPI functions and these.
    expect(new Set(regions.map(({ name }: Row) => name)).size).toBe(41);
  });

  test.each([
    ["ring-matrix", 0.000087],
    ["ring-merged", 0.000282],
  ])("TAU's matrix in %s", async (name, seconds) => {
    const { peers, call } = await sample(`tau/${name}`);
    expect(peers).toMatchObject([
      { rank: 0, peer: 1, sentCount: 15, sentBytes: 30480, receivedBytes: null },
      { rank: 1, peer: 0, sentCount: 5, sentBytes: 20480 },
    ]);
    expect(call(1, "Recv")).toMatchObject({ count: 10, seconds });
    expect(call(0, "Send")).toMatchObject({ sentBytes: 10000 });
  });

  test("TAU with two metrics", async () => {
    expect((await sample("tau/ring-multi")).call(1, "Recv")).toMatchObject({ seconds: 0.000113 });
    expect((await sample("tau/ring-multi/MULTI__CPU_TIME")).call(1, "Recv")).toMatchObject({ seconds: 0.000125 });
  });

  test("mpiP by default", async () => {
    const { paths, ranks, call } = await sample("mpip/ring-default.mpiP");
    expect(paths).toHaveLength(14);
    expect(ranks[1]).toMatchObject({ host: "node0", wallSeconds: 0.00875, mpiSeconds: 0.0087 });
    expect(call(1, "Recv")).toMatchObject({ count: 10, seconds: near(0.00842, 9), receivedBytes: null });
    expect(call(0, "Send")).toMatchObject({ sentBytes: 10000 });
  });

  test("mpiP's options", async () => {
    const concise = await sample("mpip/ring-concise.mpiP");
    expect([concise.overRanks("wallSeconds"), concise.overRanks("mpiSeconds")]).toEqual([
      near(0.045596, 5),
      near(0.045465),
    ]);
    expect(concise.call(null, "Recv")).toMatchObject({ count: 10, seconds: near(0.01806, 9) });

    const deep = await sample("mpip/ring-depth2-histograms.mpiP");
    expect(deep.paths).toHaveLength(14);
    expect(deep.call(1, "Recv")).toMatchObject({ seconds: near(0.007857, 9) });
    expect([0, 1].map((rank) => deep.call(rank, "Isend")?.sentBytes)).toEqual([20480, 20480]);

    const flat = await sample("mpip/ring-no-sites.mpiP");
    expect(flat.paths).toBeNull();
    expect(flat.call(0, "Send")).toMatchObject({ seconds: near(0.0218, 9) });
    expect([flat.total("count", "Allreduce"), flat.total("sentBytes", "Allreduce")]).toEqual([6, 48]);
  });

  test.each([
    [
      "sin1008.xml",
      168,
      78462984,
      { wallSeconds: 47.727, mpiSeconds: 34.7248 },
      [1, "Recv", { count: 189792, seconds: 19.302 }],
    ],
    ["in-place-4ranks.ipm.xml", 4, 20, {}, [1, "Gather", { count: 1, sentBytes: 8, seconds: 5.0068e-6 }]],
    ["MDFT_03.ipm.xml", 9, 103503, { wallSeconds: 12.6736, mpiSeconds: 0.551018 }, [0, "Send", { count: 307 }]],
    [
      "lulesh-terse.ipm.xml",
      27,
      1955622,
      { mpiSeconds: 0.868801 },
      [1, "Allreduce", { count: 931, sentBytes: 7448, seconds: 0.60449 }],
    ],
    ["lulesh-full.ipm.xml", 27, 1955622, { mpiSeconds: 1.04631 }, [1, "Allreduce", { count: 931, seconds: 0.74301 }]],
    ["ring-full.ipm.xml", 2, 68, { mpiSeconds: 1.08957e-4 }, [0, "Send", { sentBytes: 8960 }]],
  ] as const)("IPM's %s", async (name, size, calls, times, [rank, called, metrics]) => {
    const { run, ranks, call, total, notes } = await sample(`ipm/${name}`);
    expect([run.ranks, total("count")]).toEqual([size, calls]);
    expect(ranks[1]).toMatchObject(times);
    expect(call(rank, called)).toMatchObject(metrics);
    expect(JSON.stringify(notes).includes("approximate")).toBe(name !== "sin1008.xml");
  });
});
