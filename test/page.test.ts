import { copyFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inflateSync } from "node:zlib";
import { beforeAll, describe, expect, test } from "vitest";
import { diff, open, type Run, report, scaling, writeDiffPage, writePage, writeScalingPage } from "../src/index.ts";
import { blankProfile } from "../src/model/blank.ts";
import { settled } from "./support/browser.ts";
import { runOf, samples } from "./support/formats.ts";
import { compile, lineOf, openmpi, profile, root, scratch } from "./support/mpi.ts";
import { cardOf, follow, pageOf, pointAt, rowsOf, show, textOf, tour } from "./support/page.ts";
import { writeSyntheticRun } from "./support/synthetic.ts";

const markup = "</script><img src=x onerror=alert(1)>";
async function ringRun(ranks: number, steps: number, flags: string[] = []) {
  const program = join(scratch(), "<i>ring");
  copyFileSync(compile(openmpi, "page/ring.c", ["-I", join(root, "include")]), program);
  return open((await profile(openmpi, ranks, [program, `${steps}`, markup], { flags })).run);
}

describe("a traced run", () => {
  let run: Run;
  let file: string;
  beforeAll(async () => {
    run = await ringRun(3, 50, ["--trace"]);
    file = await pageOf(run);
  });

  test("opens on the terminal's verdict, and keeps markup as text in every view", async () => {
    const page = await show(file);
    expect(await textOf(page, ".verdict")).toBe(report(run).verdict);
    expect(await page.locator(`${cardOf("Findings")} h3`).allInnerTexts()).toEqual(
      report(run).findings.map(({ title }) => title),
    );
    expect(await page.title()).toContain(markup);
    const texts = await tour(page);
    expect(Object.keys(texts)).toEqual(["Overview", "Ranks", "Code", "Communication", "Timeline"]);
    expect(texts.Code).toContain(markup);
    expect(await page.locator("img").count()).toBe(0);
    await follow(page, "Code", "nav");
    expect(await rowsOf(page, "Counters")).toMatchObject([{ Counter: "<!--<script>", Total: "33" }]);
  });

  test("narrows to ranks, functions and regions, and keeps them in the address", async () => {
    const page = await show(file, "#view=code");
    const sends = async () => (await rowsOf(page, "MPI functions")).find((row) => row.Function === "MPI_Isend");
    expect(await sends()).toMatchObject({ Calls: "150", Sent: "300 KiB" });

    await page.getByLabel("Select ranks").fill("2");
    await page.keyboard.press("Enter");
    await expect.poll(sends).toMatchObject({ Calls: "50", Sent: "150 KiB" });
    expect(await rowsOf(page, "Counters")).toMatchObject([{ Total: "12" }]);

    await follow(page, "agree");
    await page.reload();
    await settled(page);
    expect(await rowsOf(page, "MPI functions")).toMatchObject([{ Function: "MPI_Barrier", Calls: "7" }]);

    await follow(page, "Deselect region agree");
    await follow(page, "MPI_Isend", cardOf("MPI functions"));
    expect(new URL(page.url()).hash).toBe("#view=code&ranks=2&function=MPI_Isend");
    expect(await rowsOf(page, "Call sites")).toMatchObject([{ Function: "MPI_Isend", Calls: "50" }]);
    expect(await page.locator(".flame button").allInnerTexts()).toEqual(["All", "main", "MPI_Isend"]);
    await follow(page, "Communication", "nav");
    expect(await textOf(page, cardOf("Message sizes"))).toMatch(/50 in all[\s\S]*4 KiB/);
    expect(await rowsOf(page, "Who talks to whom")).toMatchObject([
      { Sender: "2", Receiver: "0", Bytes: "150 KiB" },
      { Sender: "1", Receiver: "2", Bytes: "100 KiB" },
    ]);
  });

  test("sorts, searches and explains by keyboard, and ignores an address that names nothing", async () => {
    const page = await show(file, "#view=code&ranks=99&function=x&region=__proto__&site=-4");
    await page.locator(cardOf("MPI functions")).getByRole("button", { name: "Calls" }).press("Enter");
    await expect
      .poll(async () => (await rowsOf(page, "MPI functions")).map((row) => row.Calls))
      .toEqual(["150", "150", "150", "21", "3", "3"]);
    await page.keyboard.press("Tab");
    await expect.poll(() => textOf(page, "#tip")).toContain("averaged over the ranks");
    await page.getByLabel("Search call sites").fill("barrier ring.c");
    await expect.poll(() => rowsOf(page, "Call sites")).toMatchObject([{ Function: "MPI_Barrier", Calls: "21" }]);
  });

  test("holds source lines only when asked", async () => {
    const withSource = await pageOf(run, { source: true });
    const holdsSource = (path: string) =>
      [...readFileSync(path, "utf8").matchAll(/octet-stream"[^>]*>([^<]*)/g)].some(([, block]) =>
        inflateSync(Buffer.from(block, "base64")).includes("MPI_STATUSES_IGNORE"),
      );
    expect([file, withSource].map(holdsSource)).toEqual([false, true]);
    const page = await show(withSource, "#view=code");
    await follow(page, "MPI_Isend", cardOf("Call sites"));
    expect(await textOf(page, ".source .here")).toContain("/* <b>sends</b> */");
    expect(await page.locator(".source .here").getAttribute("data-line")).toBe(`${lineOf("page/ring.c", "<b>sends")}`);
  });

  test("has a timeline that zooms, and says how to pick another window", async () => {
    const page = await show(file, "#view=timeline");
    expect(await textOf(page, cardOf("Timeline"))).toContain("150 messages");
    const whole = await textOf(page, ".aside");
    await page.locator("canvas").press("+");
    await expect.poll(() => textOf(page, ".aside")).not.toBe(whole);
    await page.locator("canvas").press("0");
    await expect.poll(() => textOf(page, ".aside")).toBe(whole);
    await page.getByLabel("Messages", { exact: true }).uncheck();
    await settled(page);
    expect(await pointAt(page, "Timeline", 0.5, 0.5)).toMatch(/Rank\s+1/);

    const window = { toSeconds: (run.replay?.summary.seconds ?? 0) / 2, ranks: [1] };
    expect(await textOf(await show(await pageOf(run, { window }), "#view=timeline"))).toMatch(
      /view .* --from .* --until/,
    );
  });

  test("warns in the timeline of a trace that was cut", async () => {
    const notes = [{ kind: "trace-stopped", message: "The trace covers only the first 1 ms." }];
    const page = await show(await pageOf({ ...run, profile: { ...run.profile, notes } }), "#view=timeline");
    expect(await textOf(page, ".notes")).toBe(notes[0].message);
  });

  test("follows the system's theme, in the canvases too, and fits a laptop", async () => {
    const page = await show(file, "#view=ranks", { colorScheme: "dark" });
    const picture = () =>
      page
        .locator("canvas")
        .first()
        .evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL());
    const ground = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
    const dark = await picture();
    expect(await ground()).toBe("rgb(16, 19, 23)");
    await page.getByLabel("Use the light theme").click();
    await expect.poll(ground).toBe("rgb(246, 247, 249)");
    await expect.poll(picture).not.toBe(dark);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(1366);
  });

  test("says so when the end of the file is missing", async () => {
    const text = readFileSync(file, "utf8");
    const cut = join(scratch(), "cut.html");
    writeFileSync(cut, text.slice(0, text.lastIndexOf('<script type="application/octet-stream"') - 40));
    expect(await textOf(await show(cut, "#view=timeline"))).toContain("Copy it again");
  });
});

test("a run of one rank that makes no call, and a profile that holds nothing", async () => {
  const alone = await tour(await show(await pageOf(await ringRun(1, 0, ["--trace"]))));
  expect(alone.Communication).toContain("This run holds no point-to-point messages.");
  const blank = runOf(blankProfile({ ranks: 2, tool: "IPM" }));
  const texts = await tour(await show(await pageOf(blank)));
  expect(texts.Code).toContain("This IPM profile holds no call paths.");
  expect(texts.Ranks).toContain("This IPM profile holds no metrics over time.");
});

test("a trace that is too large gives its first part, an overview and the way to the rest", async () => {
  const file = join(scratch(), "page.html");
  const { warnings } = await writePage(await ringRun(1, 420_000, ["--trace"]), file);
  expect(warnings).toEqual([expect.stringContaining("choose a part with --from")]);
  const page = await show(file, "#view=timeline");
  expect(await textOf(page, cardOf("The whole run"))).toMatch(/too large for one page[\s\S]*--from [\d.]+ --until/);
  expect(await page.locator("canvas").count()).toBe(2);
});

test("a deadlocked run opens on its wait-for graph", async () => {
  const program = [compile(openmpi, "hangs/hangs.c", ["-O0", "-pthread"]), "receives"];
  const { run } = await profile(openmpi, 2, program, { flags: ["--trace", "--stop-if-stuck", "1s"] });
  const page = await show(await pageOf(await open(run)));
  expect(await textOf(page, ".verdict")).toMatch(/^Deadlock\./);
  expect(await textOf(page, ".node.culprit")).toMatch(/ranks 0-1\s+blocked in MPI_Wait/);
  expect(await page.locator(".ring text").allTextContents()).toEqual(["0", "1"]);
  const texts = await tour(page);
  expect(Object.keys(texts)[0]).toBe("Who waits");
  expect(texts.Timeline).toMatch(/^The job did not finish.* of the waiting is in calls that never returned/);
  expect(texts.Timeline).not.toMatch(/MPI_Comm_rank|Root causes/);
  // A killed rank's row ends at its last heartbeat, which may be a quarter of a second before the other's.
  expect(await pointAt(page, "Timeline", 0.5, 0.4)).toMatch(/^MPI_Wait[\s\S]*and never returned/);
});

test("the timeline gives both ends, the size and the tag of a call's messages and of an arrow", async () => {
  const { run } = await profile(openmpi, 2, [compile(openmpi, "page/pair.c")], { flags: ["--trace"] });
  const page = await show(await pageOf(await open(run)), "#view=timeline");
  expect(await pointAt(page, "Timeline", 0.6, 0.65)).toMatch(
    /^MPI_Sendrecv[\s\S]*for rank 0\s+Sends\s+4 B to rank 0, tag 8\s+Receives\s+4 B from rank 0, tag 7$/,
  );
  const tips = [];
  for (let y = 0.35; y < 0.55; y += 0.04) tips.push(await pointAt(page, "Timeline", 0.8, y));
  expect(tips).toContainEqual(
    expect.stringMatching(/^Message\s+Sender\s+rank 1\s+Receiver\s+rank 0\s+Size\s+4 B\s+Tag\s+8/),
  );
});

describe("many ranks", () => {
  const madeUp = (ranks: number) =>
    open(writeSyntheticRun(join(scratch(), `${ranks}`), { ranks, paths: 20, peers: 4 }));

  test("the matrix zooms from all ranks to single pairs, and a finding leads to its evidence", async () => {
    const run = await madeUp(1000);
    run.profile.ranks.mpiSeconds[700] = 1;
    const page = await show(await pageOf(run));
    await follow(page, "rank 700", ".findings");
    expect(await rowsOf(page, "Ranks")).toMatchObject([
      { Rank: "700", Host: "node0005", Remarks: expect.stringContaining("more computing") },
    ]);

    await follow(page, "Deselect rank 700");
    await follow(page, "Communication", "nav");
    expect(await textOf(page)).toContain("a cell sums 6 ranks");
    const canvas = page.locator("canvas");
    for (let step = 0; step < 8; step++) await canvas.press("+");
    await expect.poll(() => textOf(page)).not.toContain("a cell sums");
    expect(await pointAt(page, "Who talks to whom", 0.99, 0.85)).toMatch(
      /^rank 502 on node0003 → rank 503 on node0003\s+Bytes\s+500 KiB\s+Messages\s+1,000/,
    );
  });

  test("diff and scaling pages plot their results", async () => {
    const runs = await Promise.all([8, 16, 32].map(madeUp));
    const [changes, growth] = [await diff(runs[0], runs[1]), await scaling(runs)];
    const [diffFile, scalingFile] = ["diff.html", "scaling.html"].map((name) => join(scratch(), name));
    await writeDiffPage(changes, diffFile);
    await writeScalingPage(growth, scalingFile);

    const diffPage = await show(diffFile);
    expect(await textOf(diffPage, ".verdict")).toBe(changes.verdict);
    expect((await rowsOf(diffPage, "What changed"))[0]).toMatchObject({ Before: "100 s", Change: "0 s" });
    const scalingPage = await show(scalingFile);
    expect((await rowsOf(scalingPage, "Strong scaling")).map((row) => row.Efficiency)).toEqual(["100%", "50%", "25%"]);
    expect(await scalingPage.locator(`${cardOf("Speed-up")} .marker`).count()).toBe(3);
  });
});

test.skipIf(!existsSync(samples)).each([
  ["mpip/ring-concise.mpiP", "Communication", "This mpiP profile holds no data on pairs of ranks."],
  ["darshan/darshan-apmpi-2nodes-64mpi.darshan", "Code", "This Darshan profile holds no call paths."],
  ["tau/ring-matrix", "Communication", "Who talks to whom"],
  ["tau/adios-8ranks", "Communication", "No message sizes. TAU keeps only the smallest, largest and mean size"],
  ["mpip/ring-depth2-histograms.mpiP", "Communication", "By count"],
  ["ipm/MDFT_03.ipm.xml", "Code", "Exclusive"],
  ["ipm/lulesh-terse.ipm.xml", "Ranks", "This IPM profile holds no metrics over time."],
])("another tool's profile: %s", async (name, tab, text) => {
  const page = await show(await pageOf(await open(join(samples, name))));
  expect((await tour(page))[tab]).toContain(text);
  await page.evaluate(() => location.assign("#ranks=1&function=MPI_Allreduce"));
  await tour(page);
});
