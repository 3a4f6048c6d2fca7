/** What a program's own build needs in order to use rankscope.h, or to carry the probe inside it. */
import { buildProbe } from "../probe/build.ts";
import { namedHeaders, usualHeaders } from "../probe/discover/choose.ts";
import { here } from "../probe/discover/files.ts";
import { packagePath } from "../system/package.ts";
import { checkPlatform } from "./checks.ts";
import { type InjectionOptions, probeRequest } from "./injection.ts";

export interface FlagsOptions extends Pick<InjectionOptions, "mpicc" | "onCompile"> {
  readonly fortran?: boolean;
  readonly python?: boolean;
  readonly static?: boolean;
}

/** The Fortran module finds the probe by this name at run time. */
const regionsSymbol = "rankscope_probe_v1";

export async function compilerFlags(options: FlagsOptions): Promise<string[]> {
  const include = packagePath("include");
  if (options.python) return [include];
  const loader = hasSeparateLibdl() ? ["-ldl"] : [];
  if (options.fortran) return [packagePath("include", "rankscope.F90"), ...loader];
  if (!options.static) return [`-I${include}`, ...loader];
  checkPlatform();
  const headers = options.mpicc === undefined ? usualHeaders(here()) : namedHeaders(options.mpicc, here());
  const { linkArguments } = await buildProbe({ ...probeRequest(headers, options), static: true });
  return [...linkArguments, `-Wl,--export-dynamic-symbol=${regionsSymbol}`, `-Wl,-u,${regionsSymbol}`, ...loader];
}

/** glibc took dlsym into libc itself in version 2.34. */
function hasSeparateLibdl(): boolean {
  const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
  return Number(header.glibcVersionRuntime?.split(".")[1]) < 34;
}
