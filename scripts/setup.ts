/** `setup.ts demo` or `setup.ts test` installs the system packages that these lack. */
import { findExecutable, here } from "../src/probe/discover/files.ts";
import { installMissing, installOnDebian } from "./install.ts";
import { demoNeeds, testPackages } from "./system-packages.ts";

const has = (command: string): boolean => findExecutable(command, here()) !== undefined;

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
  await installMissing("The tests need", testPackages);
}

await (process.argv[2] === "test" ? setUpTests() : setUpDemo());
