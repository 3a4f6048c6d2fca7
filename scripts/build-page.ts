import { build } from "esbuild";

/** Bundles the report's script and styles into `page.js` and `page.css`, which every page embeds. */
export async function buildPage(outdir: string): Promise<void> {
  await build({
    entryPoints: [
      { in: "src/web/page/main.tsx", out: "page" },
      { in: "src/web/styles/page.css", out: "page" },
    ],
    outdir,
    bundle: true,
    minify: true,
    format: "iife",
    platform: "browser",
    target: ["chrome123", "firefox120", "safari17.5"],
    logLevel: "warning",
  });
}
