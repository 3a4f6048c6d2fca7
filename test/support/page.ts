/** Opening and reading pages in a test file. Importing this starts one browser for that file. */
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { type Run, writePage } from "../../src/index.ts";
import { type OpenPage, openPage, settled, startBrowser } from "./browser.ts";
import { scratch } from "./mpi.ts";

let browser: Browser;
const opened: OpenPage[] = [];

beforeAll(async () => {
  browser = await startBrowser();
});
afterAll(() => browser?.close());
afterEach(async () => {
  const pages = opened.splice(0);
  for (const { page } of pages) await page.close();
  expect(pages.flatMap(({ trouble }) => trouble)).toEqual([]);
});

export async function show(file: string, hash = "", options = {}) {
  const shown = await openPage(browser, file, hash, options);
  opened.push(shown);
  await settled(shown.page);
  return shown.page;
}

export async function pageOf(run: Run, options = {}) {
  const file = join(scratch(), "page.html");
  await writePage(run, file, options);
  return file;
}

export async function follow(page: Page, name: string, within = "body") {
  await page.locator(within).getByRole("link", { name, exact: true }).first().press("Enter");
  await settled(page);
}

export const cardOf = (title: string) => `section[aria-label="${title}"]`;
export const textOf = (page: Page, selector = "main") => page.locator(selector).innerText();

export function rowsOf(page: Page, title: string) {
  return page.locator(`${cardOf(title)} table`).evaluate((table: HTMLTableElement) => {
    const [head, ...rows] = [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent?.trim()));
    return rows.map((cells) => Object.fromEntries(cells.map((text, at) => [head[at], text])));
  });
}

/** Visits every tab, and gives the text of each by its name. */
export async function tour(page: Page) {
  const texts: Record<string, string> = {};
  for (const name of await page.locator("nav a").allInnerTexts()) {
    await follow(page, name, "nav");
    texts[name] = await textOf(page);
    expect(texts[name]).not.toMatch(/cannot be shown|NaN|undefined|Infinity/);
  }
  return texts;
}

export async function pointAt(page: Page, title: string, x: number, y: number) {
  const canvas = page.locator(`${cardOf(title)} canvas`);
  const box = await canvas.boundingBox();
  await canvas.hover({ position: { x: x * (box?.width ?? 0), y: y * (box?.height ?? 0) } });
  return textOf(page, "#tip");
}
