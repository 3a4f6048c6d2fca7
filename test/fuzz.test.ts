/**
 * Every parser, on damaged copies of our own files: a clear error or a usable answer, and never a crash, a hang or a
 * huge allocation. RANKSCOPE_FUZZ_RUNS sets the number of copies of each, for a longer search.
 */
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import fc from "fast-check";
import { afterAll, describe, expect, test, vi } from "vitest";
import { type ExportFormat, exporters, pack, stuck } from "../src/index.ts";
import { CappedReader, type Reading } from "./support/capped.ts";
import { binaryDamage, type Damage, textDamage } from "./support/damage.ts";
import { exported, fixture, fullProfile, runOf, saved, withApmpiModule } from "./support/formats.ts";
import { patiently, startScenario } from "./support/hangs.ts";
import { writeRun } from "./support/host-writer.ts";
import { compile, openmpi, profile, root, scratch } from "./support/mpi.ts";
import { ringHosts, rowsAsText } from "./support/sample-run.ts";

const numRuns = Number(process.env.RANKSCOPE_FUZZ_RUNS ?? 60);
const outputs = fc.noBias(fc.constantFrom(...(Object.keys(exporters) as ExportFormat[]), "page" as const));
const reader = new CappedReader();
afterAll(() => reader.stop());
vi.setConfig({ testTimeout: 180_000 + 200 * numRuns });

interface Target {
  /** In a folder: the end of the name of the file to damage. */
  readonly file?: string;
  /** What must hold of an answer. */
  readonly check?: (damaged: Reading, intact: Reading) => void;
}

async function fuzz(original: string, damages: fc.Arbitrary<Damage>, { file, check }: Target = {}) {
  const intact = await reader.read(original);
  if ("refusal" in intact) throw new Error(intact.refusal);
  const names = file === undefined ? [""] : readdirSync(original, { recursive: true, encoding: "utf8" }).sort();
  const copy = join(scratch(), "input");
  const victim = join(
    copy,
    names.find((name) => name.endsWith(file ?? "")),
  );
  const property = fc.asyncProperty(damages, outputs, async (damage, format) => {
    rmSync(copy, { recursive: true, force: true });
    cpSync(original, copy, { recursive: true });
    writeFileSync(victim, damage(readFileSync(victim)));
    const answer = await reader.read(copy, format);
    if ("refusal" in answer)
      expect(
        [copy, basename(victim)].some((name) => answer.refusal.includes(name)),
        answer.refusal,
      ).toBe(true);
    else check?.(answer, intact);
  });
  await fc.assert(property, { numRuns, endOnFailure: true });
}

test("the caps stop a reader that needs more memory or more time", async () => {
  const large = saved(readFileSync(fixture("solver.ipm.xml"), "utf8").replace('mpi_size="2"', 'mpi_size="1000000"'));
  const small = new CappedReader({ mebibytes: 300 });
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
    await pack(ring(), packed);
    const check = (damaged: Reading, intact: Reading) => {
      const { ranks, notes } = damaged.profile;
      expectSame(damaged, intact, (rank) => ranks.recorded[rank] === 1);
      if (ranks.recorded.includes(0)) expect(notes.map(({ kind }) => kind)).toContain("damaged");
    };
    await fuzz(packed, binaryDamage, { check });
  });
});

describe("recorded runs", () => {
  async function traced(source: string, ...words: string[]) {
    const program = compile(openmpi, source, [`-I${join(root, "include")}`]);
    const { run, status, stderr } = await profile(openmpi, 2, [program, ...words], { flags: ["--trace"] });
    expect(status, stderr).toBe(0);
    return run;
  }
  const noUnknownTimes = ({ trace }: Reading) => expect(JSON.stringify({ ...trace, stop: 0 })).not.toContain("null");

  test("a trace's full blocks, whose damage is always noticed, and its host's file", async () => {
    const run = await traced("trace/random.c", "4", "200", join(scratch(), "log"));
    const check = ({ trace }: Reading, intact: Reading) => trace?.stop ?? expect(trace).toEqual(intact.trace);
    await fuzz(run, binaryDamage, { file: ".trace", check });
    await fuzz(run, binaryDamage, { file: ".host", check: noUnknownTimes });
  });

  test("regions and counters, and the JSON files, on which no count depends", async () => {
    const run = await traced("regions/phases.c");
    await fuzz(run, binaryDamage, { file: ".host", check: noUnknownTimes });
    const check = (damaged: Reading, intact: Reading) =>
      expect(damaged.profile.calls.count).toEqual(intact.profile.calls.count);
    for (const file of ["run.json", "symbols.json"]) await fuzz(run, textDamage, { file, check });
  });

  test("a job that was killed while it hung, with requests pending", async () => {
    const job = await startScenario(openmpi, 3, ["matched"]);
    await vi.waitFor(async () => expect((await stuck(job.run)).verdict).toBe("waiting"), patiently).finally(job.kill);
    await fuzz(job.run, binaryDamage, { file: ".host" });
  });
});
