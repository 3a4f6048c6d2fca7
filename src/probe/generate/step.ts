/** What a wrapper does around the real call, as lines of C. The logic itself is in runtime/. */
import type { Role } from "../../mpi/role.ts";

/** If `when` holds, or there is none, `count` stands in for the steps of a call that succeeded. */
export interface Ending {
  readonly when?: string;
  readonly count: readonly string[];
}

/** The fields of the runtime's `rs_arguments`, each with its value in a wrapper. */
export const repeatArguments = { comm: "RS_KEY(comm)", type: "RS_KEY(type)", peer: "peer", count: "count" } as const;
export type Argument = keyof typeof repeatArguments;

/** For a call that is known by its stack and these arguments: the ways in which it may end as it did before. */
export interface Repeat {
  readonly arguments: readonly Argument[];
  readonly endings: readonly Ending[];
}

export interface Steps {
  /** Before the probe has decided whether to look at the call. */
  readonly first?: readonly string[];
  /** When it does not. */
  readonly unseen?: readonly string[];
  /** Notes the communicator and peer, which a repeat has no need to. */
  readonly whereabouts?: readonly string[];
  readonly before?: readonly string[];
  /** Once the clock has started. */
  readonly timed?: readonly string[];
  readonly repeat?: Repeat;
  /** Must count the call. */
  readonly succeeded: readonly string[];
  /** Must count the call. */
  readonly failed?: readonly string[];
  readonly after?: readonly string[];
}

export interface Context {
  readonly role: Role;
  has(parameter: string): boolean;
  typeOf(parameter: string): string;
}

export const countPlain = "rs_count_call(call, on, RS_PEER_NONE, false);";
export const countRepeat = (emptyPoll: boolean): string => `rs_count_repeat(call, ${emptyPoll}, 0, 0);`;
export const ignoredStatus = "if (status == MPI_STATUS_IGNORE) status = &own_status;";
export const ownStatus = ["MPI_Status own_status;", ignoredStatus];

export function argumentsOf({ has }: Context): Argument[] {
  return (Object.keys(repeatArguments) as Argument[]).filter(has);
}
