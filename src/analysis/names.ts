/** How places in a program are named. */
import { addressOf, baseName, unknownPlace } from "../model/frames.ts";
import type { Frame, Profile } from "../model/profile.ts";
import { regionNames } from "../model/regions.ts";
import { shortSymbol } from "../model/symbol-names.ts";
import type { ActiveCode } from "./compute/results.ts";
import { libraryOf, originOf } from "./origins.ts";
import type { Code, Site } from "./results.ts";
import { callGraphOf, isNamed, type Telling } from "./telling.ts";

export { baseName, unknownPlace };

/** `halo.c:42`, or `null` without debug information. */
export function lineOf(frame: Pick<Frame, "file" | "line">): string | null {
  if (frame.file === null) return null;
  return baseName(frame.file) + (frame.line === null ? "" : `:${frame.line}`);
}

/** The frame's function, or failing that its module and offset. */
export function symbolOf(frame: Frame): string {
  return frame.symbol === null ? addressOf(frame.module, frame.offset) : shortSymbol(frame.symbol);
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

/** The C library's `__GI___libc_write` is `write`, and its `__memcpy_avx_unaligned` is `memcpy`. Unnamed code is its library. */
export function nameCallee(frame: Frame): string {
  if (frame.symbol === null) return libraryOf(frame) ?? unknownPlace;
  if (originOf(frame) !== "system") return functionOf(frame);
  return functionOf(frame).replace(/^__(GI_)?(_*libc_)?_*|_(s?sse|avx|evex|erms|fma|asimd|sve|generic)\w*$/g, "");
}

/** Results hold a telling frame in this form. `nameOf` names the frame. */
export function codeOf({ frame, via, from }: Telling, nameOf = functionOf): Code {
  const { module, file, line } = frame;
  return { symbol: nameOf(frame), module, file, line, via: via && nameCallee(via), from: from && lineOf(from) };
}

/** `solve.py:22 from solve.py:25`, or `null` without debug information. */
export function linesOf(code: Code): string | null {
  const line = lineOf(code);
  return line && line + (code.from === null ? "" : ` from ${code.from}`);
}

/** Whether a function is known only by its address. */
export function isUnnamed({ symbol, module }: Code): boolean {
  return symbol.startsWith(`${module}+0x`);
}

/** `force at pair.c:12`, or `dgemm, called from solve at solver.f90:80`. A caller without a name is given by its module. */
export function nameCode(code: Code): string {
  const lines = linesOf(code);
  const own =
    code.via === null ? code.symbol : `${code.via}, called from ${isUnnamed(code) ? code.module : code.symbol}`;
  return lines === null ? own : `${own} at ${lines}`;
}

/** `in force at pair.c:12`, or `blocked in read, called from load`. */
export function spentIn(code: ActiveCode): string {
  return `${{ computing: "", blocked: "blocked ", gpu: "waiting for the GPU " }[code.activity]}in ${nameCode(code)}`;
}

/** `halo.c:42 in exchange`, or `solve.py:22 in solve via MatMult`. */
export function placeOfSite({ place }: Pick<Site, "place">): string {
  if (!place) return unknownPlace;
  const lines = linesOf(place);
  return (lines === null ? "" : `${lines} in `) + place.symbol + (place.via === null ? "" : ` via ${place.via}`);
}

/** As `placeOfSite`, followed by the callers that have names, to `most` frames in all. */
export function chainOfSite(site: Pick<Site, "place" | "frames">, most: number): string {
  const { place, frames } = site;
  const at = frames.findIndex((frame) => frame.line === place?.line && symbolOf(frame) === place.symbol);
  const callers = frames.slice(at + 1).filter(isNamed);
  const first = placeOfSite({ place: place && most > 1 ? { ...place, from: null } : place });
  return [first, ...callers.slice(0, most - 1).map(placeOf), ...(callers.length >= most ? ["…"] : [])].join(" ← ");
}

/** `MPI_Recv at halo.c:42`, `MPI_Recv in exchange via swap` or `MPI_Recv`. Without a `place`, the innermost frame serves. */
export function nameSite(site: Pick<Site, "function" | "frames"> & Partial<Pick<Site, "place">>): string {
  const [frame] = site.frames;
  const place = site.place ?? (frame && codeOf({ frame, via: null, from: null }, symbolOf));
  if (!place) return site.function;
  const lines = linesOf(place);
  const via = place.via === null ? "" : ` via ${place.via}`;
  return `${site.function} ${lines === null ? `in ${place.symbol}` : `at ${lines}`}${via}`;
}

/** A region with its parents, outermost first: `step / halo`. */
export function regionName(profile: Pick<Profile, "regionTree">, region: number): string | null {
  return region < 0 ? null : regionNames(profile, region).join(" / ");
}

/** `path` must be one of the profile's. */
export function siteOf(profile: Profile, path: number): Site {
  const found = profile.paths?.[path];
  if (!found) throw new RangeError(`There is no call path ${path}.`);
  const telling = callGraphOf(profile).ofCall(found.frames);
  return {
    path,
    function: profile.functions[found.function].name,
    frames: found.frames,
    place: telling && codeOf(telling, symbolOf),
    region: regionName(profile, found.region),
    regionIndex: found.region,
  };
}

/** Just the site of something that has one among other metrics. */
export function bareSite({ path, function: name, frames, place, region, regionIndex }: Site): Site {
  return { path, function: name, frames, place, region, regionIndex };
}
