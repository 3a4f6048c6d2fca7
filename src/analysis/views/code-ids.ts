/** Names by which a link finds a function of the program again: `force@pair.c:12`, or `dgemm@libblas.so.3`. */

import type { Frame, Profile } from "../../model/profile.ts";
import { functionOf, lineOf } from "../names.ts";
import type { Code } from "../results.ts";

/** The line may be any of the function's. It tells the function from others of the same short name. */
export function codeId(code: Pick<Code, "symbol" | "file" | "line" | "module">): string {
  return `${code.symbol}@${lineOf(code) ?? code.module ?? ""}`;
}

export function frameId(frame: Frame): string {
  return codeId({ ...frame, symbol: functionOf(frame) });
}

export function frameWithId({ samples, paths }: Profile, id: string): Frame | undefined {
  const frames = new Set([...(samples?.stacks ?? []), ...(paths ?? [])].flatMap((place) => place.frames));
  return [...frames].find((frame) => frameId(frame) === id);
}
