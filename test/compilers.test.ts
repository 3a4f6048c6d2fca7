/** The runtime and the generated code under other compilers, another architecture and the sanitizers. */
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { buildProbe } from "../src/probe/build.ts";
import { compile, execute, launch, mpich, mpis, openmpi, scratch } from "./support/mpi.ts";
import { readTables } from "./support/tables.ts";

/** The same code with less inlining, which compiles several times faster. */
const compact = "-DRS_COMPACT=";

afterEach(() => vi.unstubAllEnvs());

function probeBuiltWith(mpi, compiler, flags) {
  vi.stubEnv("RANKSCOPE_CC", compiler);
  vi.stubEnv("RANKSCOPE_CFLAGS", flags);
  return buildProbe({ mpicc: mpi.mpicc });
}

test.each([
  ["gcc", openmpi, ""],
  ["clang", mpich, `${compact} -fuse-ld=lld -Wno-unused-command-line-argument`],
  ["aarch64-linux-gnu-gcc", mpich, compact],
])("%s builds the probe without a warning, and it has no symbol of MPI's", async (compiler, mpi, flags) => {
  const { path } = await probeBuiltWith(mpi, compiler, `-Werror ${flags}`);
  const symbols = execFileSync("readelf", ["--dyn-syms", "-W", path], { encoding: "utf8" });
  expect(symbols).toMatch(/ \d+ rankscope_probe_v1$/m);
  expect(symbols).not.toMatch(/ (p?mpix?|ompi)_/i);
});

test.each(mpis)("every function that $name declares is wrapped, but for clocks, conversions and MPI_T", async (mpi) => {
  const probe = await buildProbe({ mpicc: mpi.mpicc });
  const folder = dirname(probe.header);
  const text = readdirSync(folder)
    .filter((file) => /^mpio?(_proto)?\.h$/.test(file))
    .map((file) => readFileSync(join(folder, file), "utf8"))
    .join("\n");
  const declared = [...text.matchAll(/^(?:OMPI_DECLSPEC)?\s*\w+\s+P(MPI_\w+)\s*\(/gm)].map((match) => match[1]);
  expect(declared.length).toBeGreaterThan(390);
  const unwrapped = declared.filter((name) => !probe.functions.includes(name));
  expect(unwrapped.filter((name) => !/^MPI_(Wti|T_)|_(c|f|f08)2(c|f|f08)$/.test(name))).toEqual([]);
});

test("the runtime is clean under AddressSanitizer and UndefinedBehaviorSanitizer", async () => {
  const probe = await probeBuiltWith(
    openmpi,
    "gcc",
    `${compact} -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all`,
  );
  const sanitizer = execFileSync("gcc", ["-print-file-name=libasan.so"], { encoding: "utf8" }).trim();
  // The probe hears of libraries before their constructors run, so the program must start the sanitizer before that.
  const first = [sanitizer.replace(/\.so$/, "_preinit.o"), sanitizer];
  const library = compile(openmpi, "exact/library.cpp", ["-shared", "-fPIC", "-DOMPI_SKIP_MPICXX"]);
  const cases = [
    ["exact/messages.c", 2, "nobody persistent reused matched threads"],
    ["exact/messages.c", 4, "forms communicators"],
    ["exact/transfers.c", 3, "in_place"],
    ["exact/transfers.c", 2, "one_sided files"],
    ["exact/paths.c", 1, "variable_frames thousand"],
    ["harmless/valid.c", 2, "invalid callbacks"],
  ] as const;
  const modes = [[], ["RANKSCOPE_TRACE=1", "RANKSCOPE_STAGE=always"], ["RANKSCOPE_PROBE_WAITS=1", "RANKSCOPE_LIMIT=4"]];
  let turn = 0;
  for (const [source, ranks, names] of cases) {
    for (const name of names.split(" ")) {
      const run = join(scratch(), "run");
      const settings = [
        `LD_PRELOAD=${sanitizer}:${probe.path}`,
        "ASAN_OPTIONS=detect_leaks=0",
        `RANKSCOPE_OUTPUT=${run}`,
      ];
      const program = [compile(openmpi, source, ["-pthread", "-w", library, ...first]), name];
      const job = await execute(launch(openmpi, ranks, ["env", ...settings, ...modes[turn++ % 3], ...program]));
      expect(job, name).toMatchObject({ status: 0, stderr: "" });
      expect((await readTables(run)).run.status).toBe("complete");
    }
  }
}, 400_000);
