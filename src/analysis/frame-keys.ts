/** Keys by which frames are grouped. */
import { memoised } from "../model/memo.ts";
import type { Frame } from "../model/profile.ts";
import { shortSymbol } from "../model/symbol-names.ts";

/** Equal for frames at the same line of the program or, without lines, at the same call. */
export function frameKey(frame: Frame | null | undefined): string {
  if (!frame) return "";
  return frame.line === null ? `${frame.symbol}\0${frame.module}\0${frame.offset}` : `${frame.file}\0${frame.line}`;
}

/** Equal for all frames of one function, with its overloads, template instances and the optimiser's copies. */
export const functionKey = memoised(({ symbol, module, file, offset, functionOffset }: Frame): string => {
  // Clang's bodies of parallel regions are known only by a number, which their short name drops.
  const name = symbol === null || symbol.startsWith(".") ? symbol : shortSymbol(symbol);
  return `${name ?? functionOffset ?? offset}\0${module ?? file}`;
});
