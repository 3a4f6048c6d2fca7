/** A reader follows the frames of a path on two ranks only, and knows it by its hash on all others. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Catalog } from "../src/record/decode/catalog.ts";
import { HostFile } from "../src/record/host/host-file.ts";
import { path } from "../src/record/layout/calls.ts";
import { compile, filesIn, openmpi, profile, root } from "./support/mpi.ts";

test("paths have the same hash on all ranks, and differ in it by function, frames and region", async () => {
  const program = compile(openmpi, "exact/alike.c", ["-O0", `-I${join(root, "include")}`]);
  const { run, status, stderr } = await profile(openmpi, 3, [program]);
  expect(status, stderr).toBe(0);
  const [host] = filesIn(run, ".host");
  const file = new HostFile(host, readFileSync(host));
  const names = new Catalog().regions;
  const records = file.processes.flatMap((process) => process.refs(path));
  const described = records.map((ref) => {
    const catalog = new Catalog();
    const id = catalog.pathId(file, ref);
    const places = catalog.stacks
      .addressesOf(catalog.stackOf(id))
      .map(({ module, offset }) => `${catalog.stacks.modules[module].file}+${offset}`);
    return `${catalog.functions[0].name} in ${names.nodeOf(file, file.u32(ref, path.at.region))} at ${places}`;
  });
  const hashes = records.map((ref) => file.exact(ref, path.at.hash));
  const firstOfEach = (list) => list.map((item) => list.indexOf(item));
  expect(firstOfEach(hashes)).toEqual(firstOfEach(described));
  // Two callers in four regions, on each of the three ranks.
  const sizes = described.filter((text) => text.startsWith("MPI_Comm_size "));
  expect([sizes.length, new Set(sizes).size]).toEqual([24, 8]);
});
