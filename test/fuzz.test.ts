/**
 * Every parser, on damaged copies of our own files: a clear error or a usable answer, and never a crash, a hang or a
 * huge allocation. RANKSCOPE_FUZZ_RUNS sets the number of copies of each, for a longer search.
 */
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import fc from "fast-check";
import { afterAll, describe, expect, test, vi } from "vitest";
import { exporters, open, pack } from "../src/index.ts";
import { userCounter, value } from "../src/record/layout/regions.ts";
import { CappedReader, type Question, type Reading } from "./support/capped.ts";
import { binaryDamage, type Damage, textDamage } from "./support/damage.ts";
import { exported, fixture, fullProfile, runOf, saved, withApmpiModule } from "./support/formats.ts";
import { HostWriter, writeRun } from "./support/host-writer.ts";
import { filesIn, root, scratch } from "./support/mpi.ts";
import { ringHosts, rowsAsText } from "./support/sample-run.ts";
import { writeSyntheticRun } from "./support/synthetic.ts";
import { writeSyntheticTrace } from "./support/synthetic-trace.ts";
import { traceRows } from "./support/traces.ts";

const numRuns = Number(process.env.RANKSCOPE_FUZZ_RUNS ?? 60);
const allOutputs = [...Object.keys(exporters), "page"] as Question["format"][];
const traceOutputs: Question["format"][] = ["perfetto", "otf2", "csv", "parquet", "page"];
const reader = new CappedReader();
afterAll(() => reader.stop());
vi.setConfig({ testTimeout: 180_000 + 200 * numRuns });

interface Target {
  /** In a folder: the end of the name of the file to damage. */
  readonly file?: string;
  /** Each copy that can be read is written as one of these. */
  readonly formats?: Question["format"][];
  /** What must hold of an answer. */
  readonly check?: (damaged: Reading, intact: Reading) => void;
}

async function fuzz(original: string, damages: fc.Arbitrary<Damage>, target: Target = {}) {
  const { file, formats = allOutputs, check } = target;
  const intact = await reader.read(original);
  if ("refusal" in intact) throw new Error(intact.refusal);
  const copy = join(scratch(), "input");
  const victim = file === undefined ? copy : join(copy, relative(original, filesIn(original, file)[0]));
  let checked = 0;
  const property = fc.asyncProperty(damages, fc.noBias(fc.constantFrom(...formats)), async (damage, format) => {
    rmSync(copy, { recursive: true, force: true });
    cpSync(original, copy, { recursive: true });
    writeFileSync(victim, damage(readFileSync(victim)));
    const answer = await reader.read(copy, format);
    if ("refusal" in answer) {
      const namesInput = [copy, basename(victim)].some((name) => answer.refusal.includes(name));
      expect(namesInput, answer.refusal).toBe(true);
    } else if (check) {
      check(answer, intact);
      checked++;
    }
  });
  await fc.assert(property, { numRuns, endOnFailure: true });
  if (check) expect(checked, "copies that were read, and not refused").toBeGreaterThan(0);
}

test("the caps stop a reader that needs more memory or more time", async () => {
  const large = saved(readFileSync(fixture("solver.ipm.xml"), "utf8").replace('mpi_size="2"', 'mpi_size="1000000"'));
  const small = new CappedReader({ mebibytes: 96 });
  expect(await small.read(fixture("solver.ipm.xml"))).toHaveProperty("profile");
  await expect(small.read(large)).rejects.toThrow(/crashed/);
  await expect(new CappedReader({ seconds: 0.001 }).read(large)).rejects.toThrow(/no answer/);
});

describe("other tools' profiles", () => {
  const written = async (format: ExportFormat) => (await exported(runOf(fullProfile()), format)).path;

  test.each(["solver.mpiP", "concise.mpiP", "solver.ipm.xml", "merged.xml"])("%s", (name) =>
    fuzz(fixture(name), textDamage),
  );
  test("a TAU folder", () => fuzz(fixture("tau"), textDamage, { file: "profile.0.0.0" }));
  test("our JSON", async () => fuzz(await written("json"), textDamage));
  test("a Darshan log", async () => fuzz(await written("darshan"), binaryDamage));

  test("a Darshan log, under its compression", async () => {
    const inside = binaryDamage.map((damage) => Object.assign((log: Buffer) => withApmpiModule(log, damage), damage));
    await fuzz(await written("darshan"), inside, { check: ({ profile }) => expect(profile.run.ranks).toBe(3) });
  });
});

describe("a made-up run on two hosts", () => {
  const ring = () => writeRun(scratch(), ringHosts([..."aaabbb"]), { endedAt: 1.8e9 });
  const expectSame = (damaged: Reading, intact: Reading, keep: (rank: number) => boolean) =>
    expect(rowsAsText(damaged.profile, keep)).toEqual(rowsAsText(intact.profile, keep));

  test("one host's file, which leaves the other's ranks right", () => {
    const check = (damaged: Reading, intact: Reading) => {
      const { ranks, hosts } = damaged.profile;
      expectSame(damaged, intact, (rank) => hosts[ranks.host[rank]] === "b");
      expect(ranks.length).toBe(6);
    };
    return fuzz(ring(), binaryDamage, { file: "a.host", check });
  });

  test("packed, where every rank that is shown is right", async () => {
    const packed = join(scratch(), "ring.tgz");
    // The archive holds the time of packing.
    vi.setSystemTime(0);
    await pack(ring(), packed).finally(vi.useRealTimers);
    const check = (damaged: Reading, intact: Reading) => {
      const { ranks, notes } = damaged.profile;
      expectSame(damaged, intact, (rank) => ranks.recorded[rank] === 1);
      if (ranks.recorded.includes(0)) expect(notes.map(({ kind }) => kind)).toContain("damaged");
    };
    await fuzz(packed, binaryDamage, { check });
  });
});

const noUnknownTimes = ({ trace }: Reading) => expect(JSON.stringify({ ...trace, stop: 0 })).not.toContain("null");

describe("a traced run that was recorded once", () => {
  const folder = scratch();
  execFileSync("tar", ["xzf", join(root, "test/fixtures/format-1.tgz"), "-C", folder]);
  const run = join(folder, "format-1");

  test("its host's file", () => fuzz(run, binaryDamage, { file: ".host", check: noUnknownTimes }));

  test.each(["run.json", "symbols.json"])("%s, on which no count depends", (file) => {
    const check = (damaged: Reading, intact: Reading) =>
      expect(damaged.profile.calls.count).toEqual(intact.profile.calls.count);
    return fuzz(run, textDamage, { file, check });
  });
});

test("a trace's full blocks, whose damage is always noticed, and its host's file", async () => {
  const run = writeSyntheticTrace(scratch(), { ranks: 3, steps: 400, slowRank: 1 });
  const check = ({ trace }: Reading, intact: Reading) => trace?.stop ?? expect(trace).toEqual(intact.trace);
  await fuzz(run, binaryDamage, { file: ".trace", check });
  await fuzz(run, binaryDamage, { file: ".host", check: noUnknownTimes });
});

test("regions inside a trace", async () => {
  // So few steps stay in the host's file, where no checksum keeps damage from the decoder.
  const spec = { ranks: 2, steps: 12, slowRank: 1, regions: true };
  const run = writeSyntheticTrace(scratch(), spec);
  const { events } = traceRows((await open(run)).trace);
  expect(events.filter(({ kind }) => kind === "region")).toHaveLength(2 * spec.ranks * spec.steps);
  await fuzz(run, binaryDamage, { file: ".host", check: noUnknownTimes, formats: traceOutputs });
});

test("regions, values and counters", () => {
  const host = new HostWriter("n1");
  for (const number of [0, 1]) {
    const rank = host.rank(number, 2);
    const inner = rank.region("halo swap", 2, { parent: rank.region("step", 8, { count: 3 }), count: 3 });
    const call = rank.path("MPI_Send a.c:1", { region: inner });
    rank.counter({ call, role: "send", peer: 1 - number, count: 3, seconds: 1, size: 100 });
    rank.add(value, { label: rank.label("cells"), region: inner, amount: 10 });
    rank.add(userCounter, { label: rank.label("queued"), level: 2, cleared: 4, max: 7 });
  }
  return fuzz(writeRun(scratch(), [host]), binaryDamage, { file: ".host" });
});

test.each(["barrier", "halo"] as const)("a job that was killed while it hung in a %s", (hang) =>
  fuzz(writeSyntheticRun(scratch(), { ranks: 3, paths: 8, peers: 2, hang }), binaryDamage, { file: ".host" }),
);
