/** The findings about CPUs, threads and files. */
import { describe, expect, test } from "vitest";
import { type GridOptions, gridProfile } from "../../../test/support/grid.ts";
import { withSamples } from "../../../test/support/samples.ts";
import type { Profile } from "../../model/profile.ts";
import { formatRanges } from "../../model/ranges.ts";
import { reportOf } from "../report.ts";

/** Each finding as `kind culprits seconds`. */
function brief(profile: Profile): string[] {
  return reportOf(profile).findings.map(({ kind, culprits, seconds }) =>
    [kind, formatRanges(culprits) || "all", Number(seconds.toFixed(1))].join(" "),
  );
}

const placed = (cpuSets: number[][], online: number, cpuSeconds = 10, run = {}): GridOptions => ({
  with: { cpuSets, hostCpus: [online] },
  rank: (rank) => ({ cpuSet: rank % cpuSets.length, cpuSeconds }),
  run,
});

describe("ranks that share CPUs, without samples", () => {
  const even = "0-3 MPI_Barrier a.c:1";

  test("are too many, or badly bound", () => {
    expect(brief(gridProfile(even, placed([[0, 1]], 2, 5)))).toEqual(["oversubscribed 0-3 5"]);
    expect(brief(gridProfile(even, placed([[0], [1]], 8, 5)))).toEqual(["bad-binding 0-3 5"]);
  });

  test("are not those with a CPU each, however little they used it, nor ranks that sleep", () => {
    expect(brief(gridProfile(even, placed([[0], [1], [2], [3]], 4, 5)))).toEqual([]);
    expect(brief(gridProfile(even, placed([[0, 1]], 2, 0.1)))).toEqual([]);
  });

  test("take the blame for lateness that goes round", () => {
    expect(brief(gridProfile("0-3 MPI_Barrier a.c:1 wait=4", placed([[0, 1]], 2, 0.5)))).toEqual([
      "oversubscribed 0-3 4",
    ]);
  });
});

describe("threads", () => {
  const parallel = "a.c:5:solve<libgomp.so+20<a.c:9";
  const confined = (online: number, run = {}) =>
    withSamples(
      gridProfile("0-1 MPI_Barrier a.c:1", placed([[0], [1]], online, 10, run)),
      `0-1 3 ${parallel}\n0-1 3 ${parallel} thread=1\n0-1 2 libgomp.so+30 idle\n0-1 2 libgomp.so+30 idle thread=1`,
      { queuedSeconds: 5 },
    );

  test("that are bound to one CPU get one finding, with the launcher's own option", () => {
    expect(brief(confined(8))).toEqual(["bad-binding 0-1 7"]);
    const advice = (run) => reportOf(confined(8, run)).findings[0].advice;
    expect(advice({ command: "mpirun -n 2 ./app", mpi: "Open MPI 4.1.4" })).toContain(
      "--map-by slot:PE=2, or mpirun --bind-to none",
    );
    expect(advice({ command: "srun -n 2 ./app", mpi: "Open MPI 4.1.4" })).toContain("srun --cpus-per-task=2");
    expect(advice({ command: "mpiexec -n 2 ./app", mpi: "MPICH 4.0.2" })).toContain("-bind-to core:2");
  });

  test("gain only their spinning where the host has no more CPUs", () => {
    expect(brief(confined(2))).toEqual(["bad-binding 0-1 4"]);
    expect(reportOf(confined(2)).findings[0].advice).toContain("OMP_NUM_THREADS=1");
  });

  test("are reported even where taking turns on a CPU costs nothing", () => {
    const profile = gridProfile("0-1 MPI_Barrier a.c:1", placed([[0], [1]], 2));
    const sampled = withSamples(profile, `0-1 5 ${parallel}\n0-1 5 ${parallel} thread=1`, { queuedSeconds: 5 });
    expect(brief(sampled)).toEqual(["bad-binding 0-1 0"]);
  });

  test("that wait inside a parallel section may be waiting for a lock", () => {
    const samples = `0 5 ${parallel}\n0 5 libgomp.so+30<a.c:4:solve<libgomp.so+20<a.c:9 idle`;
    const both = `${samples}\n${samples.replace(/$/gm, " thread=1")}`;
    expect(reportOf(withSamples(gridProfile("0 MPI_Barrier a.c:1"), both)).findings).toMatchObject([
      {
        message: "Threads wait for each other inside a parallel section, most of all in solve at a.c:4.",
        advice: expect.stringContaining("critical section"),
      },
    ]);
  });

  test("that are idle in a serial section would share it", () => {
    const samples = `0-1 4 ${parallel}\n0-1 4 ${parallel} thread=1\n0-1 6 a.c:7:assemble<a.c:9\n0-1 6 libgomp.so+30 idle thread=1`;
    const profile = withSamples(gridProfile("0-1 MPI_Barrier a.c:1"), samples);
    expect(brief(profile)).toEqual(["idle-threads all 3"]);
    expect(reportOf(profile).findings[0]).toMatchObject({
      message: "The main thread works alone for 6.00 s, most of all in assemble at a.c:7.",
      code: [{ symbol: "assemble" }],
    });
  });
});

describe("other processes", () => {
  const waiting = gridProfile("0-1 MPI_Allreduce a.c:1 wait=4", placed([[0], [1]], 2, 3.5));

  test("lead the report, and the waiting that they cause is no finding", () => {
    const profile = withSamples(waiting, "0-1 2 a.c:5:solve", { queuedSeconds: 6.5 });
    expect(brief(profile)).toEqual(["cpu-contention 0-1 7.6"]);
    expect(reportOf(profile).verdict).toMatch(/^Other work took the CPUs/);
  });

  test("are not blamed for the waiting of ranks that work one after another", () => {
    const inTurn = gridProfile(
      `0 MPI_Send a.c:1 peer=1\n0 MPI_Recv a.c:2 peer=1 wait=5\n1 MPI_Recv a.c:3 peer=0 wait=5\n1 MPI_Send a.c:4 peer=0`,
      placed([[0], [1]], 2, 6),
    );
    const [first] = reportOf(withSamples(inTurn, "0-1 3 a.c:5:solve", { queuedSeconds: 4 })).findings;
    expect(first.kind).toBe("cpu-contention");
    expect(first.predictedSeconds).toBeGreaterThanOrEqual(2 * 3);
  });

  test("cost nothing where ranks queue only while they wait for one that sleeps", () => {
    const profile = withSamples(waiting, "0-1 6 a.c:5:rest blocked", { queuedSeconds: 3 });
    expect(brief(profile)).toEqual(["load-imbalance all 4"]);
  });
});

describe("files", () => {
  test("writes must be both many and small, and their data still takes its time", () => {
    const writes = (count: number, bytes: number) =>
      brief(gridProfile(`0-1 MPI_File_write_at a.c:1 count=${count} seconds=6 sent=${bytes}`));
    expect([writes(1e6, 4e8), writes(100, 100), writes(1000, 1e9)]).toEqual([["small-io all 5"], [], []]);
  });

  test("collective writes are advised together with the option that Open MPI needs to merge the pieces", () => {
    const advice = (mpi: string) =>
      reportOf(gridProfile("0-1 MPI_File_write_at a.c:1 count=1e6 seconds=6 sent=4e8", { run: { mpi } })).findings[0]
        .advice;
    expect(advice("Open MPI v4.1.4")).toContain("also give mpirun --mca io ^ompio");
    expect(advice("MPICH Version: 4.0.2")).toMatch(/collective mode in HDF5\)\.$/);
  });

  test("one rank that writes while the others wait is serial I/O, with MPI-IO or without", () => {
    const waits = "0 MPI_Barrier a.c:2\n1-3 MPI_Barrier a.c:2 wait=4";
    const withMpiIo = gridProfile(`0 MPI_File_write a.c:1 seconds=4 sent=1e9\n${waits}`);
    const withLibc = withSamples(gridProfile(waits), "0-3 6 a.c:5:solve\n0 4 libc.so:fprintf<a.c:7:save");
    expect([brief(withMpiIo), brief(withLibc)]).toEqual([["serial-io 0 3"], ["serial-io 0 3"]]);
    expect(reportOf(withMpiIo).findings[0].message).toContain("MPI_File_write at a.c:1");
    expect(reportOf(withLibc).findings[0].message).toContain("save at a.c:7");
  });
});

test("a late rank that mostly sleeps is not said to compute", () => {
  const late = gridProfile("0 MPI_Barrier a.c:2\n1 MPI_Barrier a.c:2 wait=6");
  const message = (state: string) =>
    reportOf(withSamples(late, `0-1 4 a.c:5:solve\n0 6 a.c:7:extra ${state}`.trim())).findings[0].message;
  expect(message("blocked")).toMatch(/^Rank 0 stays outside MPI for 10.0 s and the other rank for 4.00 s/);
  expect(message("")).toMatch(/^Rank 0 computes for 10.0 s/);
});

test("without a finding, the verdict says what the time went to", () => {
  const verdict = (seconds: number) =>
    reportOf(withSamples(gridProfile(`0-1 MPI_Alltoall a.c:1 seconds=${seconds}`), `0-1 ${10 - seconds} a.c:5:solve`))
      .verdict;
  expect(verdict(1)).toMatch(/nothing stands out as a flaw\. .* about 90%, goes to computing in solve at a.c:5\.$/);
  expect(verdict(4.9)).toMatch(
    /mostly in moving data.* The costliest call is MPI_Alltoall at a.c:1, with 49% of the run\.$/,
  );
});
