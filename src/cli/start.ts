/** The package's `bin`. It is built as CommonJS, so that Node.js need not start its loader of ES modules. */
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { bundleName, compileBundle } from "./bundle.ts";

const filename = join(__dirname, bundleName);
// The second argument stands in for `import.meta`.
compileBundle(filename).runInThisContext()(require, { filename, url: pathToFileURL(filename).href });
