/** The package's `bin`. It is built as CommonJS, which spares the start of Node's module loader. */
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { bundleName, compileBundle } from "./bundle.ts";

const filename = join(__dirname, bundleName);
compileBundle(filename).runInThisContext()(require, { filename, url: pathToFileURL(filename).href });
