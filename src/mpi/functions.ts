import type { FunctionKind, MpiFunction, Traits } from "../model/functions.ts";
import { collectiveRoles } from "./collectives.ts";
import { fileRoles } from "./files.ts";
import { objectRoles } from "./objects.ts";
import { oneSidedRoles } from "./one-sided.ts";
import { pointToPointRoles } from "./point-to-point.ts";
import type { Role } from "./role.ts";

const roles: ReadonlyMap<string, Role> = new Map(
  Object.entries({ ...pointToPointRoles, ...collectiveRoles, ...oneSidedRoles, ...fileRoles, ...objectRoles }),
);

/** `Send` for MPI_Send, its large-count form MPI_Send_c, or an extension MPIX_Send. */
export function bareName(name: string): string {
  return name.replace(/^MPIX?_|_c$/g, "");
}

export function roleOf(name: string): Role | undefined {
  return roles.get(bareName(name));
}

/** The functions that have no role, since the probe reads none of their arguments, and yet are not local. */
const withoutRole: readonly (readonly [string, Traits])[] = [
  ["Pready Pready_range Pready_list", { readiesPartition: true }],
  ["Buffer_detach Comm_detach_buffer Session_detach_buffer", { hidesWaiting: true }],
  ["Buffer_flush Comm_flush_buffer Session_flush_buffer", { hidesWaiting: true }],
  ["Buffer_iflush Comm_iflush_buffer Session_iflush_buffer Grequest_complete", {}],
  ["Comm_set_info Win_set_info Open_port Close_port Publish_name Unpublish_name Lookup_name", {}],
];
const traitsWithoutRole = new Map(
  withoutRole.flatMap(([names, traits]) => names.split(" ").map((name) => [name, traits] as const)),
);

/** Any other function of the standard is local, or else belongs to MPI-IO. Of an extension nothing is known. */
export function describeFunction(name: string): MpiFunction {
  const role = roleOf(name);
  if (!role) {
    if (name.startsWith("MPI_File_")) return { name, kind: "file" };
    return { name, kind: "other", ...(traitsWithoutRole.get(bareName(name)) ?? { local: name.startsWith("MPI_") }) };
  }
  const { parameters: _, action, ...traits } = role;
  return {
    name,
    ...traits,
    does: action.does,
    ...("mode" in action && { mode: action.mode }),
    ...("which" in action && { completes: action.which }),
  };
}

/** The groups that `--exclude` takes. The probe knows the group of each function that it wraps. */
export const functionGroups = {
  p2p: ["send", "receive", "exchange", "probe", "start"],
  wait: ["wait"],
  poll: ["poll"],
  collective: ["collective", "startCollective"],
  rma: ["oneSided"],
  io: ["file"],
  other: ["other"],
} as const satisfies Record<string, readonly FunctionKind[]>;

export function groupOf(name: string): string | undefined {
  const { kind } = describeFunction(name);
  return Object.entries(functionGroups).find(([, kinds]) => kinds.some((member) => member === kind))?.[0];
}
