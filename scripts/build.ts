/** Makes dist/: the command, the library with its types, and the page. */
import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { type BuildOptions, build } from "esbuild";
import manifest from "../package.json" with { type: "json" };
import { bundleName, bytecodePath, compileBundle } from "../src/cli/bundle.ts";
import { shellPreamble } from "../src/launch/inherited.ts";
import { buildPage } from "./build-page.ts";

const forNode: BuildOptions = {
  bundle: true,
  platform: "node",
  target: "node20.19",
  external: Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies }),
  // Puts constants into the loops that use them.
  minifySyntax: true,
  logLevel: "warning",
};

/** Chunks are split so that a script loads only what it uses. */
async function buildLibrary(): Promise<void> {
  await build({ ...forNode, entryPoints: ["src/index.ts"], outdir: "dist", format: "esm", splitting: true });
}

/** V8 compiles a function when it is first called, and stores only those that it has compiled. */
function storeBytecode(bundle: string): void {
  setFlagsFromString("--no-lazy");
  const script = compileBundle(bundle);
  // Bytecode is accepted only under the flags with which it was stored.
  setFlagsFromString("--lazy");
  writeFileSync(bytecodePath(bundle), script.createCachedData());
}

async function buildBundle(): Promise<void> {
  const bundle = join("dist", bundleName);
  await build({
    ...forNode,
    entryPoints: ["src/cli/main.ts"],
    outfile: bundle,
    format: "cjs",
    define: { "import.meta": "meta" },
    supported: { "dynamic-import": false },
    // Names stay, for the stack of an internal error.
    minifyWhitespace: true,
    footer: { js: `/* This holds commander.\n\n${readFileSync("node_modules/commander/LICENSE")}*/` },
  });
  storeBytecode(bundle);
}

async function buildCommand(): Promise<void> {
  const outfile = manifest.bin.rankscope;
  await build({ ...forNode, entryPoints: ["src/cli/start.ts"], outfile, format: "cjs", banner: { js: shellPreamble } });
  chmodSync(manifest.bin.rankscope, 0o755);
  await buildBundle();
}

rmSync("dist", { recursive: true, force: true });
await Promise.all([buildCommand(), buildLibrary(), buildPage("dist")]);
execFileSync("node_modules/.bin/tsc", ["--project", "scripts/tsconfig.types.json"], { stdio: "inherit" });
