/** The C functions that stand in for one MPI function, under all its names. */
import type { Role } from "../../mpi/role.ts";
import { symbolsOf, type Wrapped } from "./functions.ts";
import { type Steps, stepsFor } from "./steps.ts";

/** A variadic function is given all that can be in registers. */
const variadicWords = 6;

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
  return [`RS_WRAPPER(${symbol}, ${list(declare(words))}) {`, ...indent([linked, ...lines]), "}"];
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

function body(wrapped: Wrapped, role: Role, steps: Steps): string[] {
  const words = wordsOf(wrapped);
  const given = words.map((word, index) =>
    /^status(es)?$/.test(role.parameters[index]) ? `(rs_word)${role.parameters[index]}` : word,
  );
  const repeated = ["call->repeated", ...(steps.repeat?.when ? [steps.repeat.when] : [])].join(" && ");
  const lines = [
    ...(steps.before ?? []),
    `rs_start(call, ${role.kind === "poll"});`,
    ...(steps.timed ?? []),
    `int code = (${pointerTo(words)}next)(${given.join(", ")});`,
    "rs_stop(call);",
    "if (rs_unlikely(code != MPI_SUCCESS)) {",
    ...indent(steps.failed ?? ["rs_count_failure(RS_COPY(*call));"]),
    ...(steps.repeat ? [`} else if (rs_likely(${repeated})) {`, ...indent([steps.repeat.succeeded])] : []),
    "} else {",
    ...indent(steps.succeeded),
    "}",
    ...(steps.after ?? []),
    "rs_leave(call);",
    "return code;",
  ];
  const now = lines.some((line) => line.includes("now->")) ? ["rs_thread_record *now = call->thread->record;"] : [];
  return [
    `RS_ALWAYS_INLINE rs_word record_${wrapped.key}(${list("rs_call *call", "void *next", declare(words))}) {`,
    ...indent([...namedParameters(role, wrapped.types, lines), ...now, ...lines]),
    "}",
  ];
}

/** The ways into a call, which runtime/call.h describes. Each has its own copy of the body. */
function followed(wrapped: Wrapped, role: Role): string[] {
  const { key, types } = wrapped;
  const id = `RS_ID_${key}`;
  const words = wordsOf(wrapped);
  const steps = stepsFor(role, types);
  const repeats = steps.repeat ? [`rs_repeats(&call, ${steps.repeat.arguments})`] : [];
  const record = (next: string): string =>
    `return record_${key}(${list("&call", `rs_functions[${id}].${next}`, words)});`;
  const way = (name: string, more: readonly string[], first: readonly string[]): string[] => [
    `static __attribute__((noinline)) rs_word ${name}(${list(declare(words), "unsigned name", "const rs_caller *caller", more)}) {`,
    ...indent([...namedParameters(role, types, [...first, ...repeats]), "rs_call call;", ...first]),
    ...indent([...repeats.map((test) => `${test};`), record("next[name]")]),
    "}",
  ];
  const general = [
    ...(steps.first ?? []),
    `if (!rs_enter(&call, ${id}, name, caller)) {`,
    ...indent([...(steps.unseen ?? []), `return rs_pass(${id}, name, caller, ${asArray(words)});`]),
    "}",
  ];
  const plain = (modes: string): string[] => [
    `if (!rs_enter_plainly(&call, ${id}, name, caller, ${modes}, entered))`,
    `  return general_${key}(${list(words, "name", "caller")});`,
  ];
  const handOn = (name: string, entered: string): string[] => [
    ...wrapped.plainModes.map(
      (modes, index) =>
        `if (rs_modes == ${modes}) return plain${index}_${key}(${list(words, name, "&RS_CALLER", entered)});`,
    ),
    `return general_${key}(${list(words, name, "&RS_CALLER")});`,
  ];
  const quick = [
    ...namedParameters(role, types, repeats),
    "rs_call call;",
    `if (rs_unlikely(!(${[`rs_try_quickly(&call, ${id}, RS_CALLER)`, ...repeats].join(" && ")}))) {`,
    ...indent(handOn("RS_NAME_MPI", "call.entered")),
    "}",
    "rs_here.guard = RS_CALLER_STACK;",
    record("plain[RS_NAME_MPI]"),
  ];
  return [
    ...body(wrapped, role, steps),
    ...way(`general_${key}`, [], general),
    ...wrapped.plainModes.flatMap((modes, index) => way(`plain${index}_${key}`, ["rs_ticks entered"], plain(modes))),
    ...exported(wrapped, 0, words, wrapped.frequent ? quick : handOn("RS_NAME_MPI", "0")),
    ...exported(wrapped, 1, words, handOn("RS_NAME_PMPI", "0")),
  ];
}

function onlyTimed(wrapped: Wrapped): string[] {
  const words = wordsOf(wrapped);
  const rest = `&RS_CALLER, ${asArray(words)}, ${wrapped.types.indexOf("MPI_Comm")}`;
  return ["MPI", "PMPI"].flatMap((spelling, name) =>
    exported(wrapped, name, words, [`return rs_time_call(RS_ID_${wrapped.key}, RS_NAME_${spelling}, ${rest});`]),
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
    `void *next = rs_functions[${id}].next[${name}];`,
    `if (rs_unlikely(!next || rs_here.guard)) ${general}`,
    `rs_begin_binding(&RS_CALLER, RS_AWAITING(${id}));`,
    `rs_word result = (${pointerTo(words)}next)(${words.join(", ")});`,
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
