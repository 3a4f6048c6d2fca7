/** What is wrong with an output is said before a run is read. The run `absent` would fail if it were. */
import { mkdirSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkExport, checkPage, open, writePage } from "../src/index.ts";
import { rankscope, scratch } from "./support/mpi.ts";
import { writeSyntheticRun } from "./support/synthetic.ts";

const small = { paths: 4, peers: 2 };

test.each([
  ["export absent --to json -o mine", "mine already exists"],
  ["export absent --to csv -o full", "full already exists and holds files"],
  ["export absent --to csv -o mine --force", "is not a folder"],
  ["export absent --to csv -o -", "cannot go to a stream"],
  ["export absent --to darshan -o nowhere/log", "nowhere does not exist"],
  ["export absent --to tau --from 1", "holds no trace"],
  ["history absent --fail-above abc", "--fail-above"],
  ["run --token=Zq7 mpirun", "unknown option '--token=***'"],
  ["run -- API_TOKEN=Zq7 mpirun", "API_TOKEN=*** sets a variable"],
  ["diff run run --focus absent", 'rankscope: run has no function or library "absent"'],
  ["view absent -o mine", "mine already exists"],
  ["view absent -o full --force", "full is a folder"],
  ["diff absent absent --html mine", "mine already exists"],
  ["scaling absent absent --html mine", "mine already exists"],
  ["pack run -o mine", "mine already exists"],
  ["pack run -o full --force", "full is a folder"],
])("%s", async (words, cause) => {
  const cwd = scratch();
  mkdirSync(join(cwd, "full"));
  for (const name of ["mine", "full/mine"]) writeFileSync(join(cwd, name), "mine");
  writeSyntheticRun(join(cwd, "run"), { ranks: 2, ...small });
  expect(await rankscope(words.split(" "), { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(cause),
  });
  expect(readFileSync(join(cwd, "mine"), "utf8")).toBe("mine");
});

test("an output goes through a link, which stays, and may take the place of an empty file", async () => {
  const cwd = scratch();
  writeSyntheticRun(join(cwd, "run"), { ranks: 2, ...small });
  writeFileSync(join(cwd, "empty"), "");
  symlinkSync("empty", join(cwd, "link"));
  const words = ["export", "run", "--to", "json", "-o", "link"];
  expect(await rankscope(words, { cwd })).toMatchObject({ status: 0 });
  expect((await open(join(cwd, "empty"))).profile.run.ranks).toBe(2);
  expect(await rankscope(words, { cwd })).toMatchObject({ status: 2 });
  expect(await rankscope([...words, "--force"], { cwd })).toMatchObject({ status: 0 });
  expect(readlinkSync(join(cwd, "link"))).toBe("empty");
});

test("too many ranks for the classic format, and the page of another run, are known from the start of a run", async () => {
  const [large, other] = [4097, 2].map((ranks) => writeSyntheticRun(scratch(), { ranks, ...small }));
  const output = join(scratch(), "out");
  await expect(checkExport(large, "classic", output)).rejects.toThrow("this run has 4097");
  await checkExport(other, "classic", output);
  await writePage(await open(other), output);
  await expect(checkPage(large, output)).rejects.toThrow("already exists");
  await checkPage(other, output);
});
