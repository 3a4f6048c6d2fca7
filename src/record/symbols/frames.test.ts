import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, expect, it, vi } from "vitest";
import { HostWriter, writeRun } from "../../../test/support/host-writer.ts";
import { lineOf, rankscope, root, scratch } from "../../../test/support/mpi.ts";
import { open, pack } from "../../library/open.ts";
import { writeRunRecord } from "../storage/run-record.ts";
import { readElf } from "./elf.ts";

const source = "symbols/sites.cpp";
const line = (marker) => lineOf(source, marker);
const inlined = [`grid::swap(int):${line("in swap")}`, `grid::step():${line("in step")}`];

function build(flags, program = join(scratch(), "a [b] 'c'")) {
  execFileSync("c++", [
    "-DCHANGE=0",
    "-w",
    "-fPIE",
    "-pie",
    ...flags,
    join(root, "test/programs", source),
    "-o",
    program,
    "-ldl",
  ]);
  return program;
}

/** A run with one MPI_Send for each path, given innermost first as marks of the program or as other modules' names. */
function record(program, ...paths) {
  const marks = new Map(
    execFileSync(program, { encoding: "utf8" })
      .split("\n")
      .map((text) => text.split(" ")),
  );
  const { size, mtimeNs } = statSync(program, { bigint: true });
  const buildId = Buffer.from(
    readElf(program, (elf) => elf.buildId()),
    "hex",
  );
  const own = { name: program, buildId, fileBytes: size, modifiedAt: mtimeNs };
  const host = new HostWriter("n1");
  const rank = host.rank(0, 1);
  for (const names of paths) {
    const link = (caller, name) => rank.frame(marks.has(name) ? own : { name }, Number(marks.get(name) ?? 16), caller);
    rank.counter({ call: rank.path("MPI_Send", { frame: names.reduceRight(link, 0) }) });
  }
  return writeRun(scratch(), [host]);
}

async function read(run, options = {}) {
  const { paths, notes, pathRanks } = (await open(run, options)).profile;
  const frames = paths.map((path) => path.frames.map((frame) => `${frame.symbol}:${frame.line}`));
  return { frames, counts: [...pathRanks.count], notes: notes.map((note) => note.kind) };
}

afterEach(() => vi.unstubAllEnvs());

const debug = build(["-g"]);

it("finds inlined frames, readable names and lines", async () => {
  expect(await read(record(debug, ["inlined"]))).toEqual({ frames: [inlined], counts: [1], notes: [] });
});

it("merges calls on one line, but only where lines are known", async () => {
  const paths = [["first"], ["second"], ["inlined"]];
  expect((await read(record(debug, ...paths))).counts).toEqual([2, 1]);
  expect(await read(record(build([]), ...paths))).toEqual({
    frames: [["main:null"], ["main:null"], ["grid::step():null"]],
    counts: [1, 1, 1],
    notes: ["no-debug-info"],
  });
});

it("drops the frames of MPI's bindings, of another tool's wrapper and of start-up", async () => {
  const path = ["/x/libmpi_usempif08.so.40", "/x/mca_pml.so", "wrapper", "inlined", "/x/libc.so.6"];
  expect(await read(record(debug, path))).toMatchObject({ frames: [inlined], notes: [] });
  expect((await read(record(debug, ["/x/libmpi_utils.so", "inlined"]))).frames).toEqual([["null:null", ...inlined]]);
});

it("names no function where a stripped file has only its neighbour", async () => {
  const run = record(build(["-rdynamic", "-s"]), ["inlined"], ["hidden"]);
  expect((await read(run)).frames).toEqual([["grid::step():null"], ["null:null"]]);
});

it("follows a link to a separate debug file", async () => {
  const program = build(["-g"]);
  const file = join(dirname(program), ".debug/app.debug");
  mkdirSync(dirname(file));
  execFileSync("objcopy", ["--only-keep-debug", program, file]);
  execFileSync("objcopy", ["--strip-all", `--add-gnu-debuglink=${file}`, program]);
  expect((await read(record(program, ["inlined"]))).frames).toEqual([inlined]);
});

it.each(["sha1", "none"])("never takes a line from another build, with build id %s", async (kind) => {
  const flags = ["-g", `-Wl,--build-id=${kind}`];
  const program = build(flags);
  const [seen, unseen] = [record(program, ["inlined"]), record(program, ["inlined"])];
  expect((await read(seen)).frames).toEqual([inlined]);
  build([...flags, "-DCHANGE=1"], program);
  expect(await read(seen)).toMatchObject({ frames: [inlined], notes: [] });
  expect(await read(unseen)).toMatchObject({ frames: [["null:null"]], notes: ["rebuilt-binary"] });
  rmSync(program);
  expect((await read(unseen)).notes).toEqual(["missing-binary"]);
});

it("works, and packs its symbols, where they cannot be stored in the folder", async () => {
  const program = build(["-g"]);
  const [run, packed] = [record(program, ["inlined"]), join(scratch(), "run.tgz")];
  mkdirSync(join(run, "jobs/job/symbols.json/in-the-way"), { recursive: true });
  expect(await read(run)).toMatchObject({ frames: [inlined], notes: ["symbols-not-stored"] });
  await pack(run, packed);
  rmSync(program);
  expect(await read(packed)).toMatchObject({ frames: [inlined], notes: [] });
});

it("resolves again what was stored damaged", async () => {
  const run = record(debug, ["inlined"]);
  const key = `${readElf(debug, (elf) => elf.buildId())} ${debug}`;
  for (const modules of [null, { [key]: 5 }, { [key]: [[1, [[{}]]], null] }]) {
    writeFileSync(join(run, "jobs/job/symbols.json"), JSON.stringify({ format: 1, modules }));
    expect((await read(run)).frames).toEqual([inlined]);
  }
});

it("says so when no tool reads lines, and does better once LLVM's is there", async (test) => {
  const [run, path] = [record(debug, ["inlined"]), scratch()];
  vi.stubEnv("PATH", path);
  expect(await read(run)).toMatchObject({ frames: [["_ZN4grid4stepEv:null"]], notes: ["no-symbolizer"] });
  test.skip(!statSync("/usr/bin/llvm-symbolizer", { throwIfNoEntry: false }), "llvm-symbolizer is not installed");
  symlinkSync("/usr/bin/llvm-symbolizer", join(path, "llvm-symbolizer"));
  expect(await read(run)).toMatchObject({ frames: [inlined], notes: [] });
});

it("reads an ELF file's libraries, and nothing from other or cut files", () => {
  expect(readElf(debug, (elf) => elf.neededLibraries())).toContain("libc.so.6");
  expect([root, import.meta.filename, "/no/such"].map((path) => readElf(path, () => 1))).toEqual([null, null, null]);
  const cut = join(scratch(), "cut");
  writeFileSync(cut, execFileSync("head", ["-c", "3000", debug]));
  expect(readElf(cut, (elf) => [elf.buildId(), elf.symbols(), elf.neededLibraries()])).toEqual(["", [], []]);
});

it("finds a temporary copy's build among the command's programs", async () => {
  const copy = join(scratch(), "slurm_bcast_7.0_n1");
  cpSync(debug, copy);
  const run = record(copy, ["inlined"]);
  rmSync(copy);
  expect((await read(run)).notes).toEqual(["missing-binary"]);
  await writeRunRecord(run, { command: ["srun", "--bcast", debug] });
  expect(await read(run)).toMatchObject({ frames: [inlined], notes: [] });
});

it("finds a library of the command's program by its build id", async () => {
  const folder = scratch();
  cpSync(debug, join(folder, "libsites.so"));
  const [program, stubs] = [join(folder, "main"), scratch()];
  execFileSync("cc", ["-shared", "-xc", "/dev/null", "-o", join(stubs, "libsites.so")]);
  const link = ["-Wl,--no-as-needed,-rpath,$ORIGIN", `-L${stubs}`, "-lsites"];
  execFileSync("cc", ["-xc", "-", "-o", program, ...link], { input: "int main() {}" });
  const copy = build(["-g"]);
  const run = record(copy, ["inlined"]);
  rmSync(copy);
  await writeRunRecord(run, { command: ["sh", "-c", `cd /; ${program} -n 4`] });
  expect((await read(run)).frames).toEqual([inlined]);
});

it("improves on stored names with a file in a folder that the user names, and never loses by a worse one", async () => {
  const [program, folder] = [build(["-g"]), scratch()];
  cpSync(program, join(folder, "deep/any name"));
  execFileSync("strip", [program]);
  const run = record(program, ["inlined"]);
  expect((await read(run)).frames).toEqual([["null:null"]]);
  expect((await read(run, { symbolFolders: [folder] })).frames).toEqual([inlined]);
  const file = join(run, "jobs/job/symbols.json");
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), sources: undefined }));
  expect(await read(run)).toMatchObject({ frames: [inlined], notes: [] });
  await expect(read(run, { symbolFolders: ["/no/such"] })).rejects.toThrow(/\/no\/such.*does not exist/);
});

it("blames a tool that is too old, also in a pack, and mends what it left", async () => {
  const [run, path, packed] = [record(debug, ["inlined"]), scratch(), join(scratch(), "run.tgz")];
  const script = `#!/bin/sh\nwhile read address; do printf '%s\\n??\\n??:?\\n' $address; done\n`;
  writeFileSync(join(path, "addr2line"), script, { mode: 0o755 });
  vi.stubEnv("PATH", path);
  await pack(run, packed);
  for (const input of [run, packed])
    expect(await read(input)).toMatchObject({ frames: [["_ZN4grid4stepEv:null"]], notes: ["no-symbolizer"] });
  vi.unstubAllEnvs();
  for (const input of [run, packed]) expect(await read(input)).toMatchObject({ frames: [inlined], notes: [] });
});

it("reads lines with addr2line alone", async () => {
  const [run, path] = [record(debug, ["inlined"]), scratch()];
  symlinkSync("/usr/bin/addr2line", join(path, "addr2line"));
  vi.stubEnv("PATH", path);
  expect(await read(run)).toMatchObject({ frames: [inlined], notes: [] });
});

it("resolves again what a file without sources holds", async () => {
  const run = record(debug, ["inlined"]);
  await read(run);
  const file = join(run, "jobs/job/symbols.json");
  const [[key, [[address]]]] = Object.entries<number[][]>(JSON.parse(readFileSync(file, "utf8")).modules);
  writeFileSync(file, JSON.stringify({ format: 1, modules: { [key]: [[address, [["step", null, null]]]] } }));
  expect(await read(run)).toMatchObject({ frames: [inlined], notes: [] });
});

it("blames the lack of -g where only other parts of the program have debug information", async () => {
  const part = join(scratch(), "part.o");
  execFileSync("cc", ["-g", "-c", "-xc", "-", "-o", part], { input: "void part(void) {}" });
  expect((await read(record(build([part]), ["inlined"]))).notes).toEqual(["no-debug-info"]);
});

it("does not ask for -g in an installed package that has names", async () => {
  const folder = join(scratch(), "site-packages");
  mkdirSync(folder);
  expect((await read(record(build([], join(folder, "app")), ["inlined"]))).notes).toEqual([]);
});

it.each([["report"], ["top"], ["view"], ["pack"], ["export", "--to", "json"], ["diff", "RUN"], ["scaling", "RUN"]])(
  "%s looks in the folders of --symbols",
  async (name, ...more) => {
    const copy = join(scratch(), "copy");
    cpSync(debug, copy);
    const run = record(copy, ["inlined"]);
    rmSync(copy);
    const words = [
      name,
      run,
      ...more.map((word) => (word === "RUN" ? run : word)),
      ...(name === "view" ? ["--no-open"] : []),
    ];
    await rankscope([...words, "--symbols", dirname(debug), "--symbols", scratch()], { cwd: scratch() });
    expect(readFileSync(join(run, "jobs/job/symbols.json"), "utf8")).toContain("grid::swap");
  },
);
