/**
 * The command line is built into one script. Parsing it takes longer than reading a small run, so the build also
 * stores its bytecode. Any Node.js but the one that built it parses the script as usual.
 */
import { existsSync, readFileSync } from "node:fs";
import { Script } from "node:vm";

/** It is built from main.ts. */
export const bundleName = "main.cjs";

export function bytecodePath(bundle: string): string {
  return `${bundle}.${process.version}-${process.platform}-${process.arch}.bytecode`;
}

/** The script's value is a function of `require` and of what stands for `import.meta`. */
export function compileBundle(bundle: string): Script {
  const cachedData = existsSync(bytecodePath(bundle)) ? readFileSync(bytecodePath(bundle)) : undefined;
  return new Script(`(function (require, meta) {${readFileSync(bundle, "utf8")}\n})`, { filename: bundle, cachedData });
}
