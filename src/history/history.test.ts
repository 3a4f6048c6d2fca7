import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openPage, settled, startBrowser } from "../../test/support/browser.ts";
import { execute, filesIn, rankscope, rankscopeJson, root, scratch } from "../../test/support/mpi.ts";
import { hour, madeJob, manualQueries, storeFixture, writeNightly, writeStore } from "../../test/support/store.ts";
import { collect, history, query, writeHistoryPage } from "../index.ts";
import { jobFields, listFields } from "./schema.ts";

const hostile = `x'); DROP VIEW jobs; --<img src=a onerror=alert(1)>\u001b[2J`;

/** `md` is rebuilt on day 8, after which its `force` takes 3 s and not 2. Another input, user and a killed run take longer. */
const store = await writeStore(scratch(), [
  ...Array.from({ length: 12 }, (_, day) => madeJob(day, day < 8 ? 2 : 3, { buildId: day < 8 ? "b1" : "b2" })),
  ...[1, 2, 3].map((day) => madeJob(day, 9, { job: `input-${day}`, input: "large" })),
  ...[4, 5, 6].map((day) => madeJob(day, 9, { job: `user-${day}`, user: "u2" })),
  madeJob(12, 0.1, { status: "incomplete", findings: [] }),
  ...Array.from({ length: 6 }, (_, day) => madeJob(day, 1, { program: hostile, ranks: 64, stakeSeconds: 500 })),
]);

describe("history", () => {
  test("ranks programs, and sums the use of MPI", async () => {
    const { programs, functions, sizes, days } = await rankscopeJson(["history", store, "--json"]);
    expect(programs).toMatchObject([
      { program: "md", jobs: 19, users: 2, incompleteJobs: 1, findings: [{ kind: "load-imbalance", jobs: 18 }] },
      { program: hostile, jobs: 6, coreSeconds: 168, stakeSeconds: 3000, mpiShare: 3 / 7 },
    ]);
    expect(functions).toMatchObject([{ function: "MPI_Allreduce", jobs: 25, count: 10_000, sentBytes: 80_000 }]);
    expect(sizes).toMatchObject([
      { minRanks: 4, jobs: 19 },
      { maxRanks: 64, jobs: 6 },
    ]);
    expect(days).toHaveLength(13);
  });

  test("names the first slower run, and the function that grew rather than the waiting for it", async () => {
    const { regressions } = await history(store);
    expect(regressions).toMatchObject([
      { program: "md", run: "/runs/8", previousRun: "/runs/7", factor: expect.closeTo(1.3) },
    ]);
    expect(regressions[0].message).toBe(
      "md on 4 ranks became 30% slower on 2023-11-22, from 10.0 s to 13.0 s, and has stayed so for 4 runs. " +
        "The time in force grew from 2.00 s to 3.00 s per rank. " +
        "Waiting in MPI_Allreduce in step grew from 4.00 s to 6.00 s per rank. " +
        "The first slower run has a new build of the program.",
    );
  });

  test("names the call that grew in collected runs", async () => {
    const [own, folder] = [scratch(), scratch()];
    for (let night = 0; night < 8; night++)
      writeNightly(join(folder, `${night}`), { later: hour * night, writeSeconds: night < 5 ? 2 : 4 });
    await collect(own, [folder]);
    expect((await history(own)).regressions).toMatchObject([
      { run: join(folder, "5"), work: { name: "MPI_File_sync in save" } },
    ]);
  });

  test("names the MPI function where the jobs have no call sites", async () => {
    const jobs = Array.from({ length: 12 }, (_, day) => madeJob(day, day < 8 ? 2 : 3, { sites: null }));
    const { regressions } = await history(await writeStore(scratch(), jobs));
    expect(regressions).toMatchObject([{ waiting: { name: "MPI_Allreduce", afterSeconds: expect.closeTo(6) } }]);
  });

  test("tells a crowded host from slower code", async () => {
    const crowded = (day: number) => ({ wallSeconds: day < 6 ? 10 : 12, queuedSeconds: day < 6 ? 0 : 2 });
    const own = await writeStore(
      scratch(),
      Array.from({ length: 9 }, (_, day) => madeJob(day, 2, crowded(day))),
    );
    expect((await history(own)).regressions).toMatchObject([{ work: { name: "the queue for a CPU" }, waiting: null }]);
  });

  test("filters by program, user and date", async () => {
    const filters = [
      { program: hostile },
      { user: "u2" },
      { since: "2023-11-25" },
      { until: "2023-11-14" },
      { program: "m" },
    ];
    const counts = await Promise.all(filters.map(async (filter) => (await history(store, filter)).jobs));
    expect(counts).toEqual([6, 3, 2, 2, 0]);
    await expect(history(store, { since: "2023-02-30" })).rejects.toThrow('"2023-02-30" is not a date');
  });

  test.for([
    [["--fail-above", "25"], 1],
    [["--fail-above", "35"], 0],
    [["--fail-above", "25", "--since", "2023-11-22"], 0],
    [["--fail-above", "25", "--program", "misspelt"], 2],
  ] as const)("with %j exits with %i", async ([flags, status]) => {
    const outcome = await rankscope(["history", store, ...flags]);
    expect(outcome.status).toBe(status);
    expect(outcome.stdout).not.toContain("\u001b");
  });

  test("has a page with plots, in which names stay text", async () => {
    const [file, browser] = [join(scratch(), "history.html"), await startBrowser()];
    try {
      await writeHistoryPage(await history(store), file);
      const { page, trouble } = await openPage(browser, file);
      await settled(page);
      const slowdown = page.getByRole("region", { name: "Slowdown of md" });
      expect(await slowdown.innerText()).toContain("The time in force grew");
      expect(await slowdown.locator(".marker").count()).toBe(12);
      await slowdown.locator(".marker").nth(8).hover();
      await page.getByText("Wall time since in /runs/8: 13.0 s").waitFor();
      expect(await page.getByRole("region", { name: "Core-seconds in each day" }).locator(".marker").count()).toBe(26);
      expect(await page.getByRole("region", { name: "Programs" }).innerText()).toContain("<img src=a");
      await page.setViewportSize({ width: 380, height: 700 });
      await settled(page);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(380);
      expect(trouble).toEqual([]);
    } finally {
      await browser.close();
    }
  });
});

describe("query", () => {
  test("gives numbers as numbers, in JSON and in a table", async () => {
    const sql =
      "SELECT sum(count) AS calls, 1.5 AS half, min(date) AS day, NULL AS unknown, [count(*)] AS rows FROM calls";
    expect(await rankscopeJson(["query", store, sql, "--json"])).toEqual([
      { calls: 10_000, half: 1.5, day: "2023-11-14", unknown: null, rows: [25] },
    ]);
    expect((await rankscope(["query", store, sql])).stdout).toBe(
      "calls  half  day         unknown  rows\n10000   1.5  2023-11-14  NULL     [25]\n",
    );
  });

  test.for([
    ["SELEC 1", /SQL is wrong.*syntax error/],
    ["SELECT wallSecond FROM jobs", /SQL is wrong.*wallSeconds/s],
    ["SELECT * FROM job", /SQL is wrong.*jobs/s],
    ["", /empty/],
    ["SELECT jobs.* FROM jobs, range(1000000000)", /too many to hold/],
    ["SELECT if(range < 100000, range::TEXT, 'x')::INTEGER FROM range(200000)", /SQL is wrong.*convert/],
    ["SELECT 1; SELECT 2", /one SELECT/],
    [`COPY jobs TO '${store}/store.json'`, /one SELECT/],
  ] as const)("refuses %j", async ([sql, message]) => {
    await expect(query(store, sql)).rejects.toMatchObject({
      name: "RankscopeError",
      message: expect.stringMatching(message),
    });
  });

  test("has the columns that the manual names", () => {
    const manual = readFileSync(join(root, "docs/history.md"), "utf8");
    for (const fields of [jobFields, ...Object.values(listFields)])
      for (const name of Object.keys(fields)) expect(manual).toContain(`\`${name}\``);
  });
});

describe("a store", () => {
  test("of the first format gives the same answers to the manual's five questions, and takes more jobs", async () => {
    const copy = scratch();
    cpSync(storeFixture, copy, { recursive: true });
    const answers = await Promise.all(manualQueries().map((sql) => query(copy, sql)));
    expect(answers.map((rows) => rows.length > 0)).toEqual([true, true, true, true, true]);
    await expect(
      answers
        .flat()
        .map((row) => `${JSON.stringify(row)}\n`)
        .join(""),
    ).toMatchFileSnapshot(`${storeFixture}.answers.txt`);
    await collect(copy, [writeNightly(scratch())]);
    expect(await history(copy)).toMatchObject({ jobs: 13, regressions: [{ program: "md", work: { name: "force" } }] });
  });

  test("that is empty has all its tables", async () => {
    const empty = await writeStore(scratch(), []);
    expect(await history(empty)).toMatchObject({
      verdict: "The store holds no jobs yet.",
      programs: [],
      regressions: [],
    });
    expect(await query(empty, "SELECT symbol FROM compute")).toEqual([]);
  });

  test("that is none, is newer or is damaged gets a clear message, and is left as it is", async () => {
    const [other, newer, damaged, run] = [scratch(), scratch(), scratch(), writeNightly(scratch())];
    writeFileSync(join(other, "thesis.tex"), "");
    writeFileSync(join(newer, "store.json"), '{"format":"rankscope-store","version":2}');
    cpSync(storeFixture, damaged, { recursive: true });
    const [cut] = filesIn(damaged, ".parquet").sort();
    truncateSync(cut, 100);
    const causes = [
      [other, "is not a store"],
      [join(other, "thesis.tex"), "is not a store"],
      [newer, "format version 2"],
      [damaged, `${cut} is damaged`],
    ];
    for (const [path, cause] of causes) {
      for (const use of [
        () => history(path),
        () => query(path, "SELECT count(*) FROM jobs"),
        () => collect(path, [run]),
      ])
        await expect(use()).rejects.toMatchObject({ name: "RankscopeError", message: expect.stringContaining(cause) });
    }
    expect([readdirSync(other), readdirSync(newer)]).toEqual([["thesis.tex"], ["store.json"]]);
    await expect(history(join(other, "gone"))).rejects.toThrow("does not exist");
  });

  test("is all that needs DuckDB", async () => {
    const bare = scratch();
    for (const name of ["dist", "package.json"]) cpSync(join(root, name), join(bare, name), { recursive: true });
    mkdirSync(join(bare, "node_modules"));
    for (const name of readdirSync(join(root, "node_modules")).filter((name) => name !== "@duckdb"))
      symlinkSync(join(root, "node_modules", name), join(bare, "node_modules", name));
    const run = (...words: string[]) => execute([process.execPath, join(bare, "dist/cli.cjs"), ...words]);
    expect(await run("history", store)).toMatchObject({ status: 2, stderr: expect.stringContaining("need DuckDB") });
    for (const words of [["--help"], ["report", writeNightly(scratch())], ["query", store, "SELECT 1", "--for-spark"]])
      expect(await run(...words)).toMatchObject({ status: 0 });
    expect(await execute([process.execPath, join(bare, "dist/index.js")])).toMatchObject({ status: 0 });
  });
});
