/** The C functions that stand in for one MPI function, under all its names. */
import type { Role } from "../../mpi/role.ts";
import { symbolsOf, type Wrapped } from "./functions.ts";
import { type Repeat, repeatArguments, type Steps } from "./step.ts";
import { stepsFor } from "./steps.ts";

/** A variadic function is given all that can be in registers. */
const variadicWords = 6;

/** A function's names in C, in the order of its symbols. */
const names = ["RS_NAME_MPI", "RS_NAME_PMPI"] as const;
type Name = (typeof names)[number];

/** The modes for which a wrapper has a copy of its own. */
const directModes = ["0", "RS_MODE_TRACE", "RS_MODE_THREADS | RS_MODE_LOCKS"];

const apart = "static __attribute__((noinline)) int";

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
  const result = wrapped.role && name < 2 ? "int" : "rs_word";
  return [`RS_WRAPPER(${result}, ${symbol}, ${list(declare(words))}) {`, ...indent([linked, ...lines]), "}"];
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

/** From the moment that the probe has decided to look at the call until it has been handed on. */
function realCall(wrapped: Wrapped, role: Role, steps: Steps): string[] {
  const words = wordsOf(wrapped);
  const given = words.map((word, index) =>
    /^status(es)?$/.test(role.parameters[index]) ? `(rs_word)${role.parameters[index]}` : word,
  );
  return [
    ...(steps.before ?? []),
    `rs_start(call, ${role.kind === "poll"});`,
    ...(steps.timed ?? []),
    `int code = (${pointerTo(words)}rs_functions[RS_ID_${wrapped.key}].next[name])(${given.join(", ")});`,
  ];
}

const failed = (steps: Steps): readonly string[] => steps.failed ?? ["rs_count_failure(RS_COPY(*call));"];

function counting(steps: Steps): string[] {
  return [
    "if (rs_unlikely(code != MPI_SUCCESS)) {",
    ...indent(failed(steps)),
    "} else {",
    ...indent(steps.succeeded),
    "}",
    ...(steps.after ?? []),
  ];
}

function define(wrapped: Wrapped, role: Role, head: string, more: readonly string[], lines: string[]): string[] {
  return [
    `${head}(${list(declare(wordsOf(wrapped)), "unsigned name", more)}) {`,
    ...indent([...namedParameters(role, wrapped.types, lines), ...lines]),
    "}",
  ];
}

/** From the moment that the call's site is known. */
function admitted(wrapped: Wrapped, role: Role, steps: Steps): string[] {
  const during = [...(steps.whereabouts ?? []), ...realCall(wrapped, role, steps), "rs_stop(call);"];
  return [...during, ...counting(steps), "rs_leave(call);", "return code;"];
}

/** Takes any call, as runtime/call.h describes. */
function generalWay(wrapped: Wrapped, role: Role, steps: Steps): string[] {
  const id = `RS_ID_${wrapped.key}`;
  const lines = [
    `enum { id = ${id} };`,
    ...(steps.first ?? []),
    "rs_call call[1];",
    `if (!rs_enter(call, ${id}, name, caller, entered)) {`,
    ...indent([...(steps.unseen ?? []), `return rs_pass(${id}, name, caller, ${asArray(wordsOf(wrapped))});`]),
    "}",
    ...admitted(wrapped, role, steps),
  ];
  return define(
    wrapped,
    role,
    `${apart} general_${wrapped.key}`,
    ["const rs_caller *caller", "rs_ticks entered"],
    lines,
  );
}

/** For a frequent function that has no repeats: a copy of the general way for a call from C with no mode on. */
function plainWay(wrapped: Wrapped, role: Role, steps: Steps): string[] {
  const id = `RS_ID_${wrapped.key}`;
  const lines = [
    "enum { name = RS_NAME_MPI };",
    "rs_call call[1] = {0};",
    `if (!rs_is_direct(call, 0) || rs_unlikely(!rs_functions[${id}].plain[name]))`,
    `  return general_${wrapped.key}(${list(wordsOf(wrapped), "name", "&RS_CALLER", "0")});`,
    `rs_admit(call, ${id}, RS_CALLER, RS_CALLER_STACK, 0);`,
    ...admitted(wrapped, role, steps),
  ];
  return [...namedParameters(role, wrapped.types, lines), ...lines];
}

/** Takes a call that has been found to be a repeat, as runtime/repeats.h describes. */
function repeatWay(wrapped: Wrapped, role: Role, steps: Steps, { endings }: Repeat): string[] {
  const head = `RS_ALWAYS_INLINE int repeat_${wrapped.key}`;
  const lines = [
    "rs_enter_repeat(call, stack);",
    ...realCall(wrapped, role, steps),
    "rs_stop_repeat(call);",
    ...endings.flatMap(({ when, count }) => [
      `if (rs_likely(code == MPI_SUCCESS)${when ? ` && ${when}` : ""}) {`,
      ...indent([...count, "rs_leave_repeat(call);", "return MPI_SUCCESS;"]),
      "}",
    ]),
    "rs_call wide;",
    "call = rs_widen(call, &wide);",
    ...(endings.every(({ when }) => when) ? counting(steps) : failed(steps)),
    "return rs_leave_otherwise(call, code);",
  ];
  return define(wrapped, role, head, ["rs_call *call", "rs_word stack"], lines);
}

/** A test of whether the call is a repeat, but for its modes. */
function isRepeat({ key }: Wrapped, repeat: Repeat, caller: string): string {
  const same = repeat.arguments.map(
    (name) => `rs_likely(call.repeated->arguments.${name} == ${repeatArguments[name]})`,
  );
  return [`rs_is_expected(&call, RS_ROW_${key}, ${caller})`, ...same].join(" && ");
}

/** Tries for a repeat in any modes that have them, also through a binding. */
function indirectWay(wrapped: Wrapped, role: Role, repeat: Repeat): string[] {
  const { key } = wrapped;
  const words = wordsOf(wrapped);
  const lines = [
    "rs_call call = {0};",
    "rs_caller own = *caller;",
    `if (rs_may_repeat(&call, RS_ID_${key}, name, &own) && ${isRepeat(wrapped, repeat, "own")})`,
    `  return repeat_${key}(${list(words, "name", "&call", "caller->stack")});`,
    `return general_${key}(${list(words, "name", "caller", "call.entered")});`,
  ];
  return define(wrapped, role, `${apart} indirect_${key}`, ["const rs_caller *caller"], lines);
}

/** The commonest ways in which a call arrives under each name: a test of that, and who has then made the call. */
function arrivals(id: string, name: Name): { test: string; caller: string }[] {
  const fromC = directModes.map((modes) => ({ test: `rs_is_direct(&call, ${modes})`, caller: "RS_CALLER" }));
  const fromFortran = { test: `rs_is_bound(&call, ${id}, RS_CALLER_STACK)`, caller: "*rs_here.binding" };
  return name === "RS_NAME_MPI" ? [...fromC, fromFortran] : [fromFortran];
}

/** Tries for a repeat in the wrapper itself, with a copy for each of the commonest arrivals. */
function directWay(wrapped: Wrapped, role: Role, repeat: Repeat, name: Name): string[] {
  const { key } = wrapped;
  const words = wordsOf(wrapped);
  const lines = [
    "rs_call call = {0};",
    ...arrivals(`RS_ID_${key}`, name).flatMap(({ test, caller }, index) => [
      `${index ? "} else " : ""}if (${test}) {`,
      `  if (${isRepeat(wrapped, repeat, caller)})`,
      `    return repeat_${key}(${list(words, name, "&call", "RS_CALLER_STACK")});`,
    ]),
    "} else {",
    `  return indirect_${key}(${list(words, name, "&RS_CALLER")});`,
    "}",
    "RS_LOAD_AFRESH();",
    `return general_${key}(${list(words, name, "&RS_CALLER", "call.entered")});`,
  ];
  return [...namedParameters(role, wrapped.types, lines), ...lines];
}

export function hasRepeats({ frequent, role, types }: Wrapped): boolean {
  return frequent && role !== undefined && stepsFor(role, types).repeat !== undefined;
}

function followed(wrapped: Wrapped, role: Role): string[] {
  const words = wordsOf(wrapped);
  const steps = stepsFor(role, wrapped.types);
  const repeat = hasRepeats(wrapped) ? steps.repeat : undefined;
  const handOn = (name: Name): string[] => [`return general_${wrapped.key}(${list(words, name, "&RS_CALLER", "0")});`];
  const wrapper = (name: Name, place: number): string[] => {
    if (repeat) return ["RS_HOT", ...exported(wrapped, place, words, directWay(wrapped, role, repeat, name))];
    const isPlain = wrapped.frequent && name === "RS_NAME_MPI";
    return exported(wrapped, place, words, isPlain ? plainWay(wrapped, role, steps) : handOn(name));
  };
  return [
    ...generalWay(wrapped, role, steps),
    ...(repeat ? [...repeatWay(wrapped, role, steps, repeat), ...indirectWay(wrapped, role, repeat)] : []),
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
