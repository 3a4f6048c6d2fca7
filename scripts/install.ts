/** Installs Debian packages. */
import { spawnSync } from "node:child_process";
import { installWith } from "./bootstrap.js";

function isInstalled(packages: readonly string[]): (name: string) => boolean {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is the format language of dpkg-query
  const format = "${Package} ${db:Status-Status}\n";
  const listing = spawnSync("dpkg-query", ["-W", "-f", format, ...packages], { encoding: "utf8" }).stdout ?? "";
  return (name) => listing.split("\n").includes(`${name} installed`);
}

/** `purpose` begins a sentence, as "The demo needs" does. */
export async function installOnDebian(purpose: string, packages: readonly string[]): Promise<void> {
  if (packages.length === 0) return;
  const asRoot = process.getuid?.() === 0 ? [] : ["sudo"];
  const install = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-y", "--no-install-recommends"];
  await installWith(`${purpose} system packages that are not installed.`, [
    [...asRoot, "apt-get", "update"],
    [...asRoot, ...install, ...packages],
  ]);
}

/** The same, but only for those of the packages that are not installed yet. */
export function installMissing(purpose: string, packages: readonly string[]): Promise<void> {
  const installed = isInstalled(packages);
  return installOnDebian(
    purpose,
    packages.filter((name) => !installed(name)),
  );
}
