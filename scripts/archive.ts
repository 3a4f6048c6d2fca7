/**
 * `npm run archive -- [FILE]` packs the built package, the packages that it needs and the Node.js that runs this script
 * into one archive. It works wherever it is unpacked, without root or a network.
 */
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import manifest from "../package.json" with { type: "json" };
import lock from "../package-lock.json" with { type: "json" };
import { checkPlatform } from "../src/launch/checks.ts";
import { noteCallerState } from "../src/launch/inherited.ts";
import { RankscopeError } from "../src/model/error.ts";
import { writeWhole } from "../src/system/output.ts";

const name = `rankscope-${manifest.version}-${process.platform}-${process.arch}`;

/** It names its Node.js in full and changes no variable, so that jobs find the same programs as without it. */
const command = `#!/bin/sh
${noteCallerState}
rankscope_bin=$(dirname "$(readlink -f "$0")")
exec "$rankscope_bin/../node/bin/node" "$rankscope_bin/../package/${manifest.bin.rankscope}" "$@"
`;

/** The libraries that every Linux system has. */
const systemLibrary = /^(lib(c|m|dl|rt|util|pthread|gcc_s|stdc\+\+)\.so|ld-)/;

/** A Node.js with a folder of its own, such as conda's, finds its libraries relative to itself. */
function copyNode(target: string): void {
  const node = realpathSync(process.execPath);
  const prefix = dirname(dirname(node));
  cpSync(node, join(target, "bin/node"));
  for (const [, library, path] of execFileSync("ldd", [node], { encoding: "utf8" }).matchAll(/(\S+) => (.+) \(/g)) {
    if (prefix !== "/usr" && resolve(path).startsWith(`${prefix}/lib/`)) {
      cpSync(realpathSync(path), join(target, "lib", library));
    } else if (!systemLibrary.test(basename(library))) {
      throw new RankscopeError(
        `${node} needs ${path}, which other machines may lack.`,
        "Run this with a Node.js from nodejs.org or conda-forge first on the PATH.",
      );
    }
  }
  const licence = ["LICENSE", "share/doc/nodejs/LICENSE"].map((file) => join(prefix, file)).find(existsSync);
  if (licence) cpSync(licence, join(target, "LICENSE"));
  else console.error("This Node.js came without its licence. Add that to node/ before you pass the archive on.");
}

function copyPackage(target: string): void {
  const shipped = [...manifest.files.filter((path) => !path.startsWith("!")), "package.json", "README.md", "LICENSE"];
  const needed = Object.entries(lock.packages).flatMap(([path, facts]) => (path && !("dev" in facts) ? [path] : []));
  const filter = (path: string): boolean => basename(path) !== "__pycache__";
  // The lock file also lists the optional packages of other platforms.
  for (const path of [...shipped, ...needed].filter(existsSync)) {
    cpSync(path, join(target, path), { recursive: true, dereference: true, filter });
  }
}

async function buildArchive(file: string, folder: string): Promise<void> {
  checkPlatform();
  const top = join(folder, name);
  copyNode(join(top, "node"));
  copyPackage(join(top, "package"));
  mkdirSync(join(top, "bin"));
  writeFileSync(join(top, "bin/rankscope"), command, { mode: 0o755 });
  execFileSync(join(top, "bin/rankscope"), ["--version"], { env: { PATH: "/usr/bin:/bin" } });
  const options = ["--owner=0", "--group=0", "--mode=u+rw,go=rX", ...(file.endsWith("gz") ? ["--gzip"] : [])];
  await writeWhole(file, true, async (temporary) => {
    execFileSync("tar", [...options, "-cf", temporary, "-C", folder, name]);
  });
  console.log(file);
}

const folder = mkdtempSync(join(tmpdir(), "rankscope-archive-"));
try {
  await buildArchive(resolve(process.argv[2] ?? `${name}.tar.gz`), folder);
} catch (error) {
  if (!(error instanceof RankscopeError)) throw error;
  console.error(`${error.message}\n${error.cure ?? ""}`);
  process.exitCode = 2;
} finally {
  rmSync(folder, { recursive: true, force: true });
}
