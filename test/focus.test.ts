/** A function in focus has the same peers, sizes, communicators and files as a region around its calls. */
import { expect, test } from "vitest";
import { open, tableRows } from "../src/index.ts";
import { compile, mpich, profile, rankscope, root } from "./support/mpi.ts";

test.each([[[]], [["--trace"]]])("in a run with the options %j", async (flags) => {
  const { run } = await profile(mpich, 3, [compile(mpich, "regions/parts.c", [`-I${root}/include`])], { flags });
  const [focused, region] = [await open(run, { focus: "solve" }), await open(run, { region: "solve" })];
  const rowsOf = ({ profile }, table) => [...tableRows(profile, table)];
  const withoutPaths = (rows) => rows.map(({ path, madeAt, ...row }) => row);

  expect(rowsOf(focused, "peers").filter(({ sentCount }) => sentCount > 0)).toMatchObject(
    [2, 0, 1].map((peer, rank) => ({ rank, peer, sentCount: 5, sentBytes: 5 * 8192 })),
  );
  for (const table of ["peers", "sizes", "files"])
    expect(withoutPaths(rowsOf(focused, table)), table).toEqual(withoutPaths(rowsOf(region, table)));
  const [{ count, seconds }] = region.profile.communicators;
  expect(focused.profile.communicators).toMatchObject([{ name: expect.stringContaining("Comm_dup"), count, seconds }]);

  const { stdout } = await rankscope(["report", run, "--focus", "solve", "--files"]);
  expect(stdout).toMatch(/^solve +3 +3 +3 +24 KiB/m);
  expect(stdout).not.toContain("set_up");
});
