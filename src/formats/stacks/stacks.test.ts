import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { exported, fixture, fullProfile, madeRun, runOf } from "../../../test/support/formats.ts";
import { open } from "../../index.ts";

/** The own milliseconds of each function, as Go's pprof lists them. */
function flatTimes(path: string, ...options: string[]) {
  const listing = execFileSync("go", [
    "tool",
    "pprof",
    "-top",
    "-unit=ms",
    "-symbolize=none",
    ...options,
    path,
  ]).toString();
  const rows = listing.matchAll(/^ *([\d.]+)ms +\S+% +\S+% +\S+ +\S+% +(.*)$/gm);
  return Object.fromEntries([...rows].map(([, flat, name]) => [name, Number(flat)]));
}

const at = (symbol: string, line: number) => ({ symbol, file: "/src/a.c", line, module: "app", offset: line });
const receive = { call: "MPI_Recv", role: "receive", count: 1, nanoseconds: 3e9, waitNanoseconds: 2e9 } as const;
const late = madeRun([{ calls: [] }, { calls: [{ ...receive, frames: [at("halo", 7), at("main", 30)] }] }]);

test("Go's pprof finds computing, blocked and MPI time, and each rank's", async () => {
  const { path } = await exported(runOf(fullProfile()), "pprof");
  expect(flatTimes(path)).toEqual({ MPI_Recv: 1000, "lib;x.so+0x100": 750, MPI_Send: 500, 'f<"a",': 250 });
  expect(flatTimes(path, "-sample_index=computing", "-tagfocus=rank=0")).toEqual({ "lib;x.so+0x100": 500 });
  expect(flatTimes(path, "-sample_index=mpi", "-tagfocus=region=SUM")).toEqual({ MPI_Send: 500 });
});

test("Go's pprof finds the line that waits", async () => {
  const { path } = await exported(late, "pprof");
  expect(flatTimes(path, "-sample_index=waiting", "-hide=MPI_", "-lines")).toEqual({ "halo /src/a.c:7": 2000 });
});

test("folded stacks keep each stack on one line, and mark states", async () => {
  expect((await exported(runOf(fullProfile()), "folded")).text().split("\n")).toEqual([
    "MPI_Recv 1000000",
    'f<"a",\\x0a>;MPI_Send 500000',
    'f<"a",\\x0a>;[blocked] 250000',
    'f<"a",\\x0a>;lib,x.so+0x100 750000',
    "",
  ]);
});

test("without samples, the time outside MPI is one frame", async () => {
  expect((await exported(late, "folded")).text()).toBe(
    "(outside MPI, not sampled) 500000\nmain;halo;MPI_Recv 1000000\nmain;halo;MPI_Recv;[waiting] 2000000\n",
  );
});

test("a profile that has only sums over ranks keeps its MPI time", async () => {
  const { path } = await exported(await open(fixture("concise.mpiP")), "pprof");
  expect(flatTimes(path)).toEqual({ MPI_Bcast: 12_000, MPI_Barrier: 4000 });
});
