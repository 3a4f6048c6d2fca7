import type { FunctionKind, MpiFunction } from "../model/profile.ts";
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
export function baseName(name: string): string {
  return name.replace(/^MPIX?_|_c$/g, "");
}

export function roleOf(name: string): Role | undefined {
  return roles.get(baseName(name));
}

export function describeFunction(name: string): MpiFunction {
  const role = roleOf(name);
  const kind = role?.kind ?? (name.startsWith("MPI_File_") ? "file" : "other");
  return role?.shape ? { name, kind, shape: role.shape } : { name, kind };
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
