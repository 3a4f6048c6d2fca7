/** Who else could put other files in the place of those in a folder: by writing to it, or to any folder on the way. */
import { spawnSync } from "node:child_process";
import { lstatSync, readlinkSync, realpathSync, type Stats, statSync } from "node:fs";
import { userInfo } from "node:os";
import { basename, dirname, isAbsolute, join } from "node:path";

export interface Exposure {
  /** The folder or link that others control. It has no link before its last name. */
  readonly path: string;
  /** `some`: a group, or an owner whom root or this user put there. */
  readonly to: "some" | "anybody";
}

const [sticky, groupWrites, othersWrite] = [0o1000, 0o020, 0o002];

/** `folder` is absolute and exists. */
export function exposuresOf(folder: string): Exposure[] {
  return [...new Set(["/", ...entriesOnTheWay(folder)])].flatMap((path) => {
    const to = controllersOf(path);
    return to ? [{ path, to }] : [];
  });
}

/** Whether only this user can add to the folder itself. */
export function isOwnFolder(folder: string): boolean {
  const facts = statSync(folder);
  return facts.uid === process.getuid?.() && !(facts.mode & othersWrite) && !groupMayWrite(folder, facts);
}

/** Every name that the kernel looks up to reach `path`, also in the targets of links. */
function entriesOnTheWay(path: string): string[] {
  if (dirname(path) === path) return [];
  const parent = realpathSync.native(dirname(path));
  const entry = join(parent, basename(path));
  const target = lstatSync(entry).isSymbolicLink() ? readlinkSync(entry) : null;
  const beyond = target === null ? [] : entriesOnTheWay(isAbsolute(target) ? target : `${parent}/${target}`);
  return [...entriesOnTheWay(dirname(path)), entry, ...beyond];
}

function controllersOf(path: string): Exposure["to"] | null {
  const facts = lstatSync(path);
  // In a sticky folder such as /tmp, only its owner can rename an entry, but anybody may have made it.
  const open = facts.isDirectory() && !(facts.mode & sticky);
  if (open && facts.mode & othersWrite) return "anybody";
  if (facts.uid !== 0 && facts.uid !== process.getuid?.()) {
    return statSync(dirname(path)).mode & othersWrite ? "anybody" : "some";
  }
  return open && groupMayWrite(path, facts) ? "some" : null;
}

/** With a POSIX access control list, the group's bits are the most that any user or group on the list may do. */
function groupMayWrite(folder: string, { mode, gid }: Stats): boolean {
  return (mode & groupWrites) !== 0 && (!isPrivateGroup(gid) || hasAccessList(folder));
}

/** Node.js cannot read the list, but `ls` puts a plus after the mode. */
function hasAccessList(folder: string): boolean {
  return /^\S{10}\+/.test(`${spawnSync("ls", ["-ldLn", folder]).stdout}`);
}

/** It takes another process to find out, and is asked for each folder on the way. */
let ownGroupIsPrivate: boolean | undefined;

/** Many systems give each user a group of their own, under the same name, and then let groups write by default. */
export function isPrivateGroup(gid: number): boolean {
  if (gid !== process.getgid?.()) return false;
  ownGroupIsPrivate ??= hasOnlyThisUser(gid);
  return ownGroupIsPrivate;
}

function hasOnlyThisUser(gid: number): boolean {
  const [name, , , members = ""] = `${spawnSync("getent", ["group", `${gid}`]).stdout}`.trim().split(":");
  try {
    return name === userInfo().username && (members === "" || members === name);
  } catch {
    // A container may run a user that has no name.
    return false;
  }
}
