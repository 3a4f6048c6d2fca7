/** Keys by which frames are grouped. */
import { baseName } from "../model/frames.ts";
import { memoised } from "../model/memo.ts";
import type { Frame } from "../model/profile.ts";
import { shortSymbol } from "../model/symbol-names.ts";
import { libraryOf } from "./origins.ts";

/** Equal for frames at the same line of the program or, without lines, at the same call. */
export function frameKey(frame: Frame | null | undefined): string {
  if (!frame) return "";
  return frame.line === null ? `${frame.symbol}\0${frame.module}\0${frame.offset}` : `${frame.file}\0${frame.line}`;
}

/** The short name with the namespaces that it drops: `ocean::Solver::step` for `Solver::step`. */
export function qualifiedName(symbol: string): string {
  // Clang's bodies of parallel regions are known only by a number, which their short name drops.
  if (symbol.startsWith(".")) return symbol;
  const name = shortSymbol(symbol);
  let plain = symbol;
  for (let last = ""; plain !== last; plain = plain.replace(/<[^<>]*>/g, "")) last = plain;
  const before = plain.slice(0, Math.max(0, plain.indexOf(name.replace(" [OpenMP]", ""))));
  return (before.endsWith("::") ? before.slice(before.lastIndexOf(" ") + 1) : "") + name;
}

const nameOf = memoised(({ symbol, offset, functionOffset }: Frame): string =>
  symbol === null ? `${functionOffset ?? offset}` : qualifiedName(symbol),
);

/** Equal for all frames of one function, with its overloads, template instances and the optimiser's copies. */
export const functionKey = memoised((frame: Frame): string =>
  // Each library that uses a C++ template has a copy of its own.
  nameOf(frame).includes("::") ? nameOf(frame) : `${nameOf(frame)}\0${frame.module ?? frame.file}`,
);

/** As `functionKey`, but by source file and not by module, so that it holds across builds and for inlined copies. */
export const sourceKey = memoised((frame: Frame): string => {
  const place = frame.symbol === null ? frame.module : baseName(frame.file ?? "");
  return `${nameOf(frame)}\0${place ?? ""}`;
});

/** As `functionKey`, but all the unnamed functions of a library are one. */
export function calleeKey(frame: Frame | null | undefined): string {
  return frame ? (frame.symbol === null ? `${libraryOf(frame)}` : functionKey(frame)) : "";
}
