/** What a wrapper does around the real call, as lines of C. The logic itself is in runtime/. */
import type { Action, Mode, Role } from "../../mpi/role.ts";
import { needsNeighbours, ruleBytes } from "./bytes.ts";

export interface Steps {
  /** Before the probe has decided whether to look at the call. */
  readonly first?: readonly string[];
  /** When it does not. */
  readonly unseen?: readonly string[];
  readonly before?: readonly string[];
  /** Once the clock has started. */
  readonly timed?: readonly string[];
  /** For a call that these arguments describe in full: what stands in for `succeeded` when they repeat. */
  readonly repeat?: { readonly arguments: string; readonly when?: string; readonly succeeded: string };
  /** Must count the call. */
  readonly succeeded: readonly string[];
  /** Must count the call. */
  readonly failed?: readonly string[];
  readonly after?: readonly string[];
}

interface Context {
  readonly role: Role;
  has(parameter: string): boolean;
  typeOf(parameter: string): string;
}

const countPlain = "rs_count_call(call, on, RS_PEER_NONE, false);";
const ownStatus = ["MPI_Status own_status;", "if (status == MPI_STATUS_IGNORE) status = &own_status;"];
const asked = "rs_envelope_of(call, on, peer, tag, count, type)";
const arrived = "rs_arrival_of(call, on, peer, status)";
const copy = "RS_COPY(*call)";

function argumentsOf(has: Context["has"]): string {
  const [type, count] = has("type") ? ["RS_KEY(type)", "count"] : ["0", "0"];
  return `rs_arguments_of(RS_KEY(comm), ${type}, ${has("peer") ? "peer" : "0"}, ${count})`;
}

/** For calls that are not point-to-point: declares `size`, the envelope with which they are counted. */
function envelope({ role, has }: Context, bytes: string): string {
  const peer = !has("peer") ? "RS_PEER_NONE" : `${role.collective ? "rs_root_of" : "rs_world_rank"}(on, peer)`;
  return `rs_envelope size = {on, ${peer}, ${role.collective ? "rs_next_collective(on)" : "0"}, ${bytes}};`;
}

/** Follows the call's request, if it has one, and is an expression for its serial. */
function follow({ role, has }: Context, kind?: string): string {
  if (!has("request")) return "0";
  const usual = role.collective ? "RS_OBJECT_COLLECTIVE" : "RS_OBJECT_OTHER_REQUEST";
  return `rs_follow_other(call, *request, ${kind ?? usual}, 0, size, size.tag)`;
}

function movesNothing(context: Context, kind?: string): string[] {
  return [envelope(context, "0"), `rs_count_other(call, RS_ROLE_CALL, 0, size, 0, ${follow(context, kind)});`];
}

function startMessage({ has }: Context, sends: boolean): Steps {
  const serial = has("request") ? "rs_follow_repeat(call, *request)" : "0";
  const learn = `rs_learn_${sends ? "send" : "post"}`;
  return {
    repeat: { arguments: argumentsOf(has), succeeded: `rs_message_repeated(call, ${sends}, ${serial});` },
    succeeded: [`${learn}(${copy}, comm, peer, tag, count, type, ${has("request") ? "request" : "NULL"});`],
  };
}

function prepare({ has }: Context, kind: string): Steps {
  const [flags, message] = has("partitions")
    ? ["RS_REQUEST_PARTITIONED", asked.replace("count", "partitions * count")]
    : ["0", asked];
  return { succeeded: [`rs_prepared(call, ${kind}, ${flags}, ${message}, *request);`] };
}

function transfer(context: Context, { mode, transfer: rules }: Extract<Action, { does: "transfer" }>): Steps {
  const { role, has } = context;
  const toNobody = !role.collective && has("peer");
  const bytes = (rule: typeof rules.sent): string =>
    toNobody ? `peer == MPI_PROC_NULL ? 0 : ${ruleBytes(rule)}` : ruleBytes(rule);
  const inward = { sent: "false", received: "true", either: "received && !sent" }[rules.sizeBy];
  const flags = "RS_REQUEST_PERSISTENT | (inward ? RS_REQUEST_INWARD : 0)";
  const described = ["_", "comm", "peer", "count", "type"];
  const repeats = has("count") === has("type") && role.parameters.every((parameter) => described.includes(parameter));
  const counts =
    mode === "persistent"
      ? [
          `rs_follow_other(call, *request, RS_OBJECT_COLLECTIVE, ${flags}, size, other);`,
          "size.bytes = 0;",
          "rs_count_other(call, RS_ROLE_CALL, 0, size, 0, 0);",
        ]
      : repeats
        ? [`rs_learn_transfer(call, inward ? RS_CELL_INWARD : 0, size, other, ${argumentsOf(has)});`]
        : [`rs_count_other(call, RS_ROLE_TRANSFER, inward ? RS_CELL_INWARD : 0, size, other, ${follow(context)});`];
  return {
    repeat: repeats
      ? { arguments: argumentsOf(has), succeeded: `rs_transfer_repeated(call, ${role.collective === true});` }
      : undefined,
    timed:
      role.kind === "collective"
        ? ["if (call->modes & RS_MODE_PROBE_COLLECTIVES) rs_barrier_first(call->thread, comm);"]
        : [],
    succeeded: [
      ...(needsNeighbours(rules) ? ["if (on->sources < 0) rs_find_neighbours(on, comm);"] : []),
      `uint64_t sent = ${bytes(rules.sent)};`,
      `uint64_t received = ${bytes(rules.received)};`,
      `bool inward = ${inward};`,
      "uint64_t other = inward ? sent : received;",
      envelope(context, "inward ? received : sent"),
      ...counts,
    ],
  };
}

function complete({ has, role }: Context, which: "one" | "any" | "all" | "some"): Steps {
  const single = which === "one" || which === "any";
  const completed = { one: "1", any: "*indices >= 0", all: "batch.count", some: "*done" }[which];
  const empty = has("flag") ? "!*flag" : role.kind === "poll" ? "!*done" : "false";
  const indices = has("indices") ? "indices" : "NULL";
  const described = single ? "NULL, NULL, NULL" : `statuses, ${has("done") ? "done" : "NULL"}, ${indices}`;
  return {
    before: [
      ...(which === "one"
        ? ["rs_room_for_one room;", "rs_batch batch = rs_await_one(call, request, &room);"]
        : ["rs_batch batch = rs_await_many(call, count, requests);"]),
      ...(single
        ? ownStatus
        : ["if (statuses == MPI_STATUSES_IGNORE && batch.count) statuses = call->thread->statuses;"]),
    ],
    succeeded: [
      `bool empty = ${empty};`,
      `rs_completed(call, &batch, empty ? 0 : ${completed}, ${indices}, ${single ? "status" : "statuses"}, empty);`,
    ],
    failed: [`rs_batch_failed(${copy}, RS_COPY(batch), code, ${described});`],
  };
}

function probe({ has }: Context): Steps {
  const found = `rs_probed(call, ${arrived}, peer, ${has("message") ? "RS_KEY(*message)" : "0"});`;
  if (!has("flag")) return { before: ownStatus, succeeded: [found] };
  return {
    before: ownStatus,
    repeat: { arguments: argumentsOf(has), when: "!*flag", succeeded: "rs_count_repeat(call, true, 0, 0);" },
    succeeded: [`if (*flag) ${found}`, `else rs_probed_in_vain(call, on, peer, ${argumentsOf(has)});`],
  };
}

function receiveMatched(mode: Mode): Steps {
  return {
    before: [
      "now->handle = message ? RS_KEY(*message) : 0;",
      "rs_object *matched = rs_claim(call, now->handle);",
      ...(mode === "blocking" ? ownStatus : []),
    ],
    succeeded: [
      mode === "blocking"
        ? "rs_received_matched(call, matched, status);"
        : "rs_matched_posted(call, matched, *request);",
    ],
    after: ["rs_settle(call, matched, true);"],
  };
}

function readFile(context: Context, mode: Mode): Steps {
  if (mode === "immediate")
    return { succeeded: movesNothing(context, "count ? RS_OBJECT_FILE_READ : RS_OBJECT_OTHER_REQUEST") };
  return {
    before: ["MPI_Status own_status = {0};", ownStatus[1]],
    succeeded: [
      envelope(context, context.has("count") ? "count ? rs_arrived(call, status) : 0" : "rs_arrived(call, status)"),
      "rs_count_other(call, RS_ROLE_TRANSFER, RS_CELL_INWARD, size, 0, 0);",
    ],
  };
}

function freeCommunicator(context: Context): Steps {
  return {
    before: [
      "uint64_t handle = now->handle = freed ? RS_KEY(*freed) : 0;",
      "rs_comm *on = rs_comm_of(call, handle, false);",
      "rs_comm_hold(on);",
    ],
    succeeded: [...movesNothing(context), "rs_comm_freed(on, handle);"],
    after: ["rs_comm_drop(on);"],
  };
}

function stepsOf(context: Context, action: Action): Steps {
  const { has, typeOf } = context;
  switch (action.does) {
    case "nothing":
    case "makeRequest":
      return { succeeded: movesNothing(context) };
    case "init":
    case "openSession":
      return {
        first: ["rs_before_init(caller);"],
        succeeded: [countPlain, `rs_after_init(${has("session") ? "session" : "NULL"});`],
      };
    case "finalize":
    case "closeSession":
      return {
        before: ["rs_before_finalize();", "call->entered = rs_clock(call);"],
        succeeded: [countPlain],
        after: ["rs_after_finalize();"],
      };
    case "abort":
      // An error handler may call it from inside another call.
      return { unseen: ["rs_before_abort(exitCode);"], timed: ["rs_before_abort(exitCode);"], succeeded: [countPlain] };
    case "control":
      return { succeeded: [countPlain, "if (level == 0 || level == 1) rs_pause(RS_MODE_PAUSED, level == 0);"] };
    case "send":
      if (action.mode === "persistent") return prepare(context, "RS_OBJECT_SEND");
      return startMessage(context, true);
    case "receive":
      if (action.mode === "persistent") return prepare(context, "RS_OBJECT_RECEIVE");
      if (action.mode === "immediate") return startMessage(context, false);
      return {
        before: ownStatus,
        timed: ["if (call->modes & RS_MODE_PROBE_RECEIVES) rs_probe_first(call->thread, comm, peer, tag);"],
        succeeded: ["rs_received(call, status);"],
      };
    case "exchange": {
      const out = `rs_envelope_of(call, on, sendPeer, sendTag, ${has("sendCount") ? "sendCount, sendType" : "count, type"})`;
      if (action.mode === "blocking")
        return { before: ownStatus, succeeded: [`rs_exchanged(call, ${out}, ${arrived}, peer);`] };
      return { succeeded: [`rs_exchange_started(call, ${out}, ${asked}, *request);`] };
    }
    case "probe":
      return probe(context);
    case "receiveMatched":
      return receiveMatched(action.mode);
    case "complete":
      return complete(context, action.which);
    case "peek":
      return {
        before: ["now->handle = RS_KEY(request);", ...ownStatus],
        succeeded: [
          "if (*flag) rs_peeked(call, request, status);",
          "else rs_count_call(call, on, RS_PEER_NONE, true);",
        ],
      };
    case "ask":
      return { succeeded: ["rs_count_call(call, on, RS_PEER_NONE, !*flag);"] };
    case "start":
      return {
        before: [`int saved = rs_save_requests(call->thread, ${has("count") ? "count" : "1"}, requests);`],
        succeeded: [`rs_started(${copy}, saved, call->thread->handles, requests);`],
      };
    case "cancel":
      return { before: ["if (request) rs_cancelling(call, *request);"], succeeded: [countPlain] };
    case "freeRequest":
      return {
        before: ["rs_object *object = request ? rs_claim(call, RS_KEY(*request)) : NULL;"],
        succeeded: ["rs_request_freed(call, object);"],
        after: ["rs_settle(call, object, code == MPI_SUCCESS);"],
      };
    case "transfer":
      return transfer(context, action);
    case "readFile":
      return readFile(context, action.mode);
    case "makeCommunicator": {
      const how = `RS_ORIGIN_${action.origin.toUpperCase()}, ${typeOf("made") === "MPI_Comm *"}`;
      return { succeeded: [...movesNothing(context), `rs_comm_made(on, RS_KEY(*made), ${how}, call->site->path);`] };
    }
    case "freeCommunicator":
      return freeCommunicator(context);
    case "nameCommunicator":
      return { succeeded: ["rs_comm_named(on, newName);", countPlain] };
    case "makeType":
      return { succeeded: [countPlain, "rs_type_made(*made, call->site->path);"] };
    case "freeType":
      // Bindings make and free types of their own around a call, whose sizes the probe has then looked up.
      return {
        unseen: ["if (freed && rs_process) rs_type_freed(*freed);"],
        before: ["MPI_Datatype type = freed ? *freed : MPI_DATATYPE_NULL;"],
        succeeded: [countPlain, "rs_type_freed(type);"],
      };
  }
}

export function stepsFor(role: Role, types: readonly string[]): Steps {
  const has = (parameter: string): boolean => role.parameters.includes(parameter);
  const typeOf = (parameter: string): string => types[role.parameters.indexOf(parameter)];
  const steps = stepsOf({ role, has, typeOf }, role.action);
  const slots = { peer: "peer", tag: "tag", sendPeer: "send_peer", sendTag: "send_tag" };
  const whereabouts = [
    ...(has("comm") ? ["now->handle = RS_KEY(comm);"] : role.kind === "collective" ? ["now->handle = 0;"] : []),
    ...Object.entries(slots).flatMap(([parameter, slot]) => (has(parameter) ? [`now->${slot} = ${parameter};`] : [])),
  ];
  const on = has("comm") ? `rs_comm_of(call, RS_KEY(comm), ${typeOf("comm") === "MPI_Comm"})` : "&rs_no_comm";
  const needsOn = role.action.does !== "freeCommunicator" && steps.succeeded.some((line) => /\bon\b/.test(line));
  return {
    ...steps,
    before: [...whereabouts, ...(steps.before ?? [])],
    succeeded: [...(needsOn ? [`rs_comm *on = ${on};`] : []), ...steps.succeeded],
  };
}
