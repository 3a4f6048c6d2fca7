/** Follows docs/tutorial.md as a reader would. */
import { readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { execute, root } from "./mpi.ts";

export interface Step {
  readonly command: string;
  /** What the tutorial shows under the command, and what the command printed here. */
  readonly shown: string;
  readonly printed: string;
}

/** Replaces the lines of flame.c that the patch marks with - by those that it marks with +. */
function applyPatch(patch: string, cwd: string) {
  const side = (sign: string) => patch.replace(/^(.)(.*\n)/gm, (_, mark, text) => (mark === sign ? text : ""));
  const source = readFileSync(join(cwd, "flame.c"), "utf8");
  if (!source.includes(side("-"))) throw new Error("The tutorial's patch does not fit flame.c.");
  writeFileSync(join(cwd, "flame.c"), source.replace(side("-"), side("+")));
}

/** `home` is the reader's home and current folder, and holds the package's tarball. */
export async function followTutorial(home: string): Promise<Step[]> {
  const { npm_config_userconfig = join(homedir(), ".npmrc"), npm_config_cache = join(homedir(), ".npm") } = process.env;
  const npm = { npm_config_userconfig, npm_config_cache, npm_config_prefer_offline: "true", npm_config_audit: "false" };
  const env = { ...npm, HOME: home, DISPLAY: undefined, WAYLAND_DISPLAY: undefined };
  const text = readFileSync(join(root, "docs/tutorial.md"), "utf8");
  const steps: Step[] = [];
  for (const [, kind, block] of text.matchAll(/^```(console|diff)\n(.*?)^```/gms)) {
    if (kind === "diff") applyPatch(block, home);
    for (const [, command, shown] of block.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
      const exports = steps.map((step) => step.command).filter((earlier) => earlier.startsWith("export "));
      const script = ["exec 2>&1", ...exports, command].join("\n");
      const { status, stdout } = await execute(["bash", "-ec", script], { cwd: home, env });
      if (status !== 0) throw new Error(`${command} failed:\n${stdout}`);
      steps.push({ command, shown, printed: stdout });
    }
  }
  return steps;
}
