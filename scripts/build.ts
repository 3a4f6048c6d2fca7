/** Makes dist/: the command, the library with its types, and the page. */
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { build } from "esbuild";
import { buildPage } from "./build-page.ts";

/** Chunks are split so that a command loads only what it uses. */
async function bundle(): Promise<void> {
  await build({
    entryPoints: { cli: "src/cli/main.ts", index: "src/index.ts" },
    outdir: "dist",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    packages: "external",
    logLevel: "warning",
  });
  chmodSync("dist/cli.js", 0o755);
}

rmSync("dist", { recursive: true, force: true });
await Promise.all([bundle(), buildPage("dist")]);
execFileSync("node_modules/.bin/tsc", ["--project", "scripts/tsconfig.types.json"], { stdio: "inherit" });
