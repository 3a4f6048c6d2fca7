/** Which frames a name on the command line stands for. */
import { memoised } from "../../model/memo.ts";
import type { Frame, Profile } from "../../model/profile.ts";
import { firstFew } from "../../model/words.ts";
import { qualifiedName } from "../frame-keys.ts";
import { baseName, functionOf, nameCallee } from "../names.ts";
import { libraryOf } from "../origins.ts";

/** `libpetsc_real.so.3.18` also answers to `libpetsc_real.so`, `libpetsc_real`, `petsc_real`, `libpetsc` and `petsc`. */
function libraryNames(library: string): string[] {
  const stems = [/^.*?\.so/, /^[^.]*/, /^[^._-]*/].map((form) => form.exec(library)?.[0] ?? library);
  const isShared = /^lib.*\.so/.test(library);
  return isShared ? [library, ...stems, ...stems.map((stem) => stem.slice("lib".length))] : [library];
}

/** `app::Grid::swap(int)` answers to that, and to `app::Grid::swap`, `Grid::swap` and `swap`. */
function functionNames(frame: Frame): string[] {
  const short = functionOf(frame);
  const bare = short.replace(/ \[OpenMP\]$/, "");
  const whole = frame.symbol ?? short;
  const unscoped = bare.replace(/^.*(::|\.(?=[A-Za-z_]\w*$))/, "");
  // Without debug information, a Fortran procedure keeps the underscore that its compiler added.
  return [short, bare, whole, nameCallee(frame), qualifiedName(whole), unscoped, bare.replace(/(?<=[a-z\d])_$/, "")];
}

const namesOf = memoised((frame: Frame): string[] => {
  const libraries = [libraryOf(frame), frame.module].filter((library) => library !== null);
  const file = frame.file === null ? [] : [baseName(frame.file)];
  return [...functionNames(frame), ...libraries.flatMap(libraryNames), ...file];
});

export function allFrames({ paths, samples }: Profile): Set<Frame> {
  const frames = new Set<Frame>();
  for (const chain of [...(paths ?? []), ...(samples?.stacks ?? [])])
    for (const frame of chain.frames) frames.add(frame);
  return frames;
}

/**
 * The frames in the function, source file, library or Python package of this name, where `*` stands for any text. Letter
 * case counts only if some frame has the name as it was typed, since Fortran has none.
 */
export function framesNamed(frames: ReadonlySet<Frame>, name: string): Set<Frame> {
  const matching = (spell: (text: string) => string): Set<Frame> => {
    const parts = spell(name).split("*");
    return new Set([...frames].filter((frame) => namesOf(frame).some((own) => matches(spell(own), parts))));
  };
  const exact = matching((text) => text);
  return exact.size > 0 ? exact : matching((text) => text.toLowerCase());
}

/** Whether the text is these parts in order, with anything between them. */
function matches(text: string, parts: readonly string[]): boolean {
  if (parts.length === 1) return text === parts[0];
  const last = parts[parts.length - 1];
  let at = text.startsWith(parts[0]) ? parts[0].length : -1;
  for (const part of parts.slice(1, -1)) {
    const found = at < 0 ? -1 : text.indexOf(part, at);
    at = found < 0 ? -1 : found + part.length;
  }
  return at >= 0 && text.slice(at).endsWith(last);
}

/** A sentence that helps with a name that matches nothing. */
export function namesLike(frames: ReadonlySet<Frame>, name: string): string {
  const wanted = name.toLowerCase().replace(/\*|^.*::/g, "");
  const names = new Set([...frames].flatMap((frame) => [functionOf(frame), libraryOf(frame) ?? ""]));
  const like = [...names].filter((own) => wanted && own.toLowerCase().includes(wanted) && !own.includes("+0x"));
  if (like.length === 0) return "To list the names in the run, use rankscope report --compute --paths.";
  return `Similar names: ${firstFew(
    like.sort((a, b) => a.length - b.length),
    5,
  )}.`;
}
