/** The package's `bin`. It is built as CommonJS, which spares the start of Node's module loader. */
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { bundleNames, compileBundle } from "./bundle.ts";

const filename = join(__dirname, `${process.argv[2] === "report" ? bundleNames.report : bundleNames.all}.cjs`);
compileBundle(filename).runInThisContext()(require, { filename, url: pathToFileURL(filename).href });
