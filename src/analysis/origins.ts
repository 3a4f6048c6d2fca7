/** Whose code a frame is: the user's own, an installed library's, or that of the system under both. */
import { baseName, cutFrame, pythonPackageOf } from "../model/frames.ts";
import { memoised } from "../model/memo.ts";
import type { Frame } from "../model/profile.ts";

const threadingRuntime = /^lib(gomp|omp|iomp5|nvomp|craymp|tbb)\b/;
const interpreter = /^(lib)?python\d/;
const glue = /^(libffi|_ctypes|ld-linux|ld-musl|librankscope)/;
const systemLibrary =
  /^(libc|libm|libmvec|libpthread|librt|libstdc\+\+|libc\+\+|libgcc_s|libgfortran|linux-vdso)[.-]|^\[vdso/;
const gpuDriver = /^lib(cuda|nvidia-opencl|amdhip64|hsa-runtime64|ze_intel_gpu|ze_loader)\.so/;

const systemHeader = /^\/usr\/(include|lib\/(gcc|llvm[^/]*))\/|\/include\/c\+\+\//;
const pythonLibrary = /\/lib(?:64)?\/python\d[\d.]*\/|^<frozen /;
/** NumPy before 1.25 puts a generated function in front of each of its own. */
const pythonDispatcher = "<__array_function__ internals>";

export function isThreadingRuntime({ module }: Frame): boolean {
  return threadingRuntime.test(module ?? "");
}

export function isInterpreter({ module }: Frame): boolean {
  return interpreter.test(module ?? "");
}

export function isGpuDriver({ module }: Frame): boolean {
  return gpuDriver.test(module ?? "");
}

/** Code such as `std::vector::operator[]`, which the compiler copies into the program from the system's headers. */
export function isFromSystemHeader({ file }: Frame): boolean {
  return systemHeader.test(file ?? "");
}

/**
 * - `own`: the user built or wrote it.
 * - `installed`: a package's program or library.
 * - `system`: the C, C++ and Fortran libraries, which every program calls.
 * - `glue`: code that only passes control on, such as an interpreter or the OpenMP runtime. Its names tell nothing.
 */
export type Origin = "own" | "installed" | "system" | "glue";

function findOrigin(frame: Frame): Origin {
  const { symbol, module, file } = frame;
  if (symbol === cutFrame.symbol || symbol?.endsWith("@plt") || (module ?? file ?? symbol) === null) return "glue";
  if (isThreadingRuntime(frame) || isInterpreter(frame) || glue.test(module ?? "")) return "glue";
  if (file === pythonDispatcher) return "glue";
  if (systemLibrary.test(module ?? "") || isFromSystemHeader(frame)) return "system";
  return frame.installed || pythonPackageOf(file ?? "") || pythonLibrary.test(file ?? "") ? "installed" : "own";
}

export const originOf = memoised(findOrigin);

/** The program or library that holds a frame's code. For Python it is the package, or else the script. */
export const libraryOf = memoised((frame: Frame): string | null => {
  const { module, file } = frame;
  if (module !== null || file === null) return frame.package ?? module;
  if (file === pythonDispatcher) return "numpy";
  return pythonPackageOf(file) ?? (pythonLibrary.test(file) ? "Python's library" : baseName(file));
});
