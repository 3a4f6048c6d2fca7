/** The HTML file around a page's data. */
import { createHash } from "node:crypto";
import { blockElementId, pageElementId } from "./embed/stored.ts";
import type { PageData } from "./page-data.ts";

export interface Assets {
  readonly script: string;
  readonly styles: string;
}

function hashSource(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}

export const signatureStart = '<meta name="generator" content="rankscope ';

/** A line near the top of the file that tells pages of the same subject from all other files. */
export function signatureOf(subject: unknown): string {
  const digest = createHash("sha256").update(JSON.stringify(subject)).digest("hex").slice(0, 16);
  return `${signatureStart}${digest}">`;
}

/** Nothing may load, and only the page's own script and styles may run, whatever the data holds. */
function securityPolicy({ script, styles }: Assets): string {
  const rules = ["default-src 'none'", `script-src ${hashSource(script)}`, `style-src ${hashSource(styles)}`];
  return [...rules, "img-src data:", "base-uri 'none'", "form-action 'none'"].join("; ");
}

/**
 * The text of the file, in pieces. Users' text is only ever in JSON, without a `<` that could end its element. The
 * script comes before the blocks, so that the first screen does not wait for them to be read.
 */
export async function* documentOf(
  data: PageData,
  blocks: readonly Promise<Buffer>[],
  assets: Assets,
  signature: string,
): AsyncGenerator<string> {
  yield `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
${signature}
<meta http-equiv="Content-Security-Policy" content="${securityPolicy(assets)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>rankscope</title>
<link rel="icon" href="data:,">
<style>${assets.styles}</style>
</head>
<body>
<div id="root"><noscript>This report needs JavaScript. Open it in a browser, not in a preview.</noscript></div>
<script type="application/json" id="${pageElementId}">${JSON.stringify(data).replaceAll("<", "\\u003c")}</script>
<script>${assets.script}</script>
`;
  for (const [index, block] of blocks.entries()) {
    const text = (await block).toString("base64");
    yield `<script type="application/octet-stream" id="${blockElementId(index)}">${text}</script>\n`;
  }
  yield "</body>\n</html>\n";
}
