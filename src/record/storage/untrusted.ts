/** Reads a folder that another user can change, and follows no link out of it. */
import { closeSync, constants, fstatSync, lstatSync, openSync, readdirSync, type Stats } from "node:fs";
import { join } from "node:path";
import { RankscopeError } from "../../model/error.ts";
import { type Files, readFully } from "./files.ts";

export interface Entry {
  readonly name: string;
  readonly stats: Stats;
}

/** What a folder holds by name, with links as they are. Hidden entries, and those that vanish meanwhile, are left out. */
export function entriesIn(path: string): Entry[] {
  const names = readdirSync(path).filter((name) => !name.startsWith("."));
  return names.sort().flatMap((name) => {
    const stats = lstatSync(join(path, name), { throwIfNoEntry: false });
    return stats ? [{ name, stats }] : [];
  });
}

/**
 * The plain files among `entries`, which were listed in `path`. A file is read only if it belongs to `owner`, which is
 * checked once it is open. So neither a hard link nor a folder that is swapped for a link gives another user's file.
 */
export function untrustedFiles(path: string, entries: readonly Entry[], owner: number): Files {
  return {
    path,
    packed: false,
    isDamaged: () => false,
    list: () => entries.flatMap(({ name, stats }) => (stats.isFile() ? [{ name, bytes: stats.size }] : [])),
    folders: () => [],
    folder: (name) => untrustedFiles(join(path, name), [], owner),
    read(name, into, position) {
      const file = join(path, name);
      const descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
      try {
        const stats = fstatSync(descriptor);
        if (stats.isFile() && stats.uid === owner) return readFully(descriptor, into, position);
        throw new RankscopeError(`${file} is not a plain file of the user who owns its folder.`);
      } finally {
        closeSync(descriptor);
      }
    },
  };
}
