import type { Traits } from "../model/functions.ts";
import { type RoleTable, role } from "./role.ts";

const envelope = "_ count type peer tag comm";
const exchange = "_ sendCount sendType sendPeer sendTag _ count type peer tag comm";
const replace = "_ count type sendPeer sendTag peer tag comm";
const partitioned = "_ partitions count type peer tag comm _ request";

/** The blocking, nonblocking and persistent form of one mode of sending. */
function sendRoles(name: string, traits: Traits = {}): RoleTable {
  return {
    [name]: role("send", envelope, { does: "send", mode: "blocking" }, traits),
    [`I${name.toLowerCase()}`]: role("start", `${envelope} request`, { does: "send", mode: "immediate" }, traits),
    [`${name}_init`]: role("other", `${envelope} request`, { does: "send", mode: "persistent" }, traits),
  };
}

export const pointToPointRoles: RoleTable = {
  ...sendRoles("Send"),
  ...sendRoles("Rsend"),
  ...sendRoles("Ssend", { sendMode: "synchronous" }),
  ...sendRoles("Bsend", { sendMode: "buffered" }),
  Psend_init: role("other", partitioned, { does: "send", mode: "persistent" }),

  Recv: role("receive", `${envelope} status`, { does: "receive", mode: "blocking" }),
  Irecv: role("start", `${envelope} request`, { does: "receive", mode: "immediate" }),
  Recv_init: role("other", `${envelope} request`, { does: "receive", mode: "persistent" }),
  Precv_init: role("other", partitioned, { does: "receive", mode: "persistent" }),

  Sendrecv: role("exchange", `${exchange} status`, { does: "exchange", mode: "blocking" }),
  Sendrecv_replace: role("exchange", `${replace} status`, { does: "exchange", mode: "blocking" }),
  Isendrecv: role("start", `${exchange} request`, { does: "exchange", mode: "immediate" }),
  Isendrecv_replace: role("start", `${replace} request`, { does: "exchange", mode: "immediate" }),

  Probe: role("probe", "peer tag comm status", { does: "probe" }),
  Iprobe: role("poll", "peer tag comm flag status", { does: "probe" }),
  Mprobe: role("probe", "peer tag comm message status", { does: "probe" }),
  Improbe: role("poll", "peer tag comm flag message status", { does: "probe" }),
  Mrecv: role("receive", "_ _ _ message status", { does: "receiveMatched", mode: "blocking" }),
  Imrecv: role("start", "_ count type message request", { does: "receiveMatched", mode: "immediate" }),

  Wait: role("wait", "request status", { does: "complete", which: "one" }),
  Waitany: role("wait", "count requests indices status", { does: "complete", which: "any" }),
  Waitall: role("wait", "count requests statuses", { does: "complete", which: "all" }),
  Waitsome: role("wait", "count requests done indices statuses", { does: "complete", which: "some" }),
  Test: role("poll", "request flag status", { does: "complete", which: "one" }),
  Testany: role("poll", "count requests indices flag status", { does: "complete", which: "any" }),
  Testall: role("poll", "count requests flag statuses", { does: "complete", which: "all" }),
  Testsome: role("poll", "count requests done indices statuses", { does: "complete", which: "some" }),
  Request_get_status: role("poll", "request flag status", { does: "peek" }),
  Request_get_status_any: role("poll", "_ _ _ flag _", { does: "ask" }),
  Request_get_status_all: role("poll", "_ _ flag _", { does: "ask" }),
  Request_get_status_some: role("poll", "_ _ flag _ _", { does: "ask" }),
  Parrived: role("poll", "_ _ flag", { does: "ask" }, { hidesWaiting: true }),

  Start: role("start", "requests", { does: "start" }),
  Startall: role("start", "count requests", { does: "start" }),
  Cancel: role("other", "request", { does: "cancel" }),
  Request_free: role("other", "request", { does: "freeRequest" }),
  Grequest_start: role("other", "_ _ _ _ request", { does: "makeRequest" }),
};
