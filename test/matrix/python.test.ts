/** The probe reads CPython's structures, which differ in every version. */
import { join } from "node:path";
import { test } from "vitest";
import { expectPythonStorm } from "../support/sampled.ts";
import { environments, pythonVersions } from "./environments.ts";

test.skipIf(!environments).each(pythonVersions)(
  "Python %s is sampled with its lines (needs npm run matrix)",
  (version) => expectPythonStorm(join(environments, `python-${version}`, "bin/python")),
);
