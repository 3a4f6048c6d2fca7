import { readFile, stat } from "node:fs/promises";
import type { Frame, Profile } from "../model/profile.ts";
import { type SourceExcerpt, sourceContext } from "./page-data.ts";

const mostFileBytes = 16 * 1024 * 1024;
const mostLineLength = 200;
/** A profile may come from anybody and name any file, and the page is made to be sent on. */
const sourceName =
  /\.(c|cc|cpp|cxx|c\+\+|cu|cuh|hip|h|hh|hpp|hxx|inc|inl|ipp|tcc|tpp|f|for|ftn|fpp|f\d\d|py|pyx|rs|jl|go)$/i;

async function excerptOf(
  file: string,
  wanted: ReadonlySet<number>,
  startedAt: number | null,
): Promise<SourceExcerpt | null> {
  const found = await stat(file).catch(() => null);
  if (!found?.isFile() || found.size > mostFileBytes) return null;
  const bytes = await readFile(file).catch(() => null);
  if (bytes === null) return null;
  const lines = new TextDecoder()
    .decode(bytes)
    .trimEnd()
    .split(/\r?\n/)
    .map((line, at) => [at + 1, line.slice(0, mostLineLength)] as const)
    .filter(([number]) => wanted.has(number));
  return { file, lines, changed: startedAt !== null && found.mtimeMs / 1000 > startedAt };
}

/** The lines around each call site, from the source files that can be read here. */
export async function readSources({ paths, run }: Profile, more: readonly Frame[] = []): Promise<SourceExcerpt[]> {
  const wanted = new Map<string, Set<number>>();
  for (const { file, line } of [...(paths ?? []).flatMap(({ frames }) => frames.slice(0, 1)), ...more]) {
    if (file === null || line === null || !sourceName.test(file)) continue;
    const lines = wanted.get(file) ?? new Set();
    for (let offset = -sourceContext; offset <= sourceContext; offset++) lines.add(line + offset);
    wanted.set(file, lines);
  }
  const excerpts: (SourceExcerpt | null)[] = [];
  for (const [file, lines] of wanted) excerpts.push(await excerptOf(file, lines, run.startedAt));
  return excerpts.filter((excerpt) => excerpt !== null);
}
