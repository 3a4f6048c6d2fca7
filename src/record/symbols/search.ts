/** Finds the files of a recorded program or library on this machine. A file of another build is never taken. */
import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { RankscopeError } from "../../model/error.ts";
import type { Module } from "../decode/stacks.ts";
import { readElf } from "./elf.ts";

type FilesByBuild = Map<string, string[]>;

const debugRoot = "/usr/lib/debug";
const systemFolders = ["/usr/lib64", "/usr/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu"];

const buildIdOf = (path: string): string | null => readElf(path, (elf) => elf.buildId());
const foldersIn = (variable: string): string[] => process.env[variable]?.split(delimiter) ?? [];

function isSameBuild(module: Module, path: string): boolean {
  if (buildIdOf(path) !== module.buildId) return false;
  if (module.buildId) return true;
  const { size, mtimeNs } = statSync(path, { bigint: true });
  return Number(size) === module.fileBytes && mtimeNs === module.modifiedAt;
}

/** The files in a folder and below it. Links to folders are not followed, and what cannot be listed is passed over. */
function filesUnder(path: string): string[] {
  try {
    return readdirSync(path, { withFileTypes: true }).flatMap((entry) =>
      entry.isDirectory() ? filesUnder(join(path, entry.name)) : join(path, entry.name),
    );
  } catch {
    return [path];
  }
}

function byBuildId(paths: Iterable<string>): FilesByBuild {
  const found = new Map<string, string[]>();
  for (const path of paths) {
    const id = buildIdOf(path);
    if (id !== null) found.set(id, [...(found.get(id) ?? []), path]);
  }
  return found;
}

/** A live view asks again at each refresh, with the same list of folders. */
const indexes = new WeakMap<readonly string[], FilesByBuild>();

function indexOf(folders: readonly string[]): FilesByBuild {
  const missing = folders.find((folder) => !existsSync(folder));
  if (missing !== undefined)
    throw new RankscopeError(`${missing}, which was given as a place to look for symbols, does not exist.`);
  const index = indexes.get(folders) ?? byBuildId(folders.flatMap((folder) => filesUnder(resolve(folder))));
  indexes.set(folders, index);
  return index;
}

/** The programs among `paths`, and all libraries that they need. Nothing is run to find them, as `ldd` would. */
function withLibraries(paths: readonly string[]): Set<string> {
  const found = new Set(paths.filter((path) => buildIdOf(path) !== null));
  const folders = new Set([...foldersIn("LD_LIBRARY_PATH"), ...systemFolders]);
  for (const path of found) {
    const [needed, own] = readElf(path, (elf) => [elf.neededLibraries(), elf.libraryFolders()]) ?? [[], []];
    for (const folder of own) folders.add(folder.replace(/\$\{?ORIGIN\}?/g, () => dirname(realpathSync(path))));
    const candidates = needed.flatMap((name) => [...folders].map((folder) => resolve(folder, name)));
    for (const library of candidates) if (existsSync(library)) found.add(realpathSync(library));
  }
  return found;
}

export interface SearchPlaces {
  /** The words of the job's command, and the folders in which it may have been typed. */
  readonly command: readonly string[];
  readonly workingFolders: readonly string[];
  /** What the user named. */
  readonly symbolFolders: readonly string[];
}

export class FileSearch {
  private readonly places: SearchPlaces;
  private readonly named: FilesByBuild;
  private ofCommand: FilesByBuild | undefined;

  constructor(places: SearchPlaces) {
    this.places = places;
    this.named = indexOf(places.symbolFolders);
  }

  /** The files of the build that all of `copies` have: the binary, if it is found, then separate debug files. */
  filesOf(copies: readonly Module[]): string[] {
    const [module] = copies;
    const { buildId } = module;
    const same = (paths: readonly string[] = []): string[] => paths.filter((path) => isSameBuild(module, path));
    const recorded = copies.map(({ file }) => resolve(file)).find((path) => isSameBuild(module, path));
    // A launcher may have run a temporary copy, as `srun --bcast` and Cray's PALS do.
    const binary = recorded ?? same(this.commandFiles().get(buildId))[0] ?? same(this.lookUp(basename(module.file)))[0];
    const files = [...(binary ? [binary] : []), ...same(this.named.get(buildId))];
    if (!buildId) return files;
    const linked = files.flatMap((path) => {
      const [link, home] = [readElf(path, (elf) => elf.debugLink()), dirname(path)];
      return link ? [join(home, link), join(home, ".debug", link), join(debugRoot, home, link)] : [];
    });
    return [
      ...files,
      ...same([join(debugRoot, ".build-id", buildId.slice(0, 2), `${buildId.slice(2)}.debug`), ...linked]),
    ];
  }

  /** The paths that a word of a command may mean. */
  private lookUp(word: string): string[] {
    const folders = [...this.places.workingFolders, ...(word.includes("/") ? [] : foldersIn("PATH"))];
    return folders.map((folder) => resolve(folder, word));
  }

  private commandFiles(): FilesByBuild {
    // A word may be a script for a shell, as in `sh -c "./app -n 4"`.
    const words = this.places.command.flatMap((word) => [word, ...word.split(/[\s;&|'"=]+/)]);
    this.ofCommand ??= byBuildId(withLibraries([...new Set(words)].flatMap((word) => this.lookUp(word))));
    return this.ofCommand;
  }
}
