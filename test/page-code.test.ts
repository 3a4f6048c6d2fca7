/** Sampled code in pages, on runs with made-up times. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test, vi } from "vitest";
import { selectCode } from "../src/analysis/selection/select.ts";
import { diff, open, type Run, report, writeDiffPage } from "../src/index.ts";
import { fileSchema } from "../src/model/files.ts";
import { tableOf } from "../src/model/table.ts";
import { settled } from "./support/browser.ts";
import { runOf } from "./support/formats.ts";
import { gridProfile } from "./support/grid.ts";
import { scratch } from "./support/mpi.ts";
import { cardOf, follow, pageOf, pointAt, rowsOf, show, textOf, tour } from "./support/page.ts";
import { withSamples } from "./support/samples.ts";
import { writeSyntheticTrace } from "./support/synthetic-trace.ts";

const source = `#include "force.h"

void force(void) {
  int pairs = 0;
  near(); /* <b>near</b> */
  far();
}
${"\n".repeat(10)}void secret(void) {}`;

/** Rank 0 spends `late` seconds on line 5 of force.c, and the others 2 s, for which they wait. */
function runWith(late: number, forceFile: string): Run {
  const calls = `0 MPI_Allreduce main.c:9 seconds=0.5\n1-3 MPI_Allreduce main.c:9 seconds=${late - 1.5} wait=${late - 2}`;
  const samples = `
    0    ${late} ${forceFile}:5:force<main.c:7
    1-3  2       ${forceFile}:5:force<main.c:7
    0-3  1       ${forceFile}:6:force<main.c:7
    0-3  1.5     libblas.so:dgemm<libblas.so+4a20<main.c:8
    0-3  1       libc.so:write<main.c:12:save<main.c:10 blocked`;
  return runOf(withSamples(gridProfile(calls, { wall: late + 4 }), samples));
}

let run: Run;
let file: string;
beforeAll(async () => {
  const forceFile = join(scratch(), "force.c");
  writeFileSync(forceFile, source);
  run = runWith(6, forceFile);
  file = await pageOf(run, { source: true });
});

type Shown = Awaited<ReturnType<typeof show>>;

async function tipOf(page: Shown, name: string) {
  // Scrolling hides the tip, and a link keeps scrolling to its card while the view loads.
  await vi.waitUntil(async () => {
    await page.locator(".flame").getByLabel(name, { exact: true }).hover();
    await settled(page);
    return page.locator("#tip").isVisible();
  }, 20_000);
  return (await textOf(page, "#tip")).replace(/\s+/g, " ");
}

async function choose(page: Shown, name: string) {
  await page.getByRole("button", { name, exact: true }).click();
  await settled(page);
}

test("the flame graph and the tree hold all of the time, in the parts that the overview gives", async () => {
  const page = await show(file);
  expect(await page.locator(".metrics b").allInnerTexts()).toEqual(["55%", "10%", "30%", "5.0%"]);
  expect(await textOf(page, ".costliest")).toMatch(/^force force.c:5\s+40%\s+MPI_Allreduce.*35%\s+dgemm/s);
  expect(await pointAt(page, "Time per rank", 0.5, 0.9)).toMatch(/Computing\s+4.50 s\s+Blocked\s+1.00 s/);
  await follow(page, "Code", "nav");
  expect(await tipOf(page, "All")).toMatch(
    /10.0 s.* Computing 5.50 s Blocked 1.00 s Waiting 3.00 s Moving data 500 ms/,
  );
  await choose(page, "Tree");
  expect((await rowsOf(page, "Call tree")).slice(1, 4)).toMatchObject([
    { Function: "main", Time: "10.0 s" },
    { Function: "force", Time: "4.00 s", Share: "40%" },
    { Function: "MPI_Allreduce", Time: "3.50 s" },
  ]);
  await tour(page);
});

test("a hot function is shown whole, with the time on each line, and no other source", async () => {
  const page = await show(file, "#view=code");
  expect((await rowsOf(page, "Function")).map(({ Line, Time, Code }) => `${Line} ${Time} ${Code}`)).toEqual([
    "3  void force(void) {",
    "4  int pairs = 0;",
    "5 3.00 s near(); /* <b>near</b> */",
    "6 1.00 s far();",
    "7  }",
  ]);
  await page.locator(".flame").getByLabel("main").click();
  await expect
    .poll(() => rowsOf(page, "Function"))
    .toContainEqual(expect.objectContaining({ Line: "9", Time: "3.50 s", Code: "100% in MPI_Allreduce" }));
});

test("a finding leads to the lines in which the late rank differs from the rest", async () => {
  const page = await show(file);
  await follow(page, "force at force.c:5", ".findings");
  expect((await rowsOf(page, "Function"))[2]).toMatchObject({ Line: "5", "Rank 0": "6.00 s", "Other ranks": "2.00 s" });
  expect(await tipOf(page, "force")).toContain("Other ranks 3.00 s Rank 0 7.00 s Difference +4.00 s");
  await follow(page, "Deselect rank 0");
  expect(await tipOf(page, "main")).toContain("Difference +4.00 s");
  await follow(page, "Ranks", "nav");
  expect((await rowsOf(page, "Ranks")).map((row) => row.Computing)).toEqual(["7.00 s", "3.00 s", "3.00 s", "3.00 s"]);
});

test("focusing and hiding in the page give what --focus and --hide give", async () => {
  const page = await show(file, "#view=code");
  await page.locator(".flame").getByLabel("dgemm").click();
  await follow(page, "Hide libblas.so");
  expect(await page.locator(".flame button").allInnerTexts()).not.toContain("dgemm");
  expect(await rowsOf(page, "Outside MPI")).toContainEqual(
    expect.objectContaining({ Function: "main", Time: "1.50 s" }),
  );
  await follow(page, "Focus");
  expect(await tipOf(page, "All")).toContain("4.00 s");
  await page.reload();
  await follow(page, "Overview", "nav");
  const focused = report({ ...run, profile: selectCode(run.profile, { focus: "force" }) });
  expect(await textOf(page, ".verdict")).toBe(focused.verdict);
  expect(await textOf(page, ".masthead")).toContain("7.00 s under force");
  await tour(page);
  await follow(page, "Deselect focus on force");
  expect(await textOf(page, ".masthead")).toContain("10.0 s wall time");
  await page.evaluate(() => location.assign("#focus=nothing"));
  await expect.poll(() => textOf(page)).toContain('The run has no function or library "nothing"');
});

test("files have a view, which follows the selected ranks", async () => {
  const row = { name: 0, readCount: 0, readBytes: 0, writeCount: 10, collectiveCount: 0, seconds: 2, path: 0 };
  const files = tableOf(
    fileSchema,
    [0, 1].map((rank) => ({ ...row, rank, writeBytes: 1024 * (1 + 2 * rank) })),
  );
  const calls = "0-1 MPI_File_write a.c:3 seconds=2 sent=2048\n0-1 MPI_Barrier a.c:4 seconds=1";
  const page = await show(await pageOf(runOf(gridProfile(calls, { with: { files, fileNames: ["<out>.dat"] } }))));
  await follow(page, "Files", "nav");
  expect(await rowsOf(page, "Files")).toMatchObject([{ File: "<out>.dat", Written: "4 KiB", Access: "independent" }]);
  expect(await rowsOf(page, "Call sites")).toMatchObject([{ Function: "MPI_File_write" }]);
  expect(await pointAt(page, "Time per rank", 0.5, 0.9)).toMatch(/File I\/O\s+2.00 s$/);
  await page.getByLabel("Select ranks").fill("1");
  await page.keyboard.press("Enter");
  await expect.poll(() => rowsOf(page, "Files")).toMatchObject([{ Written: "3 KiB" }]);
});

test("a function's time on each rank leaves out Init, and takes no other call's waiting off its MPI-IO", async () => {
  const calls = "0-1 MPI_Init a.c:1 seconds=5\n0-1 MPI_File_write a.c:2 seconds=2\n0-1 MPI_Barrier a.c:3 wait=1";
  const page = await show(await pageOf(runOf(withSamples(gridProfile(calls), "0-1 2 a.c:4"))), "#view=code");
  expect(await pointAt(page, "Function", 0.5, 0.9)).toMatch(
    /Computing\s+2.00 s\s+Waiting\s+1.00 s\s+File I\/O\s+2.00 s$/,
  );
});

test("a finding gives a function's excess under its own name, and not under that of a library with a part of it", async () => {
  const samples = "0 6 libblas.so:dgemm<a.c:4:solve\n0 3 a.c:4:solve\n1 1 a.c:4:solve";
  const calls = gridProfile("0 MPI_Barrier a.c:9 seconds=1\n1 MPI_Barrier a.c:9 seconds=9 wait=8");
  const page = await show(await pageOf(runOf(withSamples(calls, samples))));
  expect(await textOf(page, cardOf("Findings"))).toContain("8.00 s more in solve at a.c:4");
});

test("a rank opens to its threads, and the flame graph can hold them all", async () => {
  const samples = `
    0-1 9 a.c:5:step._omp_fn.0<libgomp.so:GOMP_parallel<a.c:3:step<a.c:20
    0   3 a.c:5:step._omp_fn.0<libgomp.so+10 thread=1
    1   8 a.c:5:step._omp_fn.0<libgomp.so+10 thread=1
    0   7 libgomp.so+20 idle thread=1
    1   2 libgomp.so+20 idle thread=1`;
  const page = await show(await pageOf(runOf(withSamples(gridProfile("0-1 MPI_Barrier a.c:9 seconds=1"), samples))));
  await follow(page, "Ranks", "nav");
  expect((await rowsOf(page, "Threads"))[1]).toMatchObject({ Work: "5.50 s" });
  await follow(page, "1", cardOf("Ranks"));
  expect((await rowsOf(page, "Threads"))[1]).toMatchObject({ Thread: "1", Work: "8.00 s", Idle: "2.00 s" });
  await follow(page, "Code", "nav");
  expect(await tipOf(page, "All")).toContain("10.0 s");
  await choose(page, "All threads");
  expect(await tipOf(page, "All")).toMatch(/20.0 s.* Computing 17.0 s Idle 2.00 s/);
});

test("the diff page has a flame graph of the change, although the source has moved", async () => {
  const changes = join(scratch(), "diff.html");
  await writeDiffPage(await diff(run, runWith(2, "/elsewhere/force.c")), changes);
  expect(await tipOf(await show(changes), "force")).toContain("Before 4.00 s After 3.00 s Difference -1.00 s");
});

test("a rank's bar shows the profiler's overhead apart from its computing", async () => {
  const profile = gridProfile("0-1 MPI_Barrier a.c:9 seconds=1", { wall: 5 });
  const page = await show(await pageOf(runOf(withSamples(profile, "0-1 3 a.c:5:force", { probeSeconds: 1 }))));
  expect(await pointAt(page, "Time per rank", 0.5, 0.9)).toMatch(/Computing\s+3.00 s\s+Profiler overhead\s+1.00 s/);
});

test("a traced run has predictions beside its findings, and its timeline says what each rank computed", async () => {
  const traced = await open(writeSyntheticTrace(join(scratch(), "run"), { ranks: 2, steps: 4, slowRank: 1 }));
  const { paths, functions } = traced.profile;
  const after = paths?.findIndex((path) => functions[path.function].name === "MPI_Allreduce");
  const samples = `0 0.2 a.c:5:light after=${after}\n1 0.3 libc.so:__memcpy_avx_unaligned<a.c:9:heavy after=${after}\n1 0.1 a.c:5:light after=${after}`;
  const page = await show(await pageOf({ ...traced, profile: withSamples(traced.profile, samples) }));
  expect(await textOf(page, ".predictions")).toMatch(
    /With the load balanced\s+\d+ µs saved, \d+%\s+It would take about 3\.\d\d ms/,
  );
  expect(await textOf(page, ".predictions")).toContain("With memcpy 2× as fast");
  // The warning about few samples stands with the prediction that rests on them.
  const predictions = page.locator(".predictions > li");
  expect(await predictions.filter({ hasText: "With memcpy" }).innerText()).toContain("samples");
  expect(await predictions.filter({ hasText: "With the load balanced" }).innerText()).not.toContain("samples");
  await follow(page, "Timeline", "nav");
  expect(await pointAt(page, "Timeline", 0.33, 0.65)).toMatch(/^Computing.*MPI_Allreduce.*75%\s+memcpy\s+25%\s+light/s);
});
