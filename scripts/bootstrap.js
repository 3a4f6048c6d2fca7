/**
 * Installs the npm packages if any is missing. This file is plain JavaScript because
 * it runs before there is anything that could run TypeScript.
 */
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline/promises";
import { fileURLToPath } from "node:url";

/** Says what is about to be run and, on a terminal, asks first. Exits if the answer is no or a command fails. */
export async function installWith(reason, commands) {
  const lines = commands.map((words) => words.join(" ")).join(" && ");
  console.error(`${reason} To install what is missing:\n  ${lines}`);
  if (process.stdin.isTTY && process.stderr.isTTY) {
    const terminal = createInterface({ input: process.stdin, output: process.stderr });
    const answer = await terminal.question("Run this now? [Y/n] ").catch(() => "no");
    terminal.close();
    if (!/^(y|yes|)$/i.test(answer.trim())) process.exit(1);
  }
  for (const [command, ...words] of commands) {
    if (spawnSync(command, words, { stdio: "inherit" }).status === 0) continue;
    console.error(`That failed. Run it yourself, and then try again:\n  ${lines}`);
    process.exit(1);
  }
}

async function installNpmPackages() {
  const { dependencies, devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  const names = Object.keys({ ...dependencies, ...devDependencies });
  if (names.every((name) => existsSync(`node_modules/${name}/package.json`))) return;
  const install = ["npm", "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
  await installWith("This checkout lacks npm packages.", [install]);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await installNpmPackages();
