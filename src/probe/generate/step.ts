/** What a wrapper does around the real call, as lines of C. The logic itself is in runtime/. */
import type { Role } from "../../mpi/role.ts";

export interface Steps {
  /** Before the probe has decided whether to record the call. */
  readonly first?: readonly string[];
  /** In place of all later steps, for a call that the probe only passes on. */
  readonly unseen?: readonly string[];
  readonly before?: readonly string[];
  /** Once the clock has started. */
  readonly timed?: readonly string[];
  /** For a poll that has succeeded: the condition that it found nothing. */
  readonly empty?: string;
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

export const countPlain = "rs_count_call(call, RS_ROLE_CALL, on, RS_PEER_NONE);";
export const countEmptyPoll = "rs_count_call(call, RS_ROLE_EMPTY_POLL, on, RS_PEER_NONE);";
export const ignoredStatus = "if (status == MPI_STATUS_IGNORE) status = &own_status;";
export const ownStatus = ["MPI_Status own_status;", ignoredStatus];
