import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { scratch } from "../../../test/support/mpi.ts";
import { findFunctions, namedFunctions } from "./functions.ts";

const source = `
  int puts(const char *);
  int shown(void) { return puts("a") + 1; }
  static int hidden(void) { return puts("b") + 2; }
  void *keep = hidden;`;

function library(flags: string[]): [full: string, stripped: string] {
  const [full, stripped] = [join(scratch(), "full.so"), join(scratch(), "stripped.so")];
  execFileSync("cc", ["-shared", "-fPIC", ...flags, "-xc", "-", "-o", full], { input: source });
  execFileSync("strip", [full, "-o", stripped]);
  return [full, stripped];
}

it("gives a stripped function its start, and never the name of its neighbour", () => {
  const [full, stripped] = library([]);
  const [shown, hidden] = ["shown", "hidden"].map((name) => Object(namedFunctions(full).find((f) => f.name === name)));
  const addresses = [shown.address + shown.size - 1, hidden.address, hidden.address + hidden.size - 1, 2 ** 30];
  expect(findFunctions(stripped, stripped, addresses)).toEqual([
    ["shown", null, null],
    [null, null, null, hidden.address],
    [null, null, null, hidden.address],
    [null, null, null],
  ]);
});

it.skipIf(process.arch !== "x64").each([[[]], [["-fcf-protection", "-Wl,-z,ibtplt"]]])(
  "names the stubs of the PLT as objdump does, with flags %j",
  (flags) => {
    const [, stripped] = library(flags);
    const stubs = [...`${execFileSync("objdump", ["-d", stripped])}`.matchAll(/^([\da-f]+) <(\w+@plt)>:/gm)];
    const addresses = stubs.map(([, address]) => Number.parseInt(address, 16) + 1);
    const names = findFunctions(stripped, stripped, addresses).map(([name]) => name);
    expect(names).toEqual(stubs.map(([, , name]) => name));
    expect(names).toContain("puts@plt");
  },
);

it("keeps the shortest of a function's names, whatever version it has", () => {
  const folder = scratch();
  writeFileSync(join(folder, "versions"), "VERSION_1.0 { global: wait; };");
  const input = 'void __wait(void) {} __asm__(".symver __wait, wait@@VERSION_1.0");';
  execFileSync("cc", ["-shared", "-fPIC", "-Wl,--version-script=versions", "-xc", "-"], { input, cwd: folder });
  const names = namedFunctions(join(folder, "a.out")).map(({ name }) => name);
  expect(names.filter((name) => name.includes("wait"))).toEqual(["wait"]);
});
