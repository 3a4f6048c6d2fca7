/** `setup.ts demo` or `setup.ts test` installs the system packages that these lack. */
import { spawnSync } from "node:child_process";
import { findExecutable, here } from "../src/probe/discover/files.ts";
import { installWith } from "./bootstrap.js";
import { demoNeeds, testPackages } from "./system-packages.ts";

const has = (command: string): boolean => findExecutable(command, here()) !== undefined;

function isInstalled(packages: readonly string[]): (name: string) => boolean {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is the format language of dpkg-query
  const format = "${Package} ${db:Status-Status}\n";
  const listing = spawnSync("dpkg-query", ["-W", "-f", format, ...packages], { encoding: "utf8" }).stdout ?? "";
  return (name) => listing.split("\n").includes(`${name} installed`);
}

async function installOnDebian(purpose: string, packages: readonly string[]): Promise<void> {
  if (packages.length === 0) return;
  const asRoot = process.getuid?.() === 0 ? [] : ["sudo"];
  const install = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-y", "--no-install-recommends"];
  await installWith(`${purpose} system packages that are not installed.`, [
    [...asRoot, "apt-get", "update"],
    [...asRoot, ...install, ...packages],
  ]);
}

function giveUp(message: string): never {
  console.error(message);
  process.exit(1);
}

async function setUpDemo(): Promise<void> {
  const missing = demoNeeds.filter(({ commands }) => !commands.some(has));
  if (missing.length === 0) return;
  if (has("apt-get")) {
    return installOnDebian(
      "The demo needs",
      missing.flatMap(({ debian }) => debian),
    );
  }
  const line = has("dnf")
    ? "sudo dnf install gcc binutils openmpi-devel && module load mpi/openmpi"
    : "conda install -c conda-forge gcc binutils openmpi";
  giveUp(`The demo needs Linux, a C compiler, binutils and an MPI. Load their modules, or run:\n  ${line}`);
}

async function setUpTests(): Promise<void> {
  if (!has("apt-get")) {
    giveUp(
      "The tests use Open MPI and MPICH side by side, as Debian and Ubuntu install them. To get such a system, run:\n" +
        '  docker run --rm -it --privileged -v "$PWD":/src -w /src node:20-bookworm npm test',
    );
  }
  const installed = isInstalled(testPackages);
  await installOnDebian(
    "The tests need",
    testPackages.filter((name) => !installed(name)),
  );
}

await (process.argv[2] === "test" ? setUpTests() : setUpDemo());
