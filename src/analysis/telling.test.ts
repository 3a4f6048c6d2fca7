import { expect, test } from "vitest";
import { gridProfile } from "../../test/support/grid.ts";
import { withSamples } from "../../test/support/samples.ts";
import { siteCosts } from "./costs.ts";
import { nameCode, nameSite } from "./names.ts";
import { reportOf } from "./report.ts";

const profileOf = (paths: string[]) => gridProfile(paths.map((path) => `0 MPI_Allreduce ${path} seconds=1`).join("\n"));
const sitesOf = (...paths: string[]) =>
  siteCosts(profileOf(paths)).map((site) => nameSite(site).slice("MPI_Allreduce ".length));

test("a site is named by the nearest frame that has a name", () => {
  expect(sitesOf("lib.so+10<lib.so+20<lib.so:scatter<lib.so:solve")).toEqual(["in scatter"]);
  expect(sitesOf("lib.so+10<lib.so+20")).toEqual(["in lib.so+0x10"]);
});

test("a helper with many callers is looked through, with all its layers, but a function with two callers is not", () => {
  const callers = ["dot", "norm", "total"];
  expect(sitesOf(...callers.map((name) => `lib.so:allReduce<lib.so:reduce<lib.so:${name}<lib.so:solve`))).toEqual(
    callers.map((name) => `in ${name} via reduce`),
  );
  expect(sitesOf("a.c:3:sum<a.c:10:dot", "a.c:3:sum<a.c:20:norm")).toEqual(["at a.c:3"]);
});

test("an installed library is looked through to the user's line, and two uses of that line stay apart", () => {
  const library = "lib.so+10<lib.so:VecNorm<lib.so:KSPSolve";
  expect(sitesOf(`${library}<s.py:22:solve<s.py:25`, `${library}<s.py:22:solve<s.py:26`)).toEqual([
    "at s.py:22 from s.py:25 via VecNorm",
    "at s.py:22 from s.py:26 via VecNorm",
  ]);
});

test("a sample is named by the entry of a library that never calls MPI, and by the function of one that does", () => {
  const profile = withSamples(
    profileOf(["libmd.so:exchange<libmd.so:run"]),
    `0 4 libmd.so+10<libmd.so:force<libmd.so:run
     0 3 libfft.so+20<libfft.so:apply<libfft.so:fft_execute<libmd.so:mesh<libmd.so:run
     0 2.5 libfft.so+20<libfft.so+30<libmd.so:mesh<libmd.so:run
     0 2 libmd.so:force<libmd.so:run<libpython3.so:call<s.py:4:relax
     0 1.5 libfft.so:copy<libfft.so+30<libmd.so:mesh<libmd.so:run<s.py:4:relax
     0 1.2 libpython3.so+10<libpython3.so:collect<libpython3.so:finalize
     0 1 libc.so:__memcpy_avx_unaligned<libmd.so:force<libmd.so:run`,
  );
  expect(reportOf(profile).sampling.hotspots.map(nameCode)).toEqual([
    "force",
    "fft_execute, called from mesh",
    "libfft.so, called from mesh",
    "force, called from relax at s.py:4",
    "mesh, called from relax at s.py:4",
    "collect",
    "memcpy, called from force",
  ]);
});
