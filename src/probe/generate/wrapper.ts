/** The C functions that stand in for one MPI function, under all its names. */
import type { Role } from "../../mpi/role.ts";
import { callbackParameters, cheapFunctions, symbolsOf, traitsOf, type Wrapped } from "./functions.ts";
import type { Steps } from "./step.ts";
import { stepsFor } from "./steps.ts";

/** The wrapper of a variadic function passes on every argument that can be in a register. */
const variadicWords = 6;

/** A function's names in C, in the order of its symbols. */
const names = ["RS_NAME_MPI", "RS_NAME_PMPI"] as const;

const wordNames = (count: number): string[] => Array.from({ length: count }, (_, index) => `a${index}`);
const declare = (words: readonly string[]): string[] => words.map((word) => `rs_word ${word}`);
const list = (...parts: (string | readonly string[])[]): string => parts.flat().join(", ") || "void";
const indent = (lines: readonly string[] = []): string[] => lines.map((line) => `  ${line}`);
const asArray = (words: readonly string[]): string => `(const rs_word[]){${words.join(", ") || "0"}}, ${words.length}`;
const pointerTo = (words: readonly string[]): string => `(rs_word (*)(${list(words.map(() => "rs_word"))}))`;

function wordsOf({ types }: Wrapped): string[] {
  return wordNames(types.includes("...") ? variadicWords : types.length);
}

/** `name` is the place of the symbol among the function's, as in the runtime's RS_NAME_ constants. */
function exported(wrapped: Wrapped, name: number, words: readonly string[], lines: readonly string[]): string[] {
  const symbol = symbolsOf(wrapped)[name];
  const linked = `RS_LINKED(${symbol}, RS_ID_${wrapped.key}, ${name});`;
  const watched = callbackParameters(wrapped).map((place) => `a${place} = rs_watch_callback(a${place});`);
  const result = wrapped.role && name < 2 ? "int" : "rs_word";
  return [
    `RS_WRAPPER(${result}, ${symbol}, ${list(declare(words))}) {`,
    ...indent([linked, ...watched, ...lines]),
    "}",
  ];
}

/** Gives names and types to the words that `lines` use. */
function namedParameters(role: Role, types: readonly string[], lines: readonly string[]): string[] {
  const text = lines.join("\n");
  return role.parameters.flatMap((name, index) =>
    name !== "_" && new RegExp(`\\b${name}\\b`).test(text)
      ? [`${types[index]} ${name} = (${types[index]})a${index};`]
      : [],
  );
}

/** From the moment that the call has been entered until it returns. */
function body(wrapped: Wrapped, role: Role, steps: Steps): string[] {
  const words = wordsOf(wrapped);
  const given = words.map((word, index) =>
    /^status(es)?$/.test(role.parameters[index]) ? `(rs_word)${role.parameters[index]}` : word,
  );
  const polls = role.kind === "poll";
  const idle = `code == MPI_SUCCESS${steps.empty ? ` && ${steps.empty}` : ""}`;
  return [
    ...(steps.before ?? []),
    `rs_start(call, ${polls});`,
    ...(steps.timed ?? []),
    `int code = (${pointerTo(words)}rs_functions[RS_ID_${wrapped.key}].next[name])(${given.join(", ")});`,
    cheapFunctions.includes(wrapped.name) ? `rs_stop_cheap(call, ${polls}, ${idle});` : "rs_stop(call);",
    "if (rs_unlikely(code != MPI_SUCCESS)) {",
    ...indent(steps.failed ?? ["rs_count_failure(RS_COPY(*call));"]),
    "} else {",
    ...indent(steps.succeeded),
    "}",
    ...(steps.after ?? []),
    "rs_leave(call);",
    "return code;",
  ];
}

/** The wrappers of a function that has a role. runtime/calls/call.h describes the two ways through them. */
function followed(wrapped: Wrapped, role: Role): string[] {
  const { key, types, frequent } = wrapped;
  const words = wordsOf(wrapped);
  const steps = stepsFor(role, types);
  const cheap = cheapFunctions.indexOf(wrapped.name);
  const define = (head: string, last: string, lines: string[]): string[] => [
    `${head}_${key}(${list(declare(words), "unsigned name", last)}) {`,
    ...indent([...namedParameters(role, types, lines), ...lines]),
    "}",
  ];
  const toBody = (name: string): string => `return body_${key}(${list(words, name, "&call")});`;
  const wrapper = (name: string, place: number): string[] => {
    const toGeneral = `return general_${key}(${list(words, name, "&RS_CALLER")});`;
    const entering = `rs_try_entering(&call, RS_ID_${key}, ${name}, ${traitsOf(wrapped)}, ${cheap}, RS_CALLER, 0)`;
    const quick = ["rs_call call;", `if (!${entering}) ${toGeneral}`];
    return exported(wrapped, place, words, frequent ? [...quick, toBody(name)] : [toGeneral]);
  };
  return [
    ...define("RS_ALWAYS_INLINE int body", "rs_call *call", body(wrapped, role, steps)),
    ...define("static __attribute__((noinline)) int general", "const rs_caller *caller", [
      `enum { id = RS_ID_${key} };`,
      ...(steps.first ?? []),
      "rs_call call;",
      "if (!rs_enter(&call, id, name, caller)) {",
      ...indent([...(steps.unseen ?? []), `return rs_pass(id, name, caller, ${asArray(words)});`]),
      "}",
      toBody("name"),
    ]),
    ...names.flatMap(wrapper),
  ];
}

function onlyTimed(wrapped: Wrapped): string[] {
  const words = wordsOf(wrapped);
  const rest = `&RS_CALLER, ${asArray(words)}, ${wrapped.types.indexOf("MPI_Comm")}`;
  return names.flatMap((name, place) =>
    exported(wrapped, place, words, [`return rs_time_call(RS_ID_${wrapped.key}, ${name}, ${rest});`]),
  );
}

/** A binding converts nothing: it only marks the C call that will follow as the program's own. */
function binding(wrapped: Wrapped, name: number): string[] {
  // Fortran adds the error code, and the length of each string.
  const words = wordNames(wrapped.types.length + 1 + wrapped.types.filter((type) => type.includes("char")).length);
  const id = `RS_ID_${wrapped.key}`;
  const general = `return rs_call_binding(${id}, ${name}, &RS_CALLER, ${asArray(words)});`;
  if (!wrapped.frequent) return exported(wrapped, name, words, [general]);
  return exported(wrapped, name, words, [
    `if (rs_unlikely(rs_here.guard)) ${general}`,
    `rs_begin_binding(&RS_CALLER, RS_AWAITING(${id}));`,
    `rs_word result = (${pointerTo(words)}rs_functions[${id}].next[${name}])(${words.join(", ")});`,
    `if (rs_unlikely(rs_here.awaited)) rs_count_binding(${id}, ${name}, 0);`,
    "rs_end_binding(0);",
    "return result;",
  ]);
}

export function wrapperSource(wrapped: Wrapped): string {
  return [
    ...(wrapped.role ? followed(wrapped, wrapped.role) : onlyTimed(wrapped)),
    ...wrapped.bindings.flatMap((_, index) => binding(wrapped, 2 + index)),
    "",
  ].join("\n");
}
