import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { describe, expect, test } from "vitest";
import { exported, fixture, fullProfile, madeRun, runOf } from "../../test/support/formats.ts";
import { scratch } from "../../test/support/mpi.ts";
import { type ExportFormat, exporters, exportRun, open } from "../index.ts";

const formats = ["json", "csv", "parquet", "darshan", "tau", "classic", "mpich-instr", "pprof", "folded"] as const;
const barriers = (ranks: number) => {
  const calls = [{ call: "MPI_Barrier", count: 1, nanoseconds: 1, regions: ["step"] }];
  return madeRun(new Array(ranks).fill({ calls }));
};

describe.each(formats)("%s", (format) => {
  test("replaces nothing unasked", async () => {
    const folder = scratch();
    const [file, full] = [join(folder, "file"), join(folder, "full")];
    mkdirSync(full);
    for (const path of [file, join(full, "kept")]) writeFileSync(path, "mine");
    await expect(exportRun(barriers(2), format, file)).rejects.toThrow(/already exists/);
    await expect(exportRun(barriers(2), format, full, { replace: true })).rejects.toThrow(/holds files|is a folder/);
    expect([file, join(full, "kept")].map((path) => readFileSync(path, "utf8"))).toEqual(["mine", "mine"]);
    if (exporters[format].makes === "folder") return;
    await exportRun(barriers(2), format, file, { replace: true });
    expect(readFileSync(file, "utf8")).not.toBe("mine");
  });

  test("leaves nothing behind when it is stopped", async () => {
    const [folder, controller] = [scratch(), new AbortController()];
    const onProgress = (_: string, done: number) => done > 0 && controller.abort();
    const work = exportRun(barriers(format === "parquet" ? 12_000 : 1100), format, join(folder, "out"), {
      signal: controller.signal,
      onProgress,
    });
    await expect(work).rejects.toMatchObject({ name: "AbortError" });
    expect(readdirSync(folder)).toEqual([]);
  });

  test.each(["solver.mpiP", "solver.ipm.xml", "tau"])("is written from %s without a NaN", async (name) => {
    const { path } = await exported(await open(fixture(name)), format);
    const files = exporters[format].makes === "folder" ? readdirSync(path).map((file) => join(path, file)) : [path];
    expect(files.map((file) => readFileSync(file, "latin1")).join()).not.toMatch(/NaN|undefined|Infinity/);
  });
});

test("a missing rank is told of, also where the format has no place for notes", async () => {
  expect((await exported(runOf(fullProfile()), "tau")).warnings).toContainEqual(expect.stringContaining("of rank 2"));
});

test("an empty folder is filled", async () => {
  const folder = scratch();
  await exportRun(barriers(2), "tau", folder);
  expect(readdirSync(folder)).toEqual(["profile.0.0.0", "profile.1.0.0"]);
});

test("what cannot be written is refused with its cause", async () => {
  const refusal = (...words: Parameters<typeof exportRun>) => expect(exportRun(...words)).rejects;
  const [run, path] = [barriers(2), join(scratch(), "out")];
  await refusal(run, "xls" as ExportFormat, path).toThrow(/no format "xls"/);
  await refusal(run, "csv", new PassThrough()).toThrow(/folder of files/);
  await refusal(run, "perfetto", path).toThrow(/has no trace/);
  await refusal(run, "csv", path, { window: { fromSeconds: 1 } }).toThrow(/has no trace/);
  await refusal(run, "tau", path, { window: { ranks: [0] } }).toThrow(/tau format holds no trace/);
  await refusal(barriers(4097), "classic", path).toThrow(/up to 4096; this run has 4097/);
  await refusal(await open(fixture("concise.mpiP")), "darshan", path).toThrow(/holds only their sum/);
});

test("the classic tables have every peer, past the library's ten", async () => {
  const send = {
    call: "MPI_Send_c",
    role: "send",
    peer: 11,
    count: 3,
    nanoseconds: 1.25e8,
    bytes: 2_400_000_000,
  } as const;
  const text = (await exported(madeRun(new Array(12).fill({ calls: [send] })), "classic")).text();
  expect(text).toContain("      send calls 3\ttime 1.25000e-01   avg datacnt 2400000000\n");
  expect(text).toContain(`       10           11    \n rank\n    0 ${"   0/0.0e+00 ".repeat(11)}   3/1.2e-01 \n`);
});

test("the classic format marks what a source lacks", async () => {
  const { text, warnings } = await exported(await open(fixture("solver.mpiP")), "classic");
  expect(text()).toContain("      recv calls 100\ttime 4.00000e+00   avg datacnt -1   waits -1  wait time nan\n");
  expect(warnings).toEqual([expect.stringMatching(/does not record each function's peers/)]);
});

test("MPICH's lines have a rank, then durations with their values, then counters with maximum before total", async () => {
  expect((await exported(runOf(fullProfile()), "mpich-instr")).text().split("\n")).toEqual([
    "[0] =SUM(A1)                            :\t3\t1.000000e+00",
    '[0] =SUM(A1):in,"ner                    :\t3\t7.500000e-01\t12\t-3',
    "[0] -2+3                                :\t1\t-5",
    "",
  ]);
});
