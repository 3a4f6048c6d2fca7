/** Bad input, stated limits, and the corners of single formats. */
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  exported,
  fixture,
  fullProfile,
  imported,
  madeRun,
  runOf,
  saved,
  withApmpiModule,
} from "../../test/support/formats.ts";
import { scratch } from "../../test/support/mpi.ts";
import { rankRecord } from "./darshan/apmpi.ts";
import { slotOffset, writtenLayout } from "./darshan/container.ts";
import { importProfile } from "./import.ts";
import { membersOf } from "./json/scan.ts";

const textOf = (name: string) => readFileSync(fixture(name), "utf8");
const refusal = (content: string | Uint8Array) => expect(importProfile(saved(content))).rejects;
const notesOf = (tables: { notes: { message: string }[] }) => tables.notes.map(({ message }) => message).join("\n");

test.each([
  ["", /is empty/],
  ["hello\n", /not a run, nor a profile in a format that rankscope knows/],
  ['{"name": "other"}', /not a run, nor a profile/],
  ['{"run": {"ranks": 2}, "findings": []}', /no valid "status"/],
  ['{"calls": [], "findings": []}', /lacks the "run", "ranks" and "calls"/],
  ['{"format": "rankscope", "version": 2}', /version 2 .* up to version 1/],
  ["job output\n##IPMv2.0.6####\n", /IPM's banner/],
  ["# darshan log version: 3.41\n", /text that darshan-parser prints/],
  [textOf("tau/profile.0.0.0"), /one thread of a TAU profile/],
  [gzipSync("@ mpiP\n"), /is compressed/],
  [gzipSync("\0P\0P\0K\0\0\0\x02"), /packed profile of TAU/],
  [gzipSync("2.06\0\0\0\0"), /Darshan 2/],
  ["\x03BOTF2\0\x03", /an OTF2 trace/],
  ["PERFILE2h\0", /Linux perf/],
  ["\x7fELF\x02", /a program, a library/],
  ["RANKSCOP\x01", /one host's file of a run/],
  ['{\n  "format": 1,\n  "command": null', /one file of a run/],
  [`${"anchor.xml".padEnd(257, "\0")}ustar`, /Cube profile/],
  ["<!doctype html>", /a web page/],
  [Buffer.from("\ufeff@ mpiP\n", "utf16le"), /UTF-16/],
])("input %# is refused with its cause", (content, message) => refusal(content).toThrow(message));

test("a missing path and a folder of something else are named", async () => {
  await expect(importProfile(join(scratch(), "gone"))).rejects.toThrow(/gone does not exist/);
  await expect(importProfile(scratch())).rejects.toThrow(/neither a run nor TAU's profiles/);
});

test("a folder that holds another tool's file says what to do with it", async () => {
  await expect(importProfile(dirname(saved("", "profile.cubex")))).rejects.toThrow(/holds a Cube profile/);
  const log = saved("", "a.darshan");
  await expect(importProfile(dirname(log))).rejects.toMatchObject({ cure: `Name one of them, such as ${log}` });
});

describe("TAU's timers around Init and Finalize", () => {
  const flat = [
    "main 3 600 4000",
    "setup 1 200 2200",
    "solve 1 100 200",
    "MPI_Init() 0 2000 2000",
    "MPI_Barrier() 0 100 100",
  ];
  const finalize = "MPI_Finalize() 0 1000 1000";
  const paths = ["main>setup 1 200 2200", "main>setup>MPI_Init() 0 2000 2000", "main>solve 1 100 200"];
  /** Each timer is its name, its calls of others, and its exclusive and inclusive milliseconds. */
  function profileOf(timers: string[]) {
    const lines = timers.map((timer) => timer.replace(/(\S+) (\d+) (\d+) (\d+)/, '"$1" 1 $2 $3000 $4000 0 GROUP="G"'));
    const text = `${lines.length} templated_functions_MULTI_TIME\n# Name Calls Subrs Excl Incl ProfileCalls #\n`;
    return dirname(saved(`${text}${lines.join("\n").replaceAll(">", " => ")}\n0 aggregates\n`, "profile.0.0.0"));
  }

  test.each([[[]], [[...paths, `main>${finalize}`]]])("leave those calls out, as the wall time does", async (more) => {
    const folder = profileOf([...flat, finalize, ...more]);
    const again = await exported(runOf(await importProfile(folder)), "tau");
    for (const { regions, ranks } of [await imported(folder), await imported(again.path)]) {
      expect(ranks[0].wallSeconds).toBe(1);
      expect(regions.map(({ name, seconds }) => `${name} ${seconds}`)).toEqual(["main 1", "setup 0.2", "solve 0.2"]);
    }
  });

  test("a note names the ranks that did not finalize", async () => {
    const tables = await imported(profileOf(flat));
    expect([tables.run.status, notesOf(tables)]).toEqual([
      "incomplete",
      expect.stringMatching(/MPI_Finalize on rank 0/),
    ]);
  });
});

describe("limits", () => {
  test("a job of too many ranks is refused before room is made for it", async () => {
    await refusal(textOf("solver.ipm.xml").replace('mpi_size="2"', 'mpi_size="2000000000"')).toThrow(/1,048,576 ranks/);
    await refusal(textOf("merged.xml").replace('node="1"', 'node="2000000000"')).toThrow(/1,048,576 ranks/);
  });

  test("a line without end is refused", () => refusal(`@ mpiP\n${"x".repeat(66 * 2 ** 20)}`).toThrow(/64 MiB/));

  test("regions nest to a stated depth", async () => {
    const deep = '<region label="r" nexits="1" wtime="1" mtime="0">'.repeat(300);
    await refusal(textOf("solver.ipm.xml").replace("<hash", `${deep}<hash`)).toThrow(/256 levels/);
  });

  test("entities are neither expanded nor fetched", async () => {
    const secret = saved("the secret");
    const declarations = `<!DOCTYPE x [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;"><!ENTITY c SYSTEM "file://${secret}">]>`;
    const log = textOf("solver.ipm.xml")
      .replace("<ipm_job", `${declarations}<ipm_job`)
      .replace("alpha", "&b;&c;&#x41;");
    expect((await imported(saved(log))).ranks[0].host).toBe("&b;&c;A");
  });
});

describe("Darshan", () => {
  const slot = slotOffset(writtenLayout, writtenLayout.apmpiSlot);
  const logOf = async (run = runOf(fullProfile())) => readFileSync((await exported(run, "darshan")).path);

  test("the header's faults are named", async () => {
    const log = await logOf();
    const withBytes = (at: number, ...bytes: number[]) =>
      Buffer.concat([log.subarray(0, at), Buffer.from(bytes), log.subarray(at + bytes.length)]);
    await refusal(withBytes(16, 1)).toThrow(/compressed with bzip2/);
    await refusal(withBytes(slot + 8, 0, 0, 0, 0)).toThrow(/without the APMPI module/);
    await refusal(withBytes(2, 0x39)).toThrow(/version 3.91/);
    await refusal(withBytes(log.length - 4, 1, 2, 3, 4)).toThrow(/cannot be unpacked/);
    expect(notesOf(await imported(saved(withBytes(25, 0x40))))).toMatch(/ran out of memory/);
  });

  test("one stream of many ranks is read in pieces", async () => {
    const calls = (rank: number) => [{ call: "MPI_Barrier", count: rank + 1, nanoseconds: 1000 }];
    const log = await logOf(madeRun(Array.from({ length: 1000 }, (_, rank) => ({ calls: calls(rank) }))));
    const tables = await imported(saved(withApmpiModule(log, (module) => module)));
    expect(tables.calls.map(({ count }: { count: number }) => count)).toEqual(
      Array.from({ length: 1000 }, (_, rank) => rank + 1),
    );
  });

  test("a module that inflates to far more than its ranks is refused at the first record too many", async () => {
    const bomb = withApmpiModule(await logOf(), (module) =>
      Buffer.concat([module, Buffer.alloc(10_000 * rankRecord.bytes)]),
    );
    await refusal(bomb).toThrow(/holds rank 0 twice/);
  });
});

describe("TAU", () => {
  function copy(into = join(scratch(), "tau")) {
    cpSync(fixture("tau"), into, { recursive: true });
    return into;
  }

  test("a missing file is a missing rank, also the last where something tells of it", async () => {
    const folder = copy();
    for (const thread of [0, 1]) rmSync(join(folder, `profile.1.0.${thread}`));
    const tables = await imported(folder);
    expect(tables.run).toMatchObject({ ranks: 2, status: "incomplete" });
    expect(tables.ranks[1]).toMatchObject({ recorded: false, wallSeconds: null });
    expect(notesOf(tables)).toMatch(/Nothing is known of rank 1: the file profile.RANK.0.0 is missing/);
  });

  test("of several metrics, wall time is read", async () => {
    const folder = scratch();
    copy(join(folder, "MULTI__GET_TIME_OF_DAY"));
    const counted = join(folder, "MULTI__CPU_CYCLES");
    mkdirSync(counted);
    writeFileSync(
      join(counted, "profile.0.0.0"),
      textOf("tau/profile.0.0.0").replace("MULTI_TIME", "MULTI_CPU_CYCLES"),
    );
    expect(await imported(folder)).toEqual(await imported(fixture("tau")));
    await expect(importProfile(counted)).rejects.toThrow(/CPU_CYCLES, which is not a time/);
  });

  test("old files have no metadata or groups, and may have more columns and lines", async () => {
    const folder = scratch();
    const lines = [
      "2 templated_functions",
      "# Name Calls Subrs Excl Incl SumExclSqr ProfileCalls",
      '"main() " 1 2 700 1000 9 0',
    ];
    writeFileSync(
      join(folder, "profile.0.0.0"),
      [...lines, '"MPI_Send() " 2 0 300 300 9 1', "300 300", "0 aggregates"].join("\n"),
    );
    const { ranks, calls } = await imported(folder);
    expect(ranks).toMatchObject([{ wallSeconds: 0.001, mpiSeconds: 0.0003, finalized: false }]);
    expect(calls).toMatchObject([{ function: "MPI_Send", count: 2, seconds: 0.0003, sentBytes: null }]);
  });
});

describe("mpiP", () => {
  test("with rows under a threshold left out, only sums are given", async () => {
    const tables = await imported(saved(textOf("solver.mpiP").replace(/^Allreduce +4 +1 +1 +50.*\n/m, "")));
    expect(tables.pathRanks).toBeNull();
    expect(tables.calls).toContainEqual(
      expect.objectContaining({ rank: null, function: "MPI_Allreduce", count: 22, seconds: 0.5 }),
    );
    expect(tables.calls.every(({ rank }: { rank: null }) => rank === null)).toBe(true);
  });

  test("a mean that three decimals round to zero is recovered from the rank's share", async () => {
    const report = textOf("solver.mpiP")
      .replace("-k 2", "-e")
      .replace(/^Allreduce +3 +0 +10 +30 .*/m, "Allreduce 3 0 900000 0.030 0.000 0.000 2.00 16.00");
    expect((await imported(saved(report))).pathRanks[0]).toMatchObject({ rank: 0, count: 900000, seconds: 0.2 });
  });

  test("a row that is not numbers is named by its line", () =>
    refusal(textOf("solver.mpiP").replace("4.25", "4,25")).toThrow(
      /line 13 of the report, "1 10 4,25 42.50", has no number for MPITime/,
    ));
});

test("IPM's copied tasks are marked as estimates, and leave the matrix unknown", async () => {
  const copy = '<taskcopy mpi_rank="2" cluster_rank="0"></taskcopy></ipm_job';
  const tables = await imported(saved(textOf("solver.ipm.xml").replace("</ipm_job", copy)));
  const of = (rank: number) => tables.calls.filter((row: { rank: number }) => row.rank === rank);
  expect(of(2)).toEqual(of(0).map((row: object) => ({ ...row, rank: 2 })));
  expect(tables.peers).toBeNull();
  expect(notesOf(tables)).toMatch(/metrics of rank 2 are estimates/);
});

test("JSON is cut into the same members wherever its chunks end", async () => {
  const row = fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 2 });
  const object = fc.dictionary(fc.string(), fc.oneof(fc.jsonValue(), fc.array(fc.jsonValue()), fc.array(row)));
  const inLines = (value: object) => JSON.stringify(value, null, 1).replace(/^ +/gm, "");
  const property = fc.asyncProperty(
    object,
    fc.integer({ min: 1, max: 200 }),
    fc.nat(2),
    async (value, size, indent) => {
      const json = indent > 0 ? JSON.stringify(value, null, indent) : inLines(value);
      const text = `${json} and more }`;
      async function* chunks() {
        for (let at = 0; at < text.length; at += size) yield text.slice(at, at + size);
      }
      const found = new Map<string, unknown>();
      for await (const member of membersOf({ path: "x", watch: {} }, chunks())) {
        found.set(
          member.key,
          "value" in member ? member.value : [...((found.get(member.key) as []) ?? []), ...member.items],
        );
      }
      expect(JSON.stringify([...found])).toBe(JSON.stringify(Object.entries(value)));
    },
  );
  await fc.assert(property, { numRuns: 300 });
});
