/** Makes the two folders of a site: the one that takes all users' runs, and the one from which they load the probes. */
import { spawnSync } from "node:child_process";
import { chmodSync, chownSync, existsSync, mkdirSync, readdirSync, realpathSync, statSync } from "node:fs";
import { chmod, copyFile, mkdir, readlink, symlink } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { RankscopeError } from "../../model/error.ts";
import { exposuresOf, isPrivateGroup } from "../../probe/exposure.ts";
import { writeFailure, writeWhole } from "../../system/output.ts";

/** All may add a folder but not list the others. It is sticky, and hands its group down. See runtime/store/site.c. */
const siteMode = 0o3773;
const publicMode = 0o755;

type Warn = (message: string) => void;

function groupNamed(name: string): number {
  const id = `${spawnSync("getent", ["group", "--", name]).stdout}`.split(":")[2];
  if (id) return Number(id);
  throw new RankscopeError(
    `There is no group ${name}.`,
    "Give --operators a Unix group that holds only the operators.",
  );
}

/** The group of a new site. The caller's own will do only if nobody else is in it. */
function ownGroup(): number {
  const id = process.getgid?.() ?? 0;
  if (id === 0 || isPrivateGroup(id)) return id;
  throw new RankscopeError(
    "Others are in your primary group, and would be able to read every user's runs.",
    "Use --operators to name the group that may read them.",
  );
}

/** Makes a folder and those above it so that everybody can enter them, whatever the umask. */
function makePublic(folder: string): void {
  if (existsSync(folder)) return;
  makePublic(dirname(folder));
  try {
    mkdirSync(folder);
    chmodSync(folder, publicMode);
  } catch (error) {
    throw writeFailure(`the folder ${folder}`, error, "folder");
  }
}

/** Refuses a folder that any user could replace, and warns of one that some could, or that not all can reach. */
function checkWayTo(folder: string, warn: Warn): void {
  for (const { path, to } of exposuresOf(folder)) {
    const message = `Other users can change ${path}, and so replace what is in ${folder}.`;
    if (to === "anybody") throw new RankscopeError(message, "Choose a place that only the operators can change.");
    warn(message);
  }
  let closed = realpathSync(folder);
  while (statSync(closed).mode & 0o001 && closed !== dirname(closed)) closed = dirname(closed);
  if (closed !== dirname(closed)) warn(`The jobs of users who cannot enter ${closed} will not be recorded.`);
}

/** Makes the site's folder, or accepts one that was made before. A folder with other contents is left as it is. */
export function prepareSiteFolder(folder: string, operators: string | undefined, warn: Warn): void {
  const found = existsSync(folder) ? statSync(folder) : undefined;
  const siteGroup = found && (found.mode & 0o7777) === siteMode ? found.gid : undefined;
  const group = operators === undefined ? (siteGroup ?? ownGroup()) : groupNamed(operators);
  if (group !== siteGroup) {
    if (found && (!found.isDirectory() || readdirSync(folder).length > 0)) {
      const fault =
        siteGroup === undefined ? "is not an empty folder" : "holds the runs of a site with other operators";
      throw new RankscopeError(`${folder} ${fault}.`, "Give --site a new folder.");
    }
    makePublic(folder);
    try {
      chownSync(folder, -1, group);
      chmodSync(folder, siteMode);
    } catch {
      // The check below says what is needed.
    }
    const made = statSync(folder);
    if (made.gid !== group || (made.mode & 0o7777) !== siteMode) {
      throw new RankscopeError(
        `${folder} could not be given the operators' group and the mode 3773.`,
        "Do this as root, or as a member of that group who owns the folder, on a file system with Unix permissions.",
      );
    }
  }
  checkWayTo(folder, warn);
}

/** Copies probes from the operator's cache, and gives their new paths. Older ones stay, since shells still name them. */
export async function installProbes(probes: readonly string[], folder: string, warn: Warn): Promise<string[]> {
  makePublic(folder);
  checkWayTo(folder, warn);
  const install = async (link: string): Promise<string> => {
    const [home, library] = [join(folder, basename(dirname(link))), await readlink(link)];
    if (!existsSync(home)) {
      await writeWhole(home, false, async (temporary) => {
        await mkdir(temporary, { mode: 0o700 });
        await copyFile(link, join(temporary, library));
        await symlink(library, join(temporary, basename(link)));
        for (const path of [join(temporary, library), temporary]) await chmod(path, publicMode);
      });
    }
    return join(home, basename(link));
  };
  return Promise.all(probes.map(install));
}
