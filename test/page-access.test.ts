/** Pages on paper, in narrow windows, under a finger, by keyboard and in Firefox. */
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { open, type Run, report } from "../src/index.ts";
import { communicator } from "../src/record/layout/state.ts";
import { settled } from "./support/browser.ts";
import { inFirefox } from "./support/firefox.ts";
import { runOf } from "./support/formats.ts";
import { gridProfile } from "./support/grid.ts";
import { HostWriter, startedAt, writeRun } from "./support/host-writer.ts";
import { scratch } from "./support/mpi.ts";
import { cardOf, follow, pageOf, rowsOf, show, textOf } from "./support/page.ts";
import { withSamples } from "./support/samples.ts";
import { writeSyntheticRun } from "./support/synthetic.ts";
import { writeSyntheticTrace } from "./support/synthetic-trace.ts";

const tabs = ["Overview", "Ranks", "Code", "Communication", "Timeline"];
const hostName = (host: number) => `compute-partition-node-${host}.cluster.example.org`;
let run: Run;
let file: string;

beforeAll(async () => {
  const traced = await open(
    writeSyntheticTrace(join(scratch(), "run"), { ranks: 40, steps: 20, slowRank: 7, regions: true }),
  );
  traced.profile.ranks.host.set(traced.profile.ranks.host.map((_, rank) => rank % 4));
  const profile = withSamples(traced.profile, "0-39 0.008 relaxation_kernels.c:7:relax_the_interior_cells<main.c:19");
  run = { ...traced, profile: { ...profile, hosts: [0, 1, 2, 3].map(hostName) } };
  file = await pageOf(run);
});

const tip = (page: Page) => textOf(page, "#tip");
const focused = (page: Page) => page.evaluate(() => document.activeElement?.textContent);

/** The share of the first sheet that has the light theme's colour of computing, and the share that is dark. */
function inkOf(pdf: Buffer) {
  const image = execFileSync("pdftoppm", ["-r", "40", "-l", "1", "-"], { input: pdf });
  const pixels = image.subarray(image.indexOf("255\n") + 4);
  const counts = { computing: 0, dark: 0 };
  for (let at = 0; at < pixels.length; at += 3) {
    if (pixels.toString("hex", at, at + 3) === "cbd2dc") counts.computing += 3 / pixels.length;
    if (pixels[at] + pixels[at + 1] + pixels[at + 2] < 120) counts.dark += 3 / pixels.length;
  }
  return counts;
}

test("every view prints whole on A4, in light colours and with its bars", async () => {
  const page = await show(file, "", { colorScheme: "dark" });
  for (const tab of tabs) {
    await follow(page, tab, "nav");
    const cells = await page.locator("h2:visible, tr > .number:last-child").allInnerTexts();
    const pdf = await page.pdf({ format: "A4" });
    const dense = (text: string) => text.replace(/\s/g, "");
    const printed = dense(execFileSync("pdftotext", ["-raw", "-", "-"], { input: pdf, encoding: "utf8" }));
    expect(
      cells.filter((cell) => !printed.includes(dense(cell))),
      tab,
    ).toEqual([]);
    expect(inkOf(pdf).dark, tab).toBeLessThan(0.02);
    if (tab === "Overview") expect(inkOf(pdf).computing).toBeGreaterThan(0.01);
  }
  expect(await page.evaluate(() => document.documentElement.dataset.theme)).toBe("dark");
});

test("in a narrow window nothing overflows, is squeezed or loses its end", async () => {
  const page = await show(file);
  for (const tab of tabs) {
    await follow(page, tab, "nav");
    for (const width of [900, 460, 340]) {
      await page.setViewportSize({ width, height: 700 });
      await settled(page);
      const flaws = await page.evaluate(() => {
        const all = (selector: string) => [...document.querySelectorAll(selector)].filter((part) => part.textContent);
        return {
          overflow: document.documentElement.scrollWidth - innerWidth > 0,
          squeezed: all(".card > header > p").filter((part) => part.clientWidth < 150).length,
          cut: all("td.text, h1").filter((part) => part.scrollWidth > part.clientWidth + 1).length,
        };
      });
      expect(flaws, `${tab} at ${width}`).toEqual({ overflow: false, squeezed: 0, cut: 0 });
    }
  }
});

test("a pinch zooms, a tap explains and a second tap selects", async () => {
  const page = await show(file, "#view=timeline", { hasTouch: true });
  const { x = 0, y = 0 } = (await page.locator("canvas").boundingBox()) ?? {};
  const session = await page.context().newCDPSession(page);
  const fingers = (gap: number) => [-gap, gap].map((offset, id) => ({ id, x: x + 600 + offset, y: y + 100 }));
  const whole = await textOf(page, ".aside");
  await session.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: fingers(50) });
  for (const gap of [100, 200])
    await session.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: fingers(gap) });
  await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await expect
    .poll(async () => Number.parseFloat(whole) / Number.parseFloat(await textOf(page, ".aside")))
    .toBeCloseTo(4, 0);

  await follow(page, "Ranks", "nav");
  const tap = () =>
    page
      .locator("canvas")
      .first()
      .tap({ position: { x: 300, y: 27 } });
  await tap();
  expect(await page.locator("#tip:visible").innerText()).toContain(`rank 0 on ${hostName(0)}`);
  await tap();
  await expect.poll(() => page.url()).toContain("ranks=0");
  await page.getByRole("button", { name: "Computing" }).first().tap();
  expect(await page.locator("#tip:visible").innerText()).toContain("Time outside MPI");
});

test("the keyboard reads every row and bar, and never loses its place", async () => {
  const page = await show(file, "#view=timeline");
  await page.locator("canvas").press("Enter");
  await expect.poll(() => tip(page)).toMatch(/Rank\s+20/);
  for (let step = 0; step < 3; step++) await page.keyboard.press("ArrowUp");
  await expect.poll(() => tip(page)).toMatch(/Rank\s+17/);

  await follow(page, "Communication", "nav");
  await page.locator(".histogram button").last().press("Shift");
  await expect.poll(() => tip(page)).toMatch(/to 512 B: .*%/);

  await follow(page, "Ranks", "nav");
  await follow(page, "5", cardOf("Ranks"));
  expect([await focused(page), (await rowsOf(page, "Ranks")).length]).toEqual(["5", 1]);

  await follow(page, "Code", "nav");
  await page.locator(".flame button").first().focus();
  for (const key of ["ArrowDown", "Enter", "ArrowDown"]) await page.keyboard.press(key);
  const name = await focused(page);
  await page.keyboard.press("Enter");
  await settled(page);
  expect(await focused(page)).toBe(name);
  expect(await page.locator(".flame :focus").count()).toBe(1);
});

test("the address keeps the timeline's zoom, and the next window's command has the run's folder", async () => {
  const page = await show(await pageOf(run, { window: { toSeconds: 0.01 } }), "#view=timeline");
  expect(await textOf(page, ".command")).toContain(`rankscope view ${run.path} --from`);
  await page.locator(`${cardOf("Timeline")} canvas`).press("+");
  await expect.poll(() => textOf(page, ".aside")).toMatch(/^5.00 ms in view/);
  await follow(page, "Ranks", "nav");
  await page.goBack();
  await expect.poll(() => textOf(page, ".aside")).toMatch(/^5.00 ms in view/);
  await page.reload();
  await expect.poll(() => textOf(page, ".aside")).toMatch(/^5.00 ms in view/);
});

test("the matrix of a selected rank includes its distant peers", async () => {
  const grid = gridProfile(
    "3 MPI_Send a.c:1 seconds=1 peer=900 sent=4096\n900 MPI_Recv a.c:2 seconds=1 peer=3 received=4096",
  );
  const page = await show(await pageOf(runOf(grid)), "#view=communication&ranks=3");
  expect(await textOf(page, ".ramp")).toContain("4 KiB");
});

test("among 10,000 ranks an outlier's mark is easy to hit, and names its rank and host", async () => {
  const large = await open(writeSyntheticRun(join(scratch(), "large"), { ranks: 10_000, paths: 4, peers: 2 }));
  large.profile.ranks.mpiSeconds[5000] += 50;
  const page = await show(await pageOf(large), "#view=ranks");
  const canvas = page.locator("canvas").first();
  const position = { x: 130, y: 22 + 448 / 2 + 9 };
  await canvas.hover({ position });
  expect(await tip(page)).toMatch(/^rank 5000 on node0039/);
  await canvas.click({ position });
  await expect.poll(() => page.url()).toMatch(/ranks=5000$/);
});

test("a deadlock of 300 ranks shows its cycle in order", async () => {
  const host = new HostWriter("n1", { onlineCpus: 512 });
  for (let rank = 0; rank < 300; rank++) {
    const writer = host.rank(rank, 300, { wall: 100, state: "running" });
    const commClass = writer.group(1, "MPI_COMM_WORLD", [[0, 300, 1]]);
    writer.add(communicator, { commClass, handle: 1, id: 1, rank });
    writer.inCall("MPI_Recv ring.c:9 main", 10, { handle: 1, peer: (rank + 7) % 300 });
  }
  const page = await show(await pageOf(await open(writeRun(scratch(), [host], { endedAt: startedAt + 101 }))));
  await page.locator(cardOf("The cycle")).getByRole("button", { name: "Show more" }).click();
  await expect
    .poll(() => textOf(page, ".cycle-list"))
    .toBe(Array.from({ length: 301 }, (_, step) => (7 * step) % 300).join(" → "));
});

test("Firefox shows the first screen, with the chart that needs the file's compressed blocks", async () => {
  const verdict = await inFirefox(file, "canvas", 'return document.querySelector(".verdict").textContent');
  expect(verdict).toBe(report(run).verdict);
});
