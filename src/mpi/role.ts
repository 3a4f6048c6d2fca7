/** What an MPI function does, as data. Parameters are named by position, because headers disagree on their names. */
import type { FunctionKind, Mode, Traits } from "../model/functions.ts";

export type { Mode };

/** How many blocks a buffer holds: one, one for each process of the other or own group, or one for each neighbour. */
export type Blocks = "one" | "peers" | "members" | "sources" | "destinations";

/** The bytes in a buffer. Strings name parameters. */
export type Amount =
  | { readonly count: string; readonly type: string; readonly blocks: Blocks }
  /** With `blocks` as "one", the entry for this rank. */
  | { readonly counts: string; readonly type: string; readonly blocks: Blocks }
  | { readonly counts: string; readonly types: string; readonly blocks: Blocks }
  /** One element. */
  | { readonly type: string; readonly elements: number };

/** Where a buffer's arguments are significant. `leaves` includes the root of an intracommunicator; `others` does not. */
export type Significance = "all" | "root" | "leaves" | "others" | "afterFirst" | "unlessNoOp";

export interface ByteRule {
  readonly on: Significance;
  readonly amount: Amount;
  /** What counts when the parameter `buffer` is MPI_IN_PLACE. */
  readonly inPlace?: { readonly buffer: string; readonly amount: Amount };
}

export interface Transfer {
  readonly sent?: ByteRule;
  readonly received?: ByteRule;
  /** Which of the two is the call's size; `either` takes the sent bytes unless there are none. */
  readonly sizeBy: "sent" | "received" | "either";
}

/**
 * What a wrapper must do for the function. Most are named after the MPI call; `peek` looks at a request without
 * completing it, `ask` is any other poll, and `control` is MPI_Pcontrol.
 *
 * The generator knows parameters by these names: `comm` (also a window or file), `peer` (also a root or target), `tag`,
 * `count`, `type`, `status`, `request`, `flag`, `message`, `made`, `freed` and `fileName`. Others are named where used.
 */
export type Action =
  | { readonly does: "nothing" | "init" | "finalize" | "abort" | "openSession" | "closeSession" | "control" }
  | { readonly does: "send" | "receive" | "exchange" | "receiveMatched" | "readFile"; readonly mode: Mode }
  | { readonly does: "probe" | "peek" | "ask" | "start" | "cancel" | "freeRequest" | "makeRequest" }
  | { readonly does: "complete"; readonly which: "one" | "any" | "all" | "some" }
  | { readonly does: "transfer"; readonly mode: Mode; readonly transfer: Transfer }
  /** `copy` has the members of `comm`; `child` is made by all of `comm`; `members` is made by its own members alone. */
  | { readonly does: "makeCommunicator"; readonly mode: Mode; readonly origin: "copy" | "child" | "members" }
  | { readonly does: "freeCommunicator" | "nameCommunicator" | "makeType" | "freeType" };

export interface Role extends Traits {
  readonly kind: FunctionKind;
  /** `_` for those that the probe does not read. */
  readonly parameters: readonly string[];
  readonly action: Action;
}

/** Roles by function name, without `MPI_` and without the `_c` of large-count forms. */
export type RoleTable = Readonly<Record<string, Role>>;

export function role(kind: FunctionKind, parameters: string, action: Action, traits: Traits = {}): Role {
  return { kind, parameters: parameters.split(" ").filter(Boolean), action, ...traits };
}

/** The same role under each of some names. */
export function each(names: string, shared: Role): RoleTable {
  return Object.fromEntries(names.split(" ").map((name) => [name, shared]));
}

/** `count` elements of `type` in each block. */
export function uniform(count: string, type: string, blocks: Blocks = "one"): Amount {
  return { count, type, blocks };
}
