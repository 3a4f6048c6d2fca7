import { describe, expect, test } from "vitest";
import { compile, lineOf, mpis, openmpi } from "./support/mpi.ts";
import { tablesFrom } from "./support/tables.ts";

const shared = ["-shared", "-fPIC"];
const build = (mpi, flags = []) =>
  compile(mpi, "exact/paths.c", [compile(mpi, "exact/library.cpp", [...shared, "-DOMPI_SKIP_MPICXX"]), ...flags]);

function barriersByPath(tables) {
  const counts = {};
  for (const { frames, count } of tables.pathsOf("MPI_Barrier")) {
    const names = frames.map((frame) => frame.symbol).join(" < ");
    counts[names] = (counts[names] ?? 0) + count;
  }
  return counts;
}

test.each(["-O0", "-O2", "-O2 -fno-omit-frame-pointer", "-O2 -no-pie -fno-pie"])(
  "a helper reached through frames of variable size counts under its true caller (%s)",
  async (flags) => {
    const tables = await tablesFrom(openmpi, 1, [build(openmpi, flags.split(" ")), "variable_frames"]);
    expect(barriersByPath(tables)).toEqual({
      "helper < padded < deep_caller < variable_frames < main": 10,
      "helper < padded < shallow_caller < variable_frames < main": 20,
    });
  },
);

test("a later thread's calls are not put down to the first function of an earlier one", async () => {
  const tables = await tablesFrom(openmpi, 1, [compile(openmpi, "exact/successors.c", ["-O1", "-pthread"])]);
  expect(barriersByPath(tables)).toEqual({ worker: 10, "worker < outer": 10 });
});

describe.each(mpis)("call paths under $name", (mpi) => {
  test("1,000 paths through one helper are told apart", async () => {
    const paths = (await tablesFrom(mpi, 1, [build(mpi), "thousand"])).pathsOf("MPI_Barrier");
    expect(paths.map((path) => path.count)).toEqual(new Array(1000).fill(3));
    expect(paths[0].frames[0]).toMatchObject({ symbol: "helper", line: lineOf("exact/paths.c", "in the helper") });
  });

  test("a C++ library and plug-ins since closed get names and lines, merged over ranks", async () => {
    const plugins = ["plugin_one", "plugin_two"].map((name) =>
      compile(mpi, "exact/plugin.c", [...shared, `-DNAME=${name}`]),
    );
    const paths = (await tablesFrom(mpi, 2, [build(mpi), "modules", ...plugins])).pathsOf("MPI_Barrier");
    expect(paths.map(({ frames, count }) => [frames[0].symbol, frames[0].line, count]).sort()).toEqual([
      ["plugin_one", lineOf("exact/plugin.c", "in the plug-in"), 2],
      ["plugin_two", lineOf("exact/plugin.c", "in the plug-in"), 2],
      [expect.stringMatching(/^solver::Grid<double>::settle/), lineOf("exact/library.cpp", "// inlined"), 2],
    ]);
  });
});
