import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { type ExportFormat, exporters, exportRun, open, pack, stuck } from "../src/index.ts";
import { textTopic } from "../src/record/layout/host.ts";
import { exported, fullProfile, imported, runOf } from "./support/formats.ts";
import { HostWriter, writeRun } from "./support/host-writer.ts";
import { rankscope, scratch } from "./support/mpi.ts";

const program = ["./app", "--password=FAKE2", "--token", "Q", "postgres://u:FAKE3@db/x", "-n", "4"];
const maskedProgram = "./app '--password=***' --token '***' 'postgres://***@db/x' -n 4";

function record(command, folder = scratch(), job = "job") {
  const host = new HostWriter("n1");
  for (const rank of [0, 1].map((number) => host.rank(number, 2))) {
    rank.text(textTopic.command, `${program.join("\0")}\0`);
    rank.counter({ call: rank.path("MPI_Barrier") });
  }
  return writeRun(folder, [host], { command, endedAt: 1.8e9 }, job);
}

const run = record(["mpirun", "-x", "API_TOKEN=FAKE1", "-x", "OMP_NUM_THREADS=4", ...program]);

it("masks the command in the profile, and so in every export and page", async () => {
  const opened = await open(run);
  expect(opened.profile.run.command).toBe(`mpirun -x 'API_TOKEN=***' -x OMP_NUM_THREADS=4 ${maskedProgram}`);
  const out = scratch();
  for (const format of Object.keys(exporters).filter((name) => !["perfetto", "otf2"].includes(name)))
    await exportRun(opened, format as ExportFormat, join(out, format));
  expect((await rankscope(["view", run, "-o", join(out, "page.html"), "--no-open"])).status).toBe(0);
  const files = readdirSync(out, { recursive: true }).map((name) => join(out, `${name}`));
  expect(files.filter((file) => statSync(file).isFile() && readFileSync(file).includes("FAKE"))).toEqual([]);
  expect(JSON.stringify(await stuck(run))).not.toContain("FAKE");
});

it("packs no secret, in run.json or in a rank's arguments", async () => {
  for (const folder of [run, record(null)]) {
    const packed = join(scratch(), "run.tgz");
    await pack(folder, packed);
    expect(gunzipSync(readFileSync(packed)).includes("FAKE")).toBe(false);
    expect((await open(packed)).profile).toEqual((await open(folder)).profile);
  }
});

it("masks the commands in a list of jobs", async () => {
  const folder = record(null, record(null), "other");
  await expect(open(folder)).rejects.toMatchObject({ cure: expect.stringContaining("./app '--password=***'") });
});

it.each(["json", "tau", "darshan"] as const)("masks the command of an imported %s profile", async (format) => {
  const profile = fullProfile();
  const { path } = await exported(runOf({ ...profile, run: { ...profile.run, command: "app --secret FAKE" } }), format);
  expect((await imported(path)).run.command).toBe("app --secret ***");
});
