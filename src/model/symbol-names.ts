/** Turns the names that compilers give to functions into those that their authors know. */

export function isFortran(file: string | null): boolean {
  return /\.(f|for|ftn|fpp|f77|f90|f95|f03|f08|f18|cuf)$/i.test(file ?? "");
}

/** Optimisers append these to their copies of a function. Demanglers put them in brackets. */
const cloneKind = /\.(?:isra|constprop|part|cold|llvm|lto_priv|localalias|specialized|__uniq)\b(?:\.\d+)*/.source;
const cloneSuffix = new RegExp(`(?:${cloneKind})+$| \\[clone (?:${cloneKind})+\\]| \\((?:${cloneKind})+\\)`, "g");

/** How GCC, LLVM, Intel, Cray and NVIDIA name the body of a parallel region. The first group is its function. */
const outlinedForms = [
  /^(.*?)(?: \[clone | \()?(?:\._omp_fn\.\d|\.omp_outlined|\.\.omp_par|\.DIR\.OMP\.|__cray\$mt\$)/,
  /^L_(\w+?)_\d+__par_(?:loop|region|section)\d/,
  /^__nv_(\w+?)_F\d+L\d+_\d+/,
];

/** The module procedures and internal procedures of each Fortran compiler, and the scopes in their names. */
const fortranForms: readonly (readonly [RegExp, (found: string[]) => string[]])[] = [
  // GNU and IBM: __grid_MOD_swap
  [/^__([a-z]\w*?)(?:\.\w+?)?_[NI]?MOD_(\w+)$/, (found) => found.slice(1)],
  // Intel: grid_mp_swap_, solve_IP_step_
  [/^([a-z]\w*_(?:mp|IP)_\w+)_$/, (found) => found[1].split(/_(?:mp|IP)_/)],
  // Cray: swap$grid_
  [/^([a-z]\w*(?:\$[a-z]\w*)+)_$/, (found) => found[1].split("$").reverse()],
  // flang: _QMgridPswap, where capitals mark the module, submodules (S), host procedures and the procedure.
  [/^_Q((?:[MSF][a-z\d_]*)*P[a-z\d_]+)$/, (found) => found[1].replace(/S[^A-Z]*/g, "").match(/[^A-Z]+/g) ?? []],
];

/**
 * A symbol as its source spells it: `__grid_MOD_swap` becomes `grid::swap`, `solve_` in a Fortran file `solve`, and
 * `pack.isra.0` `pack`. The body of an OpenMP region keeps its suffix, as in `grid::swap._omp_fn.0`.
 */
export function sourceName(symbol: string, file: string | null): string {
  const whole = symbol.replace(cloneSuffix, "");
  const [, name, suffix = ""] = /^(.*?)(@plt|\._omp_fn\..*|\.\.omp_par.*|\.DIR\.OMP\..*)?$/s.exec(whole) ?? [];
  for (const [form, scopesOf] of fortranForms) {
    const found = form.exec(name);
    if (found) return scopesOf(found).join("::") + suffix;
  }
  return (isFortran(file) ? name.replace(/(?<=[a-z\d])(_|\.\d+)$/, "") : name) + suffix;
}

const operatorName =
  /operator(?:\(\)|\[\]| (?:new|delete)(?:\[\])?|""\s?\w+|<=>|<<=?|>>=?|->\*?|[-+*/%^&|~!=<>,]=?|&&|\|\|)/;
const cxxToken = new RegExp(`\\boperator(?:\\+\\+|--|&&|\\|\\|)|\\b${operatorName.source}|->|\\w+|.`, "gs");
const closers: Readonly<Record<string, string>> = { "(": ")", "<": ">", "[": "]", "{": "}" };

/** The tokens outside all brackets. Each outermost bracket leaves its opening character. `null` if they do not pair. */
function outerTokens(symbol: string): string[] | null {
  const [outer, open]: string[][] = [[], []];
  for (const token of symbol.match(cxxToken) ?? []) {
    if (open.length === 0) outer.push(token);
    // Inside parentheses, < and > may be comparisons.
    if (token === open.at(-1)) open.pop();
    else if (Object.hasOwn(closers, token) && !(token === "<" && open.includes(")"))) open.push(closers[token]);
  }
  return open.length === 0 ? outer : null;
}

/** Scopes that say nothing without the one around them. */
const vagueScope = /^(_*(impl|details?|internal|private|(const_)?iterator)|lambda)$/i;

/**
 * A C++ function without its return type, outer namespaces, template arguments and parameters:
 * `void app::Grid<double>::exchange<3>(int) const` becomes `Grid::exchange`.
 */
function shortCxx(symbol: string): string {
  const plain = symbol
    .replace(/\(anonymous namespace\)::| \[clone [^\]]*\]|(?<=\))( const| volatile| &&?)+(?=::|$)/g, "")
    .replace(/\{lambda(?=[(<])|(?<=::)(?:'lambda\d*'|\$_\d+)/g, (start) => (start[0] === "{" ? "lambda{" : "lambda"));
  const tokens = outerTokens(plain);
  if (!tokens) return symbol;
  // What follows the parameters is no part of the name. The type of a conversion operator is, with its spaces.
  const end = tokens.lastIndexOf("(") > tokens.lastIndexOf(":") ? tokens.lastIndexOf("(") : tokens.length;
  const conversion = tokens.includes("operator") ? tokens.indexOf("operator") : end;
  const start = 1 + tokens.findLastIndex((token, at) => at < conversion && token === " " && tokens[at + 1] !== "<");
  const spelled = (from: number, to: number): string =>
    tokens
      .slice(from, to)
      .filter((token) => !Object.hasOwn(closers, token))
      .join("");
  const scopes = spelled(start, conversion)
    .trim()
    .replace(/^[*&]+/, "")
    .split("::");
  scopes[scopes.length - 1] += spelled(conversion, end).trim();
  if (scopes.at(-2) === "lambda" && scopes.at(-1) === "operator()") scopes.pop();
  let first = Math.max(0, scopes.length - (scopes.at(-1) === "lambda" ? 3 : 2));
  while (first > 0 && vagueScope.test(scopes[first])) first--;
  return scopes.slice(first).join("::") || symbol;
}

/**
 * Whether a symbol is C++. Python's `f.<locals>.<lambda>`, Rust's `<T as Trait>::f` and a timer's `read (phase 2)` are
 * not.
 */
function isCxx(symbol: string): boolean {
  return !/^<|[^.]\.</.test(symbol) && /::|[\w>\]]\(|^\w+<.*>$|\boperator\W/.test(symbol);
}

/** The name to show for a function. Only C++ is shortened, and the body of a parallel region is `exchange [OpenMP]`. */
export function shortSymbol(symbol: string): string {
  const outlined = outlinedForms.map((form) => form.exec(symbol)).find(Boolean);
  if (outlined) return outlined[1] ? `${shortSymbol(outlined[1])} [OpenMP]` : "OpenMP region";
  if (symbol.endsWith("@plt")) return `${shortSymbol(symbol.slice(0, -"@plt".length))}@plt`;
  const whole = symbol.replace(cloneSuffix, "");
  return isCxx(whole) ? shortCxx(whole) : whole;
}
