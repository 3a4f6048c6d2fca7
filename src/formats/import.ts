/** Every kind of profile that rankscope reads besides its own runs, and how each is recognised by its content. */
import { open, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { RankscopeError } from "../model/error.ts";
import type { Profile } from "../model/profile.ts";
import type { Watch } from "../model/progress.ts";
import { type Input, inputLimits, type Text, textOf, tooLarge } from "./reading/input.ts";

interface Recognised<Source> {
  readonly marker: RegExp;
  readonly read: (input: Input, source: Source) => Promise<Profile>;
}

const readable = "a Darshan log with APMPI, a TAU folder or tauprofile.xml, an mpiP report, an IPM XML log";
const whatIsRead = `rankscope reads its own runs, packed runs and exported JSON, ${readable}.`;

function refusal(what: string, cure: string | ((path: string) => string)): (input: Input) => Promise<never> {
  return async ({ path }) => {
    throw new RankscopeError(`${path} is ${what}.`, typeof cure === "string" ? cure : cure(path));
  };
}

/** Markers are matched against the file's first bytes, as hexadecimal. */
const binaryFormats: readonly Recognised<void>[] = [
  {
    marker: /^3[2-9]2e.{12}(3735640{10}|0{10}643537)/,
    read: async (input) => (await import("./darshan/read.ts")).readDarshan(input),
  },
  {
    marker: /^(1f8b|425a68|fd377a585a|28b52ffd|504b0304)/,
    read: refusal("compressed, and is not a packed run", "Unpack it first. Logs of Darshan 2 hold no MPI figures."),
  },
  { marker: /^(fffe|feff)/, read: refusal("UTF-16 text", "Save it as UTF-8.") },
  { marker: /^$/, read: refusal("empty", "The job may have ended before it wrote its profile.") },
];

/** A format begins at the first marker in the file; whatever comes before it is a job's other output. */
const textFormats: readonly Recognised<Text>[] = [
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

/** What users may take for a profile. These count only when the file holds nothing readable. */
const nearMisses: readonly Recognised<Text>[] = [
  {
    marker: /\d templated_functions/,
    read: refusal("one thread of a TAU profile", (path) => `Name the folder that holds it: ${dirname(path)}`),
  },
  {
    marker: /^##IPMv/m,
    read: refusal("IPM's banner, which has no figures by rank", "Name the run's XML log, USER.TIME.ipm.xml."),
  },
  {
    marker: /^# darshan log version/m,
    read: refusal("the text that darshan-parser prints", "Name the .darshan log itself."),
  },
  {
    marker: /^Summary counts and timings/m,
    read: refusal("in the classic MPI_PROFILING_STATS format, which rankscope writes but does not read", whatIsRead),
  },
];

const unknownFormat = refusal("not a run, nor a profile in a format that rankscope knows", whatIsRead);
const longestMarker = 128;

async function* followedBy(first: string, rest: Text): Text {
  yield first;
  yield* rest;
}

function firstIn(
  text: string,
  formats: readonly Recognised<Text>[],
): { format: Recognised<Text>; at: number } | undefined {
  const found = formats.map((format) => ({ format, at: text.search(format.marker) })).filter(({ at }) => at >= 0);
  return found.sort((a, b) => a.at - b.at)[0];
}

async function readText(input: Input, bytes: number): Promise<Profile> {
  const chunks = textOf(input, bytes);
  try {
    let fallback: Recognised<Text>["read"] = unknownFormat;
    let text = "";
    for (let seen = 0; seen <= inputLimits.preambleBytes; seen += text.length) {
      const next = await chunks.next();
      if (next.done) break;
      text = text.slice(-longestMarker) + next.value;
      const found = firstIn(text, textFormats);
      if (found) return await found.format.read(input, followedBy(text.slice(found.at), chunks));
      fallback = firstIn(text, nearMisses)?.format.read ?? fallback;
    }
    return await fallback(input, chunks);
  } finally {
    await chunks.return(undefined);
  }
}

async function firstBytes(path: string): Promise<string> {
  const file = await open(path);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(16)).finally(() => file.close());
  return buffer.toString("hex", 0, bytesRead);
}

async function readFolder(input: Input): Promise<Profile> {
  const { findTauProfiles, readTauFolder } = await import("./tau/folder.ts");
  const found = await findTauProfiles(input);
  if (!found) throw new RankscopeError(`The folder ${input.path} holds neither a run nor TAU's profiles.`, whatIsRead);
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
  const head = await firstBytes(path);
  const binary = binaryFormats.find(({ marker }) => marker.test(head));
  if (binary) return binary.read(input);
  if (entry.size > inputLimits.fileBytes) throw tooLarge(input, "its size", inputLimits.fileBytes);
  return readText(input, entry.size);
}
