/** Reads the functions that an mpi.h declares, from the preprocessor's output. */

export interface Declaration {
  readonly name: string;
  /** False for the few that give a value, such as MPI_Aint_add. */
  readonly returnsCode: boolean;
  /** The C type of each parameter, with arrays as pointers. `...` stands for itself. */
  readonly types: readonly string[];
}

/** Clocks, conversions of handles and statuses, and the tools interface are not the program's use of MPI. */
const leftOut = /^MPI_(Wtime|Wtick|T_.*|.*_((c|f|f08)2(c|f|f08)|toint|fromint))$/;

function parameterType(parameter: string): string {
  const match = /^(.*?[\s*])\w+\s*((?:\[[^\]]*\])*)$/.exec(parameter.trim());
  if (!match) return parameter.trim();
  return `${match[1].trim()}${match[2] ? " *" : ""}`.replace(/\s*\*/g, " *").replaceAll("* *", "**");
}

export function readDeclarations(preprocessed: string): Declaration[] {
  const statements = preprocessed
    .replace(/^#.*$/gm, "")
    .replace(/"(?:[^"\\]|\\.)*"/g, '""')
    .replace(/__attribute__\s*\(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\)/g, "")
    .replace(/\s+/g, " ")
    .split(/[;{}]/);
  const found = new Map<string, Declaration>();
  for (const statement of statements) {
    const match = /^ ?(?:extern )?(\w+) (P?MPIX?_\w+) ?\(([^()]*)\) ?$/.exec(statement);
    if (!match) continue;
    const [, result, name, parameters] = match;
    const types = parameters.trim() === "void" ? [] : parameters.split(",").map(parameterType);
    // Arguments are forwarded as whole words, which floating-point values are not.
    if ([result, ...types].some((type) => type === "double" || type === "float")) continue;
    found.set(name, { name, returnsCode: result === "int", types });
  }
  return [...found.values()].filter(({ name }) => found.has(`P${name}`) && !leftOut.test(name));
}
