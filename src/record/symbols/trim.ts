/** Cuts a recorded call path down to the user's own frames. */
import { basename } from "node:path";
import type { Frame } from "../../model/profile.ts";
import type { Address, Module } from "../decode/stacks.ts";
import { limits } from "../layout/calls.ts";

const mpiVariants = "mpifh|usempi\\w*|cxx|abi|java|gnu\\w*|cray|intel|nvidia|aocc|amd|ibm\\w*";
const mpiLibrary = new RegExp(`^(libmpi(ch)?(fort|cxx|f90)?(_(${mpiVariants}))?|libopen-(pal|rte)|mca_\\w+)\\.so`);
const mpi4pyExtension = /\/mpi4py\/MPI\.[^/]*so$/;
const startUpLibrary = /^(libc|libpthread|ld-linux[\w-]*|ld-musl[\w-]*)[.-]/;
const cxxBindingHeader = /\/(mpicxx\.h|mpi\/cxx\/\w+\.h)$/;

/** Drops the frames in MPI's libraries and in libc's start-up. They are known by their files, so they need no symbols. */
export function trimAddresses(addresses: Address[], modules: readonly Module[]): Address[] {
  const fileAt = (index: number): string => modules[addresses[index]?.module]?.file ?? "";
  const isStartUp = (index: number): boolean => startUpLibrary.test(basename(fileAt(index)));
  const interpreted = addresses.some(({ module }) => typeof modules[module]?.sourceFunction === "string");
  let [start, end] = [0, addresses.length];
  while (mpiLibrary.test(basename(fileAt(start))) || (interpreted && mpi4pyExtension.test(fileAt(start)))) start++;
  while (isStartUp(end - 1)) end--;
  return addresses.slice(start, end);
}

/** Whether a symbol is the called function itself, in a statically linked binding or in another PMPI tool. */
function isWrapper(symbol: string | null, called: string): boolean {
  const bare = (name: string): string =>
    name.toLowerCase().replace(/^(__wrap_)?[po]?(mpi_\w+?)(_c)?(_f|_f08|_f08ts)?(_large)?_*$/, "$2");
  return symbol !== null && /^(__wrap_)?[po]?mpi_/i.test(symbol) && bare(symbol) === bare(called);
}

function isCxxBinding({ symbol, file }: Frame): boolean {
  return /^P?MPI::/.test(symbol ?? "") || cxxBindingHeader.test(file ?? "");
}

/** Recognises start-up code by its name, for programs that link libc statically. */
function isStartUpFrame({ symbol }: Frame): boolean {
  return /^(_start|__libc_start_\w+|start_thread|_*clone3?)$/.test(symbol ?? "");
}

/** `recorded` holds the frames of each address, inlined ones first. */
export function trimFrames(recorded: readonly (readonly Frame[])[], called: string): Frame[] {
  const nearest = recorded.slice(0, limits.spareFrames);
  const wrappers = 1 + nearest.findLastIndex((frames) => isWrapper(frames[frames.length - 1].symbol, called));
  const frames = recorded.slice(wrappers).flat();
  const start = frames.findIndex((frame) => !isCxxBinding(frame));
  return start < 0 ? [] : frames.slice(start, 1 + frames.findLastIndex((frame) => !isStartUpFrame(frame)));
}
