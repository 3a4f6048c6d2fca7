/** The table in which a preloaded probe finds the wrapper for a symbol's name, as runtime/mpi/intercept.h declares it. */

import { symbolsOf, type Wrapped } from "./generate/functions.ts";
import { banner } from "./generate/sources.ts";

export function wrapperTable(functions: readonly Wrapped[]): string {
  const wrappers = functions
    .flatMap((wrapped) => symbolsOf(wrapped).map((symbol, name) => ({ symbol, name, key: wrapped.key })))
    .sort((a, b) => (a.symbol < b.symbol ? -1 : 1));
  return [
    banner,
    '#include "mpi/intercept.h"',
    "#pragma GCC visibility push(hidden)",
    ...wrappers.map(({ symbol }) => `void __wrap_${symbol}(void);`),
    "const rs_wrapper rs_wrappers[] = {",
    ...wrappers.map(({ symbol, name, key }) => `  {(void *)__wrap_${symbol}, RS_ID_${key}, ${name}},`),
    "};",
    `const size_t rs_wrapper_count = ${wrappers.length};`,
    "",
  ].join("\n");
}
