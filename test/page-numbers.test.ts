/** The numbers that pages show, on runs with made-up times. */
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { diff, open, type Profile, regionSchema, scaling, writeDiffPage, writeScalingPage } from "../src/index.ts";
import { callSchema, pathRankSchema, peerSchema, rankSchema } from "../src/model/profile.ts";
import { tableOf } from "../src/model/table.ts";
import { formatSeconds } from "../src/model/units.ts";
import { runOf } from "./support/formats.ts";
import { type GridOptions, gridProfile } from "./support/grid.ts";
import { scratch } from "./support/mpi.ts";
import { cardOf, follow, pageOf, pointAt, rowsOf, show, textOf } from "./support/page.ts";
import { writeSyntheticRun } from "./support/synthetic.ts";

const noise = (seed: number) => (Math.sin(seed * 12.9898) + 1) / 2;
const showGrid = async (text: string, hash: string, options?: GridOptions) =>
  show(await pageOf(runOf(gridProfile(text, options))), hash);

test("computing is right on a rounded page, though it is a small difference of large times", async () => {
  const run = await open(writeSyntheticRun(join(scratch(), "run"), { ranks: 4096, paths: 4, peers: 2 }));
  const regionTree = Array.from({ length: 6 }, (_, at) => ({ name: `phase${at}`, parent: -1 }));
  const rows = Array.from({ length: 4096 * 6 }, (_, row) => {
    const mpiSeconds = 90 + 9 * noise(row);
    const times = { seconds: mpiSeconds + 0.3 + 0.03 * noise(row + 0.5), mpiSeconds, waitSeconds: mpiSeconds - 0.2 };
    return { rank: Math.floor(row / 6), region: row % 6, count: 1, ...times };
  });
  const profile: Profile = { ...run.profile, regionTree, regions: tableOf(regionSchema, rows) };
  const page = await show(await pageOf({ ...run, profile }), "#view=ranks&region=0");
  expect(await textOf(page, "footer")).toContain("rounded");
  for (const row of await rowsOf(page, "Ranks")) {
    const exact = rows[6 * Number(row.Rank)];
    expect(Math.abs(Number.parseFloat(row.Computing) - 1000 * (exact.seconds - exact.mpiSeconds))).toBeLessThan(2);
  }
  expect(await pointAt(page, "Time per rank", 0.5, 0.5)).toMatch(/Moving data\s+200 ms/);
});

test("a rounded page of 40,000 ranks agrees with the exact metrics in each of its tables", async () => {
  const ranks = 40_000;
  const grid = gridProfile("0 MPI_Send a.c:1 seconds=99 wait=98 peer=0 sent=8");
  const rows = Array.from({ length: ranks }, (_, rank) => {
    const seconds = 90 + 9 * noise(rank);
    const times = { seconds, mpiSeconds: seconds, wallSeconds: seconds + 0.3 + 0.03 * noise(rank + 0.5) };
    const sent = { sentCount: 10, sentBytes: Math.round(9e8 * (1 + noise(rank + 0.25)) * 0.55) };
    const keys = { rank, peer: (rank + 1) % ranks, host: 0, function: 0, path: 0, recorded: 1, finalized: 1 };
    return { ...keys, ...times, ...sent, count: 10, pausedSeconds: 0, waitSeconds: seconds - 0.2 - 0.1 * noise(-rank) };
  });
  const schemas = { ranks: rankSchema, calls: callSchema, pathRanks: pathRankSchema, peers: peerSchema };
  const tables = Object.fromEntries(Object.entries(schemas).map(([name, schema]) => [name, tableOf(schema, rows)]));
  const page = await show(
    await pageOf(runOf({ ...grid, ...tables, run: { ...grid.run, ranks } })),
    "#view=ranks&ranks=777",
  );
  expect(await textOf(page, "footer")).toContain("rounded by up to 0.4%");
  // The page's rounding, and half of the last of three digits.
  const expectNear = (text: string | undefined, exact: number) =>
    expect(Math.abs(Number.parseFloat(text ?? "") / exact - 1), text).toBeLessThan(0.006);
  const { seconds, wallSeconds, waitSeconds, sentBytes } = rows[777];
  const [rank] = await rowsOf(page, "Ranks");
  expectNear(rank.Computing, 1000 * (wallSeconds - seconds));
  expectNear(rank.Waiting, waitSeconds);
  await follow(page, "Code", "nav");
  for (const table of ["Call sites", "MPI functions"]) expectNear((await rowsOf(page, table))[0].Time, seconds);
  await page.locator(".flame .call").hover();
  expectNear(/Moving data\s*(\S+) ms/.exec(await textOf(page, "#tip"))?.[1], 1000 * (seconds - waitSeconds));
  await follow(page, "Communication", "nav");
  const pair = (await rowsOf(page, "Who talks to whom")).find(({ Sender }) => Sender === "777");
  expectNear(pair?.Bytes, sentBytes / 2 ** 20);
});

test("paused time is in no share", async () => {
  const page = await showGrid("0-1 MPI_Barrier a.c:1 seconds=0.4 wait=0.1", "", {
    wall: 2,
    rank: () => ({ pausedSeconds: 1.5 }),
  });
  expect(await page.locator(".metrics b").allInnerTexts()).toEqual(["20%", "20%", "60%"]);
  expect(await textOf(page, ".masthead")).toContain("1.50 s of it paused");
  await follow(page, "Ranks", "nav");
  expect(await rowsOf(page, "Ranks")).toMatchObject([{ Share: "80%" }, { Share: "80%" }]);
  expect(await pointAt(page, "Time per rank", 0.5, 0.5)).toMatch(/Paused\s+1.50 s/);
});

test("the few ranks that run a region or call a function are no outliers for that", async () => {
  const regions = tableOf(
    regionSchema,
    [0, 1].map((rank) => ({ rank, region: 0, count: 1, seconds: 3, mpiSeconds: 1, waitSeconds: 0 })),
  );
  const parts = { regions, regionTree: [{ name: "output", parent: -1 }] };
  const page = await showGrid("0-5 MPI_Barrier a.c:1 seconds=1\n0-1 MPI_Send a.c:2 seconds=1", "", { with: parts });
  for (const selection of ["region=0", "function=MPI_Send"]) {
    await page.evaluate((hash) => location.assign(hash), `#view=ranks&${selection}`);
    await expect.poll(async () => (await rowsOf(page, "Ranks"))[5]["In MPI"]).toBe("0 s");
    expect(await page.locator(".outlier").count()).toBe(0);
  }
});

test("functions that differ only in their namespace stay apart, and a search finds every caller", async () => {
  const frame = (symbol: string) => ({ symbol, file: "model.cpp", line: 3, module: null, offset: null });
  const grid = gridProfile(
    [9, 8, 7, 6, 5].map((weight) => `0 MPI_Send halo.c:4:swap<model.cpp:${weight} seconds=0.${weight}`).join("\n"),
  );
  const callers = ["atmosphere::Solver::step(int)", "ocean::Solver::step(int)", "ice", "land", "river"];
  const paths = grid.paths?.map((path, at) => ({ ...path, frames: [path.frames[0], frame(callers[at])] })) ?? null;
  const page = await show(await pageOf(runOf({ ...grid, paths })), "#view=code");
  expect(await page.locator(".flame button").allInnerTexts()).toEqual(
    expect.arrayContaining(["atmosphere::Solver::step", "ocean::Solver::step"]),
  );
  await page.getByLabel("Search call tree").fill("ocean");
  await expect.poll(() => page.locator(".flame .match").allInnerTexts()).toEqual(["ocean::Solver::step"]);
  await page.getByLabel("Search call sites").fill("ocean");
  await follow(page, "MPI_Send", cardOf("Call sites"));
  await page.locator(".site").getByRole("button", { name: "Show more" }).press("Enter");
  await expect.poll(() => textOf(page, ".site")).toContain("river");
});

test("waiting stands beside the messages that were waited for, and MPI-IO is apart everywhere", async () => {
  const grid = `
    0   MPI_Send       a.c:1 seconds=0.1      peer=1 sent=800
    1   MPI_Recv       a.c:2 seconds=3 wait=2 peer=0 received=800
    0-1 MPI_File_write a.c:3 seconds=4        sent=4096`;
  const page = await showGrid(grid, "#view=communication");
  const pair = [{ Sender: "0", Receiver: "1", Bytes: "800 B", "Receiver waited": "2.00 s", "Sender waited": "0 s" }];
  expect(await rowsOf(page, "Who talks to whom")).toMatchObject(pair);
  await page.getByRole("button", { name: "Waiting", exact: true }).click();
  await page.reload();
  await expect.poll(() => textOf(page, "[aria-pressed=true]")).toBe("Waiting");
  expect(await rowsOf(page, "Who talks to whom")).toMatchObject(pair);
  await follow(page, "Ranks", "nav");
  expect(await pointAt(page, "Time per rank", 0.5, 0.9)).toMatch(/Moving data\s+1.00 s\s+File I\/O\s+4.00 s/);
  await follow(page, "Code", "nav");
  expect(await page.locator('.flame [aria-label="MPI_File_write"] .stack > *').getAttribute("style")).toContain(
    "--file",
  );
  for (const table of ["MPI functions", "Call sites"]) {
    expect((await rowsOf(page, table))[0]).toMatchObject({ Function: "MPI_File_write", Sent: "", Written: "8 KiB" });
  }
});

test("the shares of calls that threads make at once add up to the share of MPI", async () => {
  const page = await showGrid("0-1 MPI_Recv a.c:1 seconds=15", "", { rank: () => ({ mpiSeconds: 5, threads: 3 }) });
  expect(await textOf(page, ".verdict")).toContain("MPI takes 50%");
  expect(await textOf(page, ".costliest")).toMatch(/MPI_Recv.*50%$/s);
});

describe("comparisons", () => {
  const named = (path: string, ranks: number, options: GridOptions) => ({
    ...runOf(gridProfile(`0-${ranks - 1} MPI_Send a.c:1 seconds=${(options.wall ?? 10) / 2}`, options)),
    path,
  });

  test("name their region, and keep the warnings of their runs", async () => {
    const run = { region: "halo" };
    const crowded: GridOptions = {
      run,
      rank: () => ({ cpuSet: 0, cpuSeconds: 2.5 }),
      with: { cpuSets: [[0, 1]], hostCpus: [2], notes: [{ kind: "excluded", message: "Some calls were left out." }] },
    };
    const runs = [named("two", 2, { run, wall: 4 }), named("eight", 8, crowded)];
    const [changes, growth] = [await diff(runs[0], runs[1]), await scaling(runs)];
    for (const { verdict, notes } of [changes, growth]) {
      expect(verdict).toMatch(/^In region halo, .* had to share CPUs/);
      expect(notes.map(({ message }) => message)).toEqual(
        expect.arrayContaining(["eight: On n1, 8 ranks share 2 CPUs.", "eight: Some calls were left out."]),
      );
    }
    const file = join(scratch(), "diff.html");
    await writeDiffPage(changes, file);
    expect((await rowsOf(await show(file), "What changed"))[0]).toMatchObject({ Before: formatSeconds(4) });
  });

  test("give no sign to a change that is too small to show", async () => {
    const file = join(scratch(), "diff.html");
    await writeDiffPage(await diff(named("a", 2, { wall: 10 }), named("b", 2, { wall: 9.999 })), file);
    expect(await textOf(await show(file), cardOf("What changed"))).toMatch(/-1.00 ms\s+<0.1%/);
  });

  test("do not plot an aborted run, and name a single rank count once", async () => {
    const runs = [
      named("a", 2, { wall: 8 }),
      named("b", 4, { wall: 5 }),
      named("c", 8, { wall: 0.1, run: { status: "incomplete" } }),
    ];
    const [all, one] = ["all.html", "one.html"].map((name) => join(scratch(), name));
    await writeScalingPage(await scaling(runs), all);
    await writeScalingPage(await scaling(runs.slice(0, 1)), one);
    const page = await show(all);
    expect(await page.locator(`${cardOf("Time")} .marker`).count()).toBe(4);
    expect((await rowsOf(page, "Strong scaling"))[2]).toMatchObject({ Run: "c (incomplete)", "Speed-up": "?" });
    expect(await textOf(await show(one), ".masthead ul")).toMatch(/^2 ranks/);
  });
});
