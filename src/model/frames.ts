import type { Frame } from "./profile.ts";

/** Stands in a stack for frames that were left out of a very deep one, or that the unwinder could not find. */
export const cutFrame: Frame = { symbol: "(frames left out)", file: null, line: null, module: null, offset: null };

/** Stands for code that lies in no file, such as what a JIT compiler has generated. */
export const generatedFrame: Frame = { ...cutFrame, symbol: "(generated code)" };
export const unknownPlace = "unknown place";

/** The last part of a path. */
export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** The name of code without a symbol: `libsolver.so+0x4a20`. */
export function addressOf(module: string | null, offset: number | null): string {
  if (module === null) return unknownPlace;
  return module + (offset === null ? "" : `+0x${offset.toString(16)}`);
}

/** The installed Python package that holds a script or an extension module. */
export function pythonPackageOf(path: string): string | undefined {
  return /\/(?:site|dist)-packages\/([^/.]+)/.exec(path)?.[1];
}
