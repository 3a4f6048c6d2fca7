/** What holds for every format that rankscope reads. */
import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { exported, fixture, fullProfile, imported, runOf, tablesIn } from "../../test/support/formats.ts";
import { scratch } from "../../test/support/mpi.ts";
import { type Profile, report } from "../index.ts";
import { importProfile } from "./import.ts";

const sources: Record<string, () => Promise<string>> = {
  ...Object.fromEntries(
    ["solver.mpiP", "concise.mpiP", "solver.ipm.xml", "tau", "merged.xml"].map((name) => [
      name,
      async () => fixture(name),
    ]),
  ),
  json: async () => (await exported(runOf(fullProfile()), "json")).path,
  darshan: async () => (await exported(runOf(fullProfile()), "darshan")).path,
};

/** A copy under a name that tells nothing. Of a folder, `change` is applied to the first file, or to `all`. */
function changed(path: string, change: (bytes: Buffer) => Uint8Array | string, all = false): string {
  const copy = join(scratch(), "data");
  cpSync(path, copy, { recursive: true });
  const files = statSync(copy).isDirectory() ? readdirSync(copy).map((name) => join(copy, name)) : [copy];
  for (const file of all ? files : files.slice(0, 1)) writeFileSync(file, change(readFileSync(file)));
  return copy;
}

/** A row to a line, without the values that are unknown. */
function dump(profile: Profile): string {
  const cell = (_: string, value: unknown) =>
    typeof value === "number" ? Number(value.toPrecision(12)) : (value ?? undefined);
  const lines = Object.entries(tablesIn(profile)).flatMap(([name, rows]) =>
    [rows ?? []].flat().map((row) => `${name} ${JSON.stringify(row, cell)}\n`),
  );
  return lines.join("");
}

const noise = "step 1 of 3 {done}\n<b>Loop time</b> @ 0.5 s\n";
const savedForms: Record<string, (text: string) => string> = {
  "Windows line ends": (text) => text.replaceAll("\n", "\r\n"),
  "carriage returns alone": (text) => text.replaceAll("\n", "\r"),
  "no-break spaces in keys and titles": (text) =>
    text.replace(/(?<=<attribute><name>)[^<]*|(?<=^@ ).*(?= :)|(?<=^@--- ).*/gm, (key) =>
      key.replaceAll(" ", "\u00a0"),
    ),
  "a byte-order mark": (text) => `\ufeff${text}`,
  "no final line end": (text) => text.trimEnd(),
  "a job's output before and after": (text) => `${noise}${text}${noise}`,
  "a megabyte of output before": (text) => `${"x".repeat(2 ** 20 - 5)}\n${text}`,
};

describe.each(Object.keys(sources))("%s", (name) => {
  test("gives its metrics, whatever it is called", async () => {
    const profile = await importProfile(changed(await sources[name](), (bytes) => bytes));
    await expect(dump(profile)).toMatchFileSnapshot(fixture(`expected/${name}.txt`));
  });

  test.for(name === "darshan" ? [] : Object.keys(savedForms))("reads the same with %s", async (form) => {
    const path = await sources[name]();
    const copy = changed(path, (bytes) => savedForms[form](bytes.toString()), true);
    expect(await imported(copy)).toEqual(await imported(path));
  });

  test("passes through our JSON unchanged", async () => {
    const profile = await importProfile(await sources[name]());
    const again = await importProfile((await exported(runOf(profile), "json")).path);
    expect(tablesIn(again)).toEqual(tablesIn(profile));
    expect(report(runOf(again))).toEqual(report(runOf(profile)));
  });

  test("says so when it is cut", async () => {
    const path = await sources[name]();
    for (let part = 3; part < 19; part++) {
      const copy = changed(path, (bytes) => bytes.subarray(0, (bytes.length * part) / 20));
      expect(await importProfile(copy).then(() => "read", String), `${part} of 20`).toMatch(/is cut short/);
    }
  });
});
