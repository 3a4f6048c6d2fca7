/** How places in a program are named. */
import type { Frame, Profile } from "../model/profile.ts";
import { regionNames } from "../model/regions.ts";
import { shortSymbol } from "../model/symbol-names.ts";
import type { Site } from "./results.ts";

export const unknownPlace = "unknown place";

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** `halo.c:42`, or `null` without debug information. */
export function lineOf(frame: Frame): string | null {
  if (frame.file === null) return null;
  return baseName(frame.file) + (frame.line === null ? "" : `:${frame.line}`);
}

/** The frame's function, or failing that its module and offset. */
export function symbolOf(frame: Frame): string {
  if (frame.symbol !== null) return shortSymbol(frame.symbol);
  if (frame.module === null) return unknownPlace;
  return frame.module + (frame.offset === null ? "" : `+0x${frame.offset.toString(16)}`);
}

/** As `symbolOf`, but the same for all addresses in one function, also a stripped one: `libsolver.so+0x4a20`. */
export function functionOf(frame: Frame): string {
  return symbolOf({ ...frame, offset: frame.functionOffset ?? frame.offset });
}

/** `halo.c:42 in exchange`, or as much of it as is known. */
export function placeOf(frame: Frame | undefined): string {
  if (!frame) return unknownPlace;
  const line = lineOf(frame);
  if (line === null) return symbolOf(frame);
  return frame.symbol === null ? line : `${line} in ${symbolOf(frame)}`;
}

/** `a.c:4 in halo ← a.c:20 in main`, the innermost `most` frames. */
export function chainOf(frames: readonly Frame[], most: number): string {
  const shown = frames.slice(0, most).map(placeOf);
  return (shown.join(" ← ") || unknownPlace) + (frames.length > most ? " ← …" : "");
}

/** Equal for frames at the same line of the program or, without lines, at the same call. */
export function frameKey(frame: Frame | undefined): string {
  if (!frame) return "";
  return frame.line === null ? `${frame.symbol}\0${frame.module}\0${frame.offset}` : `${frame.file}\0${frame.line}`;
}

/** `MPI_Recv at halo.c:42`, `MPI_Recv in exchange` or `MPI_Recv`. */
export function nameSite(site: Pick<Site, "function" | "frames">): string {
  const [frame] = site.frames;
  if (!frame) return site.function;
  const line = lineOf(frame);
  return `${site.function} ${line === null ? `in ${symbolOf(frame)}` : `at ${line}`}`;
}

/** A region with its parents, outermost first: `step / halo`. */
export function regionName(profile: Pick<Profile, "regionTree">, region: number): string | null {
  return region < 0 ? null : regionNames(profile, region).join(" / ");
}

/** `path` must be one of the profile's. */
export function siteOf(profile: Profile, path: number): Site {
  const found = profile.paths?.[path];
  if (!found) throw new RangeError(`There is no call path ${path}.`);
  return {
    path,
    function: profile.functions[found.function].name,
    frames: found.frames,
    region: regionName(profile, found.region),
    regionIndex: found.region,
  };
}

/** Just the site of something that has one among other figures. */
export function bareSite({ path, function: name, frames, region, regionIndex }: Site): Site {
  return { path, function: name, frames, region, regionIndex };
}
