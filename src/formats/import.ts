/** Every kind of profile that rankscope reads besides its own runs, and how each is recognised by its content. */
import { open, readdir, stat } from "node:fs/promises";
import { RankscopeError } from "../model/error.ts";
import type { Profile } from "../model/profile.ts";
import type { Watch } from "../model/progress.ts";
import { type Foreign, folderRefusal, foreignBinary, foreignText, refusal } from "./foreign.ts";
import { type Input, inputLimits, type Text, textOf, tooLarge } from "./reading/input.ts";

interface TextFormat {
  readonly marker: RegExp;
  readonly read: (input: Input, text: Text) => Promise<Profile>;
}

/** A version such as 3.41, then the magic number in either byte order. */
const darshanMarker = /^[2-9]\..{6}(75d\0{5}|\0{5}d57)/s;

/** A format begins at the first marker in the file; whatever comes before it is a job's other output. */
const textFormats: readonly TextFormat[] = [
  {
    // Tools such as jq may have sorted the keys.
    marker: /\{\s{0,64}"(format"\s?:\s?"rankscope"|run"\s?:\s?\{|(activity|calls)"\s?:\s?(null|\[))/,
    read: async (input, text) => (await import("./json/read.ts")).readJson(input, text),
  },
  { marker: /@ mpiP[ \t\r]*\n/, read: async (input, text) => (await import("./mpip/read.ts")).readMpip(input, text) },
  { marker: /<ipm_job_profile\b/, read: async (input, text) => (await import("./ipm/read.ts")).readIpm(input, text) },
  {
    marker: /<profile_xml>/,
    read: async (input, text) => (await import("./tau/merged.ts")).readMergedTau(input, text),
  },
];

const longestMarker = 128;
const headBytes = 4096;

async function* followedBy(first: string, rest: Text): Text {
  yield first;
  yield* rest;
}

async function readText(input: Input, bytes: number): Promise<Profile> {
  const chunks = textOf(input, bytes);
  try {
    let foreign: Foreign | undefined;
    let text = "";
    for (let seen = 0; seen <= inputLimits.preambleBytes; seen += text.length) {
      const next = await chunks.next();
      if (next.done) break;
      text = text.slice(-longestMarker) + next.value;
      const starts = textFormats.map(({ marker, read }) => ({ read, at: text.search(marker) }));
      const [first] = starts.filter(({ at }) => at >= 0).sort((a, b) => a.at - b.at);
      if (first) return await first.read(input, followedBy(text.slice(first.at), chunks));
      foreign ??= foreignText(text);
    }
    throw refusal(input.path, foreign);
  } finally {
    await chunks.return(undefined);
  }
}

async function readFolder(input: Input): Promise<Profile> {
  const { findTauProfiles, readTauFolder } = await import("./tau/folder.ts");
  const found = await findTauProfiles(input);
  if (!found) throw folderRefusal(input.path, await readdir(input.path));
  return "merged" in found ? importProfile(found.merged, input.watch) : readTauFolder(input, found);
}

/** Reads the file or folder at `path`, whatever its name. */
export async function importProfile(path: string, watch: Watch = {}): Promise<Profile> {
  const input = { path, watch };
  const entry = await stat(path).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "ENOENT" || error.code === "ENOTDIR" ? new RankscopeError(`${path} does not exist.`) : error;
  });
  if (entry.isDirectory()) return readFolder(input);
  if (!entry.isFile())
    throw new RankscopeError(`${path} is not a file or a folder.`, "Save the profile to a file first.");
  const file = await open(path);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(headBytes)).finally(() => file.close());
  const head = buffer.subarray(0, bytesRead);
  if (darshanMarker.test(head.toString("latin1"))) return (await import("./darshan/read.ts")).readDarshan(input);
  const foreign = foreignBinary(head);
  if (foreign) throw refusal(path, foreign);
  if (entry.size > inputLimits.fileBytes) throw tooLarge(input, "its size", inputLimits.fileBytes);
  return readText(input, entry.size);
}
