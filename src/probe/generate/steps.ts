/** The steps of each kind of function. */
import type { Action, Role } from "../../mpi/role.ts";
import { complete, exchange, probe, receive, receiveMatched, send } from "./point-to-point.ts";
import { type Context, countEmptyPoll, countPlain, ownStatus, type Steps } from "./step.ts";
import { movesNothing, openFile, readFile, transfer } from "./transfers.ts";

function freeCommunicator(context: Context): Steps {
  return {
    before: [
      "uint64_t handle = call->now->handle = freed ? RS_KEY(*freed) : 0;",
      "rs_comm *on = rs_comm_of(handle, false);",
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
        first: ["rs_before_init();"],
        succeeded: [countPlain, `rs_after_init(${has("session") ? "session" : "NULL"});`],
      };
    case "finalize":
    case "closeSession":
      return {
        before: ["rs_before_finalize();"],
        succeeded: [countPlain],
        after: ["rs_after_finalize();"],
      };
    case "abort":
      // An error handler may call it from inside another call.
      return { unseen: ["rs_before_abort(exitCode);"], timed: ["rs_before_abort(exitCode);"], succeeded: [countPlain] };
    case "control":
      return { succeeded: [countPlain, "if (level == 0 || level == 1) rs_pause(RS_MODE_PAUSED, level == 0);"] };
    case "send":
      return send(context, action.mode);
    case "receive":
      return receive(context, action.mode);
    case "exchange":
      return exchange(context, action.mode);
    case "probe":
      return probe(context);
    case "receiveMatched":
      return receiveMatched(action.mode);
    case "complete":
      return complete(context, action.which);
    case "peek":
      return {
        before: ["call->now->handle = RS_KEY(request);", ...ownStatus],
        succeeded: ["if (*flag) rs_peeked(call, request, status);", `else ${countEmptyPoll}`],
      };
    case "ask":
      return { succeeded: [`if (*flag) ${countPlain}`, `else ${countEmptyPoll}`] };
    case "start":
      return {
        before: [`int saved = rs_save_requests(call->thread, ${has("count") ? "count" : "1"}, requests);`],
        succeeded: [`rs_started(call, saved, call->thread->handles, requests);`],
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
      const made = `rs_comm_made(on, RS_KEY(*made), ${how}, call->path)`;
      return has("fileName") ? openFile(context, made) : { succeeded: [...movesNothing(context), `${made};`] };
    }
    case "freeCommunicator":
      return freeCommunicator(context);
    case "nameCommunicator":
      return { succeeded: ["rs_comm_named(on, newName);", countPlain] };
    case "makeType":
      return { succeeded: [countPlain, "rs_type_made(*made, call->path);"] };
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
  const note = (field: string, parameter: string): string[] =>
    has(parameter) ? [`call->now->${field} = ${parameter};`] : [];
  const handle =
    has("comm") || role.kind === "collective" ? [`call->now->handle = ${has("comm") ? "RS_KEY(comm)" : "0"};`] : [];
  const on = has("comm") ? `rs_comm_of(RS_KEY(comm), ${typeOf("comm") === "MPI_Comm"})` : "&rs_no_comm";
  const needsOn = role.action.does !== "freeCommunicator" && steps.succeeded.some((line) => /\bon\b/.test(line));
  return {
    ...steps,
    before: [
      ...handle,
      ...note("peer", "peer"),
      ...note("tag", "tag"),
      ...note("send_peer", "sendPeer"),
      ...note("send_tag", "sendTag"),
      ...(steps.before ?? []),
    ],
    succeeded: [...(needsOn ? [`rs_comm *on = ${on};`] : []), ...steps.succeeded],
  };
}
