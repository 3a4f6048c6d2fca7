import { readFileSync } from "node:fs";
import { dirname, relative } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../system/package.ts";
import { runtimeFiles } from "./runtime-files.ts";

const runtime = packagePath("runtime");
const architecture = readFileSync(packagePath("docs/architecture.md"), "utf8");
const folders = [...architecture.matchAll(/^\| `runtime\/([a-z]+)\/`/gm)].map((row) => row[1]);
const folderOf = (file) => dirname(relative(runtime, file));

test("the architecture page lists each folder of the runtime", () => {
  expect(new Set(folders)).toEqual(new Set(runtimeFiles(runtime).map(folderOf)));
});

test("a file of the runtime includes only headers of its own folder and of those listed before it", () => {
  const upward = runtimeFiles(runtime).flatMap((file) => {
    const allowed = folders.slice(0, folders.indexOf(folderOf(file)) + 1);
    return [...readFileSync(file, "utf8").matchAll(/^#include "(.+)\/[^/]+"/gm)]
      .filter(([, folder]) => !allowed.includes(folder))
      .map(([line]) => `${relative(runtime, file)}: ${line}`);
  });
  expect(upward).toEqual([]);
});
