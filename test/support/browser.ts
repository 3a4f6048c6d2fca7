/** Pages in the system's Chromium, for tests and benchmarks. */
import { pathToFileURL } from "node:url";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { findExecutable, here } from "../../src/probe/discover/files.ts";

const quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"];

export function startBrowser(): Promise<Browser> {
  const executablePath = findExecutable("chromium", here()) ?? findExecutable("chromium-browser", here());
  if (!executablePath) throw new Error("There is no chromium on PATH.");
  return chromium.launch({ executablePath, args: quiet });
}

export interface OpenPage {
  readonly page: Page;
  /** Errors, warnings, dialogs, and requests for anything but the file itself. */
  readonly trouble: string[];
}

/** Opens a file on a laptop's screen. */
export async function openPage(
  browser: Browser,
  file: string,
  hash = "",
  options: BrowserContextOptions = {},
): Promise<OpenPage> {
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 }, ...options });
  const url = pathToFileURL(file).href;
  const trouble: string[] = [];
  page.on("console", (message) => trouble.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => trouble.push(`error: ${error.stack}`));
  page.on("request", (request) => request.url().startsWith(url) || trouble.push(`request: ${request.url()}`));
  page.on("dialog", (dialog) => dialog.dismiss().then(() => trouble.push(`dialog: ${dialog.message()}`)));
  await page.goto(url + hash, { waitUntil: "commit" });
  return { page, trouble };
}

/** Waits until every view on the page has its data and has been drawn. */
export async function settled(page: Page): Promise<void> {
  const drawn = () =>
    page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  await page.locator("main").waitFor();
  do {
    await page.locator("body[aria-busy]").waitFor({ state: "detached" });
    await drawn();
  } while (await page.locator("body[aria-busy]").count());
}
