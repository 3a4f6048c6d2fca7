/**
 * Installs and profiles real applications, and prints each summary below what it should tell.
 * Arguments: [--trace] [--cured] [--keep FOLDER] [NAME...]. `--cured` runs each without its flaw.
 */
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { installMissing } from "../scripts/install.ts";
import { rankscope, root, scratch } from "../test/support/mpi.ts";
import { chooseApplications, prepareApplication, runApplication } from "./gallery/applications.ts";

export async function run(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({
    args,
    options: { trace: { type: "boolean" }, cured: { type: "boolean" }, keep: { type: "string" } },
    allowPositionals: true,
  });
  const chosen = chooseApplications(positionals);
  await installMissing("The gallery needs", [...new Set(chosen.flatMap(({ packages }) => packages))]);
  execFileSync("npm", ["run", "--silent", "build"], { cwd: root, stdio: "inherit" });
  const folder = values.keep ? resolve(values.keep) : scratch();
  for (const application of chosen) {
    const variant = values.cured ? application.cure : application;
    if (!variant) continue;
    const name = `${application.name}${values.cured ? "-cured" : ""}${values.trace ? "-traced" : ""}`;
    const output = join(folder, `${name}.rankscope`);
    rmSync(output, { recursive: true, force: true });
    const cwd = await prepareApplication(application, join(folder, "inputs", application.name));
    await runApplication(variant, cwd, ["--quiet", "-o", output, ...(values.trace ? ["--trace"] : [])]);
    const { stdout, stderr } = await rankscope(["report", output]);
    console.log(`## ${name}${values.cured ? "" : `: ${application.lesson}`}\n\n${stdout}${stderr}`);
  }
}
