import { spawnSync } from "node:child_process";
import { chmodSync, chownSync, mkdirSync, readdirSync, realpathSync, symlinkSync, utimesSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { scratch } from "../../test/support/mpi.ts";
import { buildFolder, findCache, writeInCache } from "./cache.ts";
import { permits } from "./discover/files.ts";

vi.mock("node:os", { spy: true });
vi.mock("./discover/files.ts", { spy: true });

test("a build in a read-only cache is refused, with the way out", async () => {
  // No mode keeps root from writing.
  vi.mocked(permits).mockReturnValueOnce(false);
  await expect(writeInCache(scratch(), async () => {})).rejects.toThrow("is read-only here");
});

test("a quota that is used up is named, though Node.js has no name for it", async () => {
  const error = Object.assign(new Error("Unknown system error -122"), { errno: -122, syscall: "write" });
  await expect(writeInCache(scratch(), () => Promise.reject(error))).rejects.toMatchObject({
    message: expect.stringMatching(/cache folder .*quota/),
    cure: expect.stringContaining("RANKSCOPE_CACHE"),
  });
});

test("a build clears away killed builds, but no probe and no build in progress", async () => {
  const cache = scratch();
  const yesterday = Date.now() / 1000 - 86400;
  for (const name of ["a", "b.building-killed", "c.building-busy"]) mkdirSync(join(cache, name));
  for (const name of ["a", "b.building-killed"]) utimesSync(join(cache, name), yesterday, yesterday);
  const made = await buildFolder(join(cache, "d"));
  expect(readdirSync(cache).sort()).toEqual(["a", "c.building-busy", basename(made)]);
});

describe("the cache's place", () => {
  const own = `rankscope-${process.getuid?.()}`;
  const stranger = 54321;
  let top: string;

  function folder(name: string, mode: number) {
    mkdirSync(join(top, name));
    chmodSync(join(top, name), mode);
    return join(top, name);
  }

  /** What `findCache` says, with paths from the test's own folder. */
  function placeOf(named?: string) {
    vi.stubEnv("RANKSCOPE_CACHE", named && join(top, named));
    const { folder, moved, shared } = findCache();
    const short = (text: string | null) => text?.replaceAll(`${top}/`, "");
    return { folder: short(folder), moved: short(moved), shared: short(shared) };
  }

  beforeEach(() => {
    top = realpathSync(scratch());
    vi.stubEnv("HOME", folder("home", 0o755));
    vi.stubEnv("TMPDIR", folder("tmp", 0o1777));
    vi.stubEnv("XDG_CACHE_HOME", undefined);
  });
  afterEach(() => {
    vi.unstubAllEnvs();
    vi.mocked(homedir).mockRestore();
  });

  test("is the usual one, or the one named, also in a sticky folder", () => {
    expect(placeOf()).toEqual({ folder: "home/.cache/rankscope" });
    expect(placeOf("tmp/mine")).toEqual({ folder: "tmp/mine" });
    expect(placeOf("tmp")).toEqual({ folder: `tmp/${own}` });
  });

  test("is another if anybody can change a folder above it, or one that a link passes", () => {
    folder("open", 0o777);
    symlinkSync("../home", join(top, "open/link"));
    symlinkSync("open/link", join(top, "link"));
    for (const named of ["open/a/b", "link/a"]) {
      const moved = expect.stringContaining(`Other users can change open, and so replace the cache folder ${named}.`);
      expect(placeOf(named)).toEqual({ folder: "home/.cache/rankscope", moved });
    }
    folder("home/.cache/open", 0o777);
    vi.stubEnv("XDG_CACHE_HOME", join(top, "home/.cache/open"));
    expect(placeOf()).toEqual({ folder: "home/.rankscope", moved: expect.stringContaining("home/.cache/open,") });
    chmodSync(join(top, "home"), 0o777);
    expect(placeOf().folder).toBe(`tmp/${own}`);
    chmodSync(join(top, "tmp"), 0o777);
    expect(placeOf).toThrow(/can change .*home, .*can change .*tmp, /s);
  });

  test("needs no home", () => {
    vi.stubEnv("HOME", undefined);
    vi.mocked(homedir).mockImplementation(() => {
      throw new Error("no such user");
    });
    expect(placeOf("tmp/mine")).toEqual({ folder: "tmp/mine" });
    expect(placeOf()).toEqual({ folder: `tmp/${own}`, moved: expect.stringContaining("no home") });
  });

  // Only root can give files away. Its own group is private.
  describe.runIf(process.getuid?.() === 0 && process.getgid?.() === 0)("among other users", () => {
    test("may be written by a private group, but by no other unless that has the home too", () => {
      folder("home/.cache", 0o775);
      expect(placeOf()).toEqual({ folder: "home/.cache/rankscope" });
      chownSync(join(top, "home/.cache"), 0, stranger);
      expect(placeOf()).toEqual({ folder: "home/.rankscope" });
      chmodSync(join(top, "home/.cache"), 0o755);
      chownSync(join(top, "home"), 0, stranger);
      chmodSync(join(top, "home"), 0o775);
      expect(placeOf()).toEqual({ folder: "home/.cache/rankscope", shared: "home" });
    });

    test("is not one that an access control list opens to a stranger, though its group is private", ({ skip }) => {
      // As `setfacl -m u:STRANGER:rwx` does: a version, then the owner, the stranger, the group, the mask and others.
      const grant = [
        "import os, struct, sys",
        `entries = [1, 7, -1, 2, 7, ${stranger}, 4, 0, -1, 16, 7, -1, 32, 0, -1]`,
        "os.setxattr(sys.argv[1], 'system.posix_acl_access', struct.pack('<I' + 5 * 'HHi', 2, *entries))",
      ].join("\n");
      for (const name of ["home/.cache", "home/team"]) {
        const { status } = spawnSync("/usr/bin/python3", ["-c", grant, folder(name, 0o700)]);
        skip(status !== 0, "this file system has no access control lists");
      }
      expect(placeOf()).toEqual({ folder: "home/.rankscope" });
      expect(placeOf("home/team")).toEqual({ folder: `home/team/${own}`, shared: "home/team" });
    });

    test("may be named in a project's folder", () => {
      chownSync(folder("project", 0o2770), stranger, stranger);
      expect(placeOf("project/me")).toEqual({ folder: "project/me", shared: "project" });
      expect(placeOf("project")).toEqual({ folder: `project/${own}`, shared: "project" });
    });

    test("is never behind what a stranger put into a sticky folder", () => {
      chownSync(folder("tmp/theirs", 0o755), stranger, stranger);
      expect(placeOf("tmp/theirs/mine").folder).toBe("home/.cache/rankscope");
    });
  });
});
