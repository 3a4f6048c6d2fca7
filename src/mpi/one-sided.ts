/** One-sided calls count at the origin. */
import type { Traits } from "../model/functions.ts";
import { type ByteRule, each, type RoleTable, role, type Transfer, uniform } from "./role.ts";

const origin: ByteRule = { on: "all", amount: uniform("count", "type") };
const elements = (on: ByteRule["on"], count: number): ByteRule => ({ on, amount: { type: "type", elements: count } });

function withRequestForm(name: string, parameters: string, transfer: Transfer): RoleTable {
  return {
    [name]: role("oneSided", parameters, { does: "transfer", mode: "blocking", transfer }),
    [`R${name.toLowerCase()}`]: role("oneSided", `${parameters} request`, {
      does: "transfer",
      mode: "immediate",
      transfer,
    }),
  };
}

const makeWindow = (parameters: string): RoleTable[string] =>
  role("oneSided", parameters, { does: "makeCommunicator", mode: "blocking", origin: "copy" }, { collective: true });

const synchronization = (parameters: string, epoch: Traits["epoch"]): RoleTable[string] =>
  role("oneSided", parameters, { does: "nothing" }, { hidesWaiting: true, epoch });

export const oneSidedRoles: RoleTable = {
  ...withRequestForm("Put", "_ count type peer _ _ _ comm", { sent: origin, sizeBy: "sent" }),
  ...withRequestForm("Get", "_ count type peer _ _ _ comm", { received: origin, sizeBy: "received" }),
  ...withRequestForm("Accumulate", "_ count type peer _ _ _ _ comm", { sent: origin, sizeBy: "sent" }),
  ...withRequestForm("Get_accumulate", "_ sendCount sendType _ count type peer _ _ _ op comm", {
    sent: { on: "unlessNoOp", amount: uniform("sendCount", "sendType") },
    received: origin,
    sizeBy: "received",
  }),
  Fetch_and_op: role("oneSided", "_ _ type peer _ op comm", {
    does: "transfer",
    mode: "blocking",
    transfer: { sent: elements("unlessNoOp", 1), received: elements("all", 1), sizeBy: "received" },
  }),
  Compare_and_swap: role("oneSided", "_ _ _ type peer _ comm", {
    does: "transfer",
    mode: "blocking",
    // Both the new value and the one to compare with travel to the target.
    transfer: { sent: elements("all", 2), received: elements("all", 1), sizeBy: "received" },
  }),

  Win_create: makeWindow("_ _ _ _ comm made"),
  ...each("Win_allocate Win_allocate_shared", makeWindow("_ _ _ comm _ made")),
  Win_create_dynamic: makeWindow("_ comm made"),
  Win_free: role("oneSided", "freed", { does: "freeCommunicator" }, { collective: true }),
  Win_fence: role("oneSided", "_ comm", { does: "nothing" }, { collective: true, shape: "barrier" }),
  Win_lock: synchronization("_ peer _ comm", "lock"),
  Win_lock_all: synchronization("_ comm", "lock"),
  Win_unlock: synchronization("peer comm", "unlock"),
  Win_unlock_all: synchronization("comm", "unlock"),
  ...each("Win_flush Win_flush_local", synchronization("peer comm", "flush")),
  ...each("Win_flush_all Win_flush_local_all", synchronization("comm", "flush")),
  Win_start: synchronization("_ _ comm", "start"),
  Win_complete: synchronization("comm", "complete"),
  Win_wait: synchronization("comm", "wait"),
  Win_post: role("oneSided", "_ _ comm", { does: "nothing" }, { epoch: "post" }),
  Win_sync: role("oneSided", "comm", { does: "nothing" }),
  Win_test: role("poll", "comm flag", { does: "ask" }, { hidesWaiting: true, epoch: "wait" }),
};
