/** Reads the source lines that a page holds under --source: the hot functions whole, and a few lines around each call. */

import { readFile, stat } from "node:fs/promises";
import { secondsOf, timedStacks } from "../analysis/call-tree.ts";
import { sourceKey } from "../analysis/frame-keys.ts";
import { functionOf } from "../analysis/names.ts";
import type { Code } from "../analysis/results.ts";
import { callGraphOf } from "../analysis/telling.ts";
import { codeId, frameId } from "../analysis/views/code-ids.ts";
import { timeByFunction } from "../analysis/views/function-lines.ts";
import { groupBy, sumOf } from "../model/lists.ts";
import type { Frame, Profile } from "../model/profile.ts";
import { isFortran } from "../model/symbol-names.ts";
import { functionExtent } from "./function-extent.ts";
import type { SourceExcerpt } from "./page-data.ts";
import { sourceContext } from "./page-data.ts";

/** A function is hot if it takes this share of the time, with those that it calls. */
const hotShare = 0.005;
const mostHotFunctions = 200;
const mostFileBytes = 16 * 1024 * 1024;
const mostLineLength = 200;
/** A profile may come from anybody and name any file, and the page is made to be sent on. */
const sourceName =
  /\.(c|cc|cpp|cxx|c\+\+|cu|cuh|hip|h|hh|hpp|hxx|inc|inl|ipp|tcc|tpp|f|for|ftn|fpp|f\d\d|py|pyx|rs|jl|go)$/i;

type SourceFrame = Frame & { readonly file: string; readonly line: number };

const hasSource = (frame: Frame): frame is SourceFrame => frame.line !== null && sourceName.test(frame.file ?? "");

/** `frames` are all in `file`. Of the functions with a key in `hot` the whole is kept, and of the others a few lines. */
async function excerptOf(
  file: string,
  frames: readonly SourceFrame[],
  hot: ReadonlySet<string>,
  startedAt: number | null,
): Promise<SourceExcerpt | null> {
  const found = await stat(file).catch(() => null);
  if (!found?.isFile() || found.size > mostFileBytes) return null;
  const bytes = await readFile(file).catch(() => null);
  if (bytes === null) return null;
  const texts = new TextDecoder()
    .decode(bytes)
    .trimEnd()
    .split(/\r?\n/)
    .map((text) => text.slice(0, mostLineLength));
  const functions = [...groupBy(frames, sourceKey)]
    .filter(([key]) => hot.has(key))
    .map(([key, own]) => {
      const sampled = own.map(({ line }) => line).sort((a, b) => a - b);
      const ends = [sampled[0], sampled[sampled.length - 1]] as const;
      const [first, last] = functionExtent(texts, functionOf(own[0]), ends, isFortran(file));
      return { key, first, last };
    });
  const wanted = new Uint8Array(texts.length + 1);
  for (const { first, last } of functions) wanted.fill(1, first, last + 1);
  for (const { line } of frames) wanted.fill(1, Math.max(0, line - sourceContext), line + sourceContext + 1);
  const lines = texts.map((text, at) => [at + 1, text] as const).filter(([number]) => wanted[number]);
  return { file, lines, functions, changed: startedAt !== null && found.mtimeMs / 1000 > startedAt };
}

/** `places` are further frames to show the lines around, and `blamed` further functions to show whole. */
export async function readSources(
  profile: Profile,
  places: readonly Frame[] = [],
  blamed: readonly Code[] = [],
): Promise<SourceExcerpt[]> {
  const stacks = profile.samples ? timedStacks(profile) : [];
  const leastSeconds = hotShare * sumOf(stacks, secondsOf);
  const times = timeByFunction(stacks);
  const costliest = [...times]
    .filter(([, { seconds, frames }]) => seconds >= leastSeconds && [...frames].some(hasSource))
    .sort(([, a], [, b]) => b.seconds - a.seconds)
    .slice(0, mostHotFunctions);
  const blamedIds = new Set(blamed.map(codeId));
  const ofBlamed = [...times].filter(([, { frames }]) => [...frames].some((frame) => blamedIds.has(frameId(frame))));
  const hot = new Set([...costliest, ...ofBlamed].map(([key]) => key));
  const frames = [
    ...(profile.paths ?? []).flatMap((path) => callGraphOf(profile).ofCall(path.frames)?.frame ?? []),
    ...places,
    ...[...hot].flatMap((key) => [...(times.get(key)?.frames ?? [])]),
  ];
  const excerpts: (SourceExcerpt | null)[] = [];
  for (const [file, own] of groupBy(frames.filter(hasSource), (frame) => frame.file)) {
    excerpts.push(await excerptOf(file, own, hot, profile.run.startedAt));
  }
  return excerpts.filter((excerpt) => excerpt !== null);
}
