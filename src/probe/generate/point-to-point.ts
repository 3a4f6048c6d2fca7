/** The steps of calls that send, receive or probe for messages, or that complete requests. */
import type { Mode } from "../../mpi/role.ts";
import { type Context, countPlain, ownStatus, type Steps } from "./step.ts";

const asked = (count: string): string => `rs_envelope_of(call, on, peer, tag, ${count}, type)`;

/** A send, or a receive that is not blocking. */
function start({ has, role: { sendMode } }: Context, mode: Mode, kind: string, role: string, flags: string): Steps {
  if (mode === "persistent") {
    const synchronous = sendMode === "synchronous" ? " | RS_REQUEST_SYNCHRONOUS" : "";
    const [more, count] = has("partitions")
      ? [" | RS_REQUEST_PARTITIONED", "partitions * count"]
      : [synchronous, "count"];
    return {
      succeeded: [`rs_follow(call, *request, ${kind}, RS_REQUEST_PERSISTENT${more}, ${asked(count)}, 0);`, countPlain],
    };
  }
  const serial = has("request") ? `rs_follow(call, *request, ${kind}, 0, asked, 0)` : "0";
  return {
    succeeded: [
      `rs_envelope asked = ${asked("count")};`,
      `rs_count_message(call, ${role}, ${flags}, asked, ${serial});`,
    ],
  };
}

export function send(context: Context, mode: Mode): Steps {
  return start(context, mode, "RS_OBJECT_SEND", "RS_ROLE_SEND", "0");
}

const arrival = "rs_arrival_of(call, on, peer, status)";
const wildcard = "rs_wildcard_flag(peer)";

const ifTruncated = (...lines: string[]): string[] => [
  "if (rs_receive_failed(RS_COPY(*call), code)) {",
  ...lines.map((line) => `  ${line}`),
  "}",
];
const truncated = (out: string): string[] =>
  ifTruncated(
    "rs_comm *on = rs_comm_of(RS_KEY(comm), true);",
    `rs_count_truncated(RS_COPY(*call), ${out}, ${asked("count")}, status);`,
  );

export function receive(context: Context, mode: Mode): Steps {
  if (mode !== "blocking") return start(context, mode, "RS_OBJECT_RECEIVE", "RS_ROLE_POST", wildcard);
  return {
    before: ownStatus,
    timed: ["if (call->modes & RS_MODE_PROBE_RECEIVES) rs_probe_first(call->thread, comm, peer, tag);"],
    succeeded: [`rs_count_message(call, RS_ROLE_RECEIVE, ${wildcard}, ${arrival}, 0);`],
    failed: truncated("RS_NO_MESSAGE"),
  };
}

export function exchange({ has }: Context, mode: Mode): Steps {
  const out = `rs_envelope_of(call, on, sendPeer, sendTag, ${has("sendCount") ? "sendCount, sendType" : "count, type"})`;
  if (mode !== "blocking") return { succeeded: [`rs_exchange_started(call, ${out}, ${asked("count")}, *request);`] };
  return {
    before: ownStatus,
    succeeded: [`rs_exchanged(call, ${out}, ${arrival}, ${wildcard});`],
    failed: truncated(out),
  };
}

export function probe({ has }: Context): Steps {
  const found = has("flag") ? "*flag" : "true";
  const matched = has("message") ? `${found} ? RS_KEY(*message) : 0` : "0";
  return {
    before: ownStatus,
    ...(has("flag") && { empty: "!*flag" }),
    succeeded: [`rs_probed(call, on, peer, ${found} ? status : NULL, ${matched});`],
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
    ...(mode === "blocking" && { failed: ifTruncated("rs_matched_truncated(call, matched);") }),
    after: ["rs_settle(call, matched, true);"],
  };
}

export function complete({ has, role }: Context, which: "one" | "any" | "all" | "some"): Steps {
  const single = which === "one" || which === "any";
  const completed = { one: "1", any: "*indices >= 0", all: "batch.count", some: "*done" }[which];
  const empty = has("flag") ? "!*flag" : "!*done";
  const indices = has("indices") ? "indices" : "NULL";
  const count = `rs_completed(call, batch, ${completed}, ${indices}, ${single ? "status" : "statuses"});`;
  const described = `${single ? "status" : "statuses"}, ${single}, ${has("done") ? "done" : "NULL"}, ${indices}`;
  return {
    before: [
      ...(which === "one"
        ? ["rs_single single;", "rs_batch batch = rs_await_one(call, request, &single);"]
        : ["rs_batch batch = rs_await_many(call, count, requests);"]),
      ...(single
        ? ownStatus
        : ["if (statuses == MPI_STATUSES_IGNORE && batch.count) statuses = call->thread->statuses;"]),
    ],
    ...(role.kind === "poll" && { empty }),
    succeeded: role.kind === "poll" ? [`if (${empty}) rs_found_nothing(call, batch);`, `else ${count}`] : [count],
    failed: [`rs_batch_failed(RS_COPY(*call), RS_COPY(batch), code, ${described});`],
  };
}
