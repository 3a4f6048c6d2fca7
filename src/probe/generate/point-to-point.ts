/** The steps of calls that send, receive or probe for messages, or that complete requests. */
import type { Mode } from "../../mpi/role.ts";
import { argumentsOf, type Context, countRepeat, type Ending, ownStatus, type Repeat, type Steps } from "./step.ts";

const asked = (count: string): string => `rs_envelope_of(call, on, peer, tag, ${count}, type)`;
const fromSource = (ending: Ending): Repeat => ({ arguments: ["comm", "peer"], endings: [ending] });

function start(context: Context, sends: boolean): Steps {
  const [serial, request] = context.has("request") ? ["rs_follow_repeat(call, *request)", "request"] : ["0", "NULL"];
  return {
    repeat: {
      arguments: argumentsOf(context),
      endings: [{ count: [`rs_message_repeated(call, ${sends}, ${serial});`] }],
    },
    succeeded: [`${sends ? "rs_sent" : "rs_posted"}(call, comm, peer, tag, count, type, ${request});`],
  };
}

function prepare({ has }: Context, kind: string): Steps {
  const [flags, count] = has("partitions") ? ["RS_REQUEST_PARTITIONED", "partitions * count"] : ["0", "count"];
  return { succeeded: [`rs_prepared(call, ${kind}, ${flags}, ${asked(count)}, *request);`] };
}

export function send(context: Context, mode: Mode): Steps {
  return mode === "persistent" ? prepare(context, "RS_OBJECT_SEND") : start(context, true);
}

export function receive(context: Context, mode: Mode): Steps {
  if (mode === "persistent") return prepare(context, "RS_OBJECT_RECEIVE");
  if (mode === "immediate") return start(context, false);
  return {
    before: ownStatus,
    timed: ["if (call->modes & RS_MODE_PROBE_RECEIVES) rs_probe_first(call->thread, comm, peer, tag);"],
    repeat: fromSource({
      when: "rs_received_again(call, status)",
      count: ["rs_count_repeat(call, false, status->MPI_TAG, 0);"],
    }),
    succeeded: ["rs_received(call, comm, peer, status);"],
  };
}

export function exchange({ has }: Context, mode: Mode): Steps {
  const out = `rs_envelope_of(call, on, sendPeer, sendTag, ${has("sendCount") ? "sendCount, sendType" : "count, type"})`;
  if (mode !== "blocking") return { succeeded: [`rs_exchange_started(call, ${out}, ${asked("count")}, *request);`] };
  return { before: ownStatus, succeeded: [`rs_exchanged(call, ${out}, rs_arrival_of(call, on, peer, status), peer);`] };
}

export function probe({ has }: Context): Steps {
  const found = has("flag") ? "*flag" : "true";
  const matched = has("message") ? `${found} ? RS_KEY(*message) : 0` : "0";
  return {
    before: ownStatus,
    repeat: has("flag") ? fromSource({ when: "rs_likely(!*flag)", count: [countRepeat(true)] }) : undefined,
    succeeded: [`rs_probed(call, comm, peer, ${found} ? status : NULL, ${matched});`],
  };
}

export function receiveMatched(mode: Mode): Steps {
  return {
    before: [
      "call->now->handle = message ? RS_KEY(*message) : 0;",
      "rs_object *matched = rs_claim(call, call->now->handle);",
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

export function complete({ has, role }: Context, which: "one" | "any" | "all" | "some"): Steps {
  const single = which === "one" || which === "any";
  const completed = { one: "1", any: "*indices >= 0", all: "batch.count", some: "*done" }[which];
  const empty = has("flag") ? "!*flag" : role.kind === "poll" ? "!*done" : "false";
  const indices = has("indices") ? "indices" : "NULL";
  const results = `${indices}, ${single ? "status" : "statuses"}`;
  const ending = (isEmpty: boolean, condition: string): Ending => ({
    when: `${condition} && rs_waited_again(call, &batch, ${isEmpty})`,
    count: [countRepeat(isEmpty), `rs_complete(call, &batch, ${isEmpty ? 0 : completed}, ${results});`],
  });
  const endings = [...(role.kind === "poll" ? [ending(true, empty)] : []), ending(false, `!(${empty})`)];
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
    repeat: { arguments: [], endings },
    succeeded: [
      `bool empty = ${empty};`,
      `rs_completed(call, RS_COPY(batch), empty ? 0 : ${completed}, ${results}, empty);`,
    ],
    failed: [`rs_batch_failed(call, RS_COPY(batch), code, ${described});`],
  };
}
