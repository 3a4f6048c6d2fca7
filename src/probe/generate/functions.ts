/** Joins what a header declares with what the role table knows. */
import { bareName, describeFunction, roleOf } from "../../mpi/functions.ts";
import type { Role } from "../../mpi/role.ts";
import type { Declaration } from "../header.ts";

export interface Wrapped extends Declaration {
  /** As in `RS_ID_Send`. */
  readonly key: string;
  /** Missing for a function that is only counted and timed. */
  readonly role: Role | undefined;
  /** Called often enough to be worth a quick way in, at some cost in compile time. */
  readonly frequent: boolean;
  /** The symbols by which Fortran calls it. */
  readonly bindings: readonly string[];
}

const namesIn = (lines: string[]): string[] => lines.flatMap((line) => line.split(" ")).map((name) => `MPI_${name}`);

/** The frequent functions that mostly take less time than reading the clock; see runtime/calls/pace.c. */
export const cheapFunctions: readonly string[] = namesIn([
  "Iprobe Improbe Test Testany Testall Testsome",
  "Win_flush Win_flush_local Win_flush_all Win_flush_local_all",
  "Comm_rank Comm_size Get_count Type_size Type_get_true_extent",
]);

const frequent = new Set([
  ...cheapFunctions,
  ...namesIn([
    "Send Ssend Recv Isend Issend Irecv Sendrecv Probe Start Startall Wait Waitany Waitall Waitsome",
    "Barrier Bcast Reduce Allreduce Iallreduce Gather Gatherv Scatter Scatterv Allgather Allgatherv Alltoall Alltoallv",
    "Put Get Accumulate Get_accumulate Fetch_and_op",
  ]),
]);

function bindingsOf({ name, types }: Declaration): string[] {
  const forms = types.some((type) => type.endsWith("void *")) ? ["f08", "f08ts"] : ["f08"];
  const lower = name.toLowerCase();
  if (!name.endsWith("_c")) return [`${lower}_`, ...forms.map((form) => `${lower}_${form}_`)];
  return forms.flatMap((form) => [`${lower}_${form}_`, `${lower.slice(0, -2)}_${form}_large_`]);
}

function fittingRole({ name, types }: Declaration): Role | undefined {
  const role = roleOf(name);
  if (role?.parameters.length === types.filter((type) => type !== "...").length) return role;
  if (!frequent.has(name)) return undefined;
  const parameters = types.map((type) => (type === "MPI_Comm" ? "comm" : "_"));
  return { kind: "other", parameters, action: { does: "nothing" } };
}

export function wrappedFunctions(declarations: readonly Declaration[]): Wrapped[] {
  return declarations.map((declaration) => ({
    ...declaration,
    key: declaration.name.replace(/^MPI_?/, ""),
    role: fittingRole(declaration),
    frequent: frequent.has(declaration.name),
    bindings: bindingsOf(declaration),
  }));
}

export function symbolsOf({ name, bindings }: Wrapped): string[] {
  return [name, `P${name}`, ...bindings];
}

/** Whether it may run the program's own attribute callbacks, whose MPI calls are then the program's too. */
function runsCallbacks({ name }: Wrapped): boolean {
  return /^(Finalize|(Comm|Type|Win)_(free|(set|delete)_attr)|Attr_(put|delete)|Comm_disconnect|(Comm|Type)_i?dup.*)$/.test(
    bareName(name),
  );
}

/**
 * The places of the parameters that are functions of the program, which MPI will call back. Those that convert data for
 * files are left out, since the Fortran bindings compare them with a null function by address.
 */
export function callbackParameters({ types }: Wrapped): number[] {
  return [...types.keys()].filter((place) => /^MPIX?_(?!Datarep)\w+_(function|fn)(_c)? \*$/.test(types[place]));
}

/** Whether the probe must see it even when it is not timed. */
function tracks({ role }: Wrapped): boolean {
  if (!role) return false;
  const follows = ["request", "requests", "message", "made", "freed", "newName", "level"];
  return role.collective === true || role.parameters.some((parameter) => follows.includes(parameter));
}

/** Its RS_TRAIT_ bits, as an expression in C. */
export function traitsOf(wrapped: Wrapped): string {
  const traits = Object.entries({
    TRACKS: tracks(wrapped),
    RUNS_CALLBACKS: runsCallbacks(wrapped),
    LIFECYCLE: wrapped.role?.kind === "lifecycle",
    MPI4PY_ASKS: /^(Type_get_extent(_[cx])?|Comm_test_inter)$/.test(wrapped.key),
    GIVES_VALUE: !wrapped.returnsCode,
    LOCAL: describeFunction(wrapped.name).local,
  });
  return traits.flatMap(([trait, holds]) => (holds ? [`RS_TRAIT_${trait}`] : [])).join(" | ") || "0";
}
