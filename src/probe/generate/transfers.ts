/** The steps of calls that are not point-to-point: collectives, one-sided calls, files, and those that move nothing. */
import type { Action, ByteRule, Mode } from "../../mpi/role.ts";
import { needsNeighbours, ruleBytes } from "./bytes.ts";
import { type Context, ignoredStatus, type Steps } from "./step.ts";

/** Declares `size`, the envelope with which the call is counted. */
function envelope({ role, has }: Context, bytes: string): string {
  const peer = !has("peer") ? "RS_PEER_NONE" : `${role.collective ? "rs_root_of" : "rs_world_rank"}(on, peer)`;
  return `rs_envelope size = {on, ${peer}, ${role.collective ? "rs_next_collective(on)" : "0"}, ${bytes}};`;
}

/** Follows the call's request, if it has one, and is an expression for its serial. */
function follow({ role, has }: Context, kind?: string): string {
  if (!has("request")) return "0";
  const usual = role.collective ? "RS_OBJECT_COLLECTIVE" : "RS_OBJECT_OTHER_REQUEST";
  return `rs_follow(call, *request, ${kind ?? usual}, 0, size, size.tag)`;
}

export function movesNothing(context: Context, kind?: string): string[] {
  return [envelope(context, "0"), `rs_count(call, rs_item_of(RS_ROLE_CALL, 0, size, ${follow(context, kind)}));`];
}

const prepared = [
  "rs_follow(call, *request, RS_OBJECT_COLLECTIVE, RS_REQUEST_PERSISTENT | (inward ? RS_REQUEST_INWARD : 0), size, other);",
  "size.bytes = 0;",
  "rs_count(call, rs_item_of(RS_ROLE_CALL, 0, size, 0));",
];

const addedBarrier = {
  timed: ["if (call->modes & RS_MODE_PROBE_COLLECTIVES) rs_barrier_first(call->thread, comm);"],
  unseen: ["if (rs_owes_barrier(id, name, caller)) rs_barrier_unrecorded(comm, caller->stack);"],
};

export function transfer(context: Context, { mode, transfer: rules }: Extract<Action, { does: "transfer" }>): Steps {
  const { role, has } = context;
  const toNobody = !role.collective && has("peer");
  const bytes = (rule: ByteRule | undefined): string =>
    toNobody ? `peer == MPI_PROC_NULL ? 0 : ${ruleBytes(rule)}` : ruleBytes(rule);
  const inward = { sent: "false", received: "true", either: "received && !sent" }[rules.sizeBy];
  return {
    ...(role.kind === "collective" && addedBarrier),
    succeeded: [
      ...(needsNeighbours(rules) ? ["if (on->sources < 0) rs_find_neighbours(on, comm);"] : []),
      `uint64_t sent = ${bytes(rules.sent)};`,
      `uint64_t received = ${bytes(rules.received)};`,
      `bool inward = ${inward};`,
      "uint64_t other = inward ? sent : received;",
      envelope(context, "inward ? received : sent"),
      ...(mode === "persistent" ? prepared : [`rs_count_transfer(call, inward, size, other, ${follow(context)});`]),
    ],
  };
}

/** `made` is an expression for the new file's `rs_comm`. */
export function openFile(context: Context, made: string): Steps {
  return {
    succeeded: [
      envelope(context, "0"),
      "rs_item item = rs_item_of(RS_ROLE_CALL, 0, size, 0);",
      "item.key.comm_class = rs_file_class(on, fileName);",
      "rs_count(call, item);",
      `${made}->comm_class = item.key.comm_class;`,
    ],
    // MPICH's Fortran bindings convert the handle also when the call has failed and has not set it. They would then
    // convert whatever the probe left on the stack, and may crash.
    failed: ["if (call->outer_guard && made) *made = MPI_FILE_NULL;", "rs_count_failure(RS_COPY(*call));"],
  };
}

export function readFile(context: Context, mode: Mode): Steps {
  if (mode === "immediate")
    return { succeeded: movesNothing(context, "count ? RS_OBJECT_FILE_READ : RS_OBJECT_OTHER_REQUEST") };
  return {
    before: ["MPI_Status own_status = {0};", ignoredStatus],
    succeeded: [
      envelope(context, context.has("count") ? "count ? rs_arrived(call, status) : 0" : "rs_arrived(call, status)"),
      "rs_count_transfer(call, true, size, 0, 0);",
    ],
  };
}
