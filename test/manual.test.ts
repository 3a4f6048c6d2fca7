/** The manual's links lead somewhere, and the options in its commands exist. */
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";
import { filesIn, rankscope, root } from "./support/mpi.ts";

const pages = [join(root, "README.md"), ...filesIn(join(root, "docs"), ".md")];
const textOf = (page: string) => readFileSync(page, "utf8");

/** As GitHub makes them from headings. */
function anchorsOf(page: string) {
  const headings = Array.from(textOf(page).matchAll(/^#+ (.*)/gm), ([, heading]) => heading.toLowerCase());
  return headings.map((heading) => heading.replace(/[^\w -]/g, "").replaceAll(" ", "-"));
}

test("every link between pages leads to a file and a heading", () => {
  const broken = pages.flatMap((page) =>
    [...textOf(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g)].flatMap(([link, name, anchor]) => {
      const target = name ? join(dirname(page), name) : page;
      const leads = existsSync(target) && (!anchor || anchorsOf(target).includes(anchor));
      return leads ? [] : `${relative(root, page)}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

test("every option in the commands of slow.md exists", async () => {
  const lines = [...textOf(join(root, "docs/slow.md")).matchAll(/^ {4}rankscope (\w+) (.*?)(?: -- .*)?$/gm)];
  expect(lines.length).toBeGreaterThan(10);
  for (const command of new Set(lines.map(([, name]) => name))) {
    const { stdout } = await rankscope([command, "--help"]);
    const options = lines.flatMap(([, name, rest]) => (name === command && rest.match(/--[\w-]+/g)) || []);
    for (const word of [`rankscope ${command}`, ...options]) expect(stdout).toContain(word);
  }
});
