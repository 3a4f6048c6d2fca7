/** Byte rules as C expressions, over the parameters and `on`, the call's `rs_comm`. */
import type { Amount, Blocks, ByteRule, Significance, Transfer } from "../../mpi/role.ts";

const blockCounts: Record<Blocks, string> = {
  one: "1",
  peers: "on->peers",
  members: "on->size",
  sources: "on->sources",
  destinations: "on->destinations",
};

const conditions: Record<Significance, string | undefined> = {
  all: undefined,
  root: "rs_is_root(on, peer)",
  leaves: "rs_is_leaf(on, peer)",
  others: "rs_is_leaf(on, peer) && !rs_is_root(on, peer)",
  afterFirst: "on->rank > 0",
  unlessNoOp: "op != MPI_NO_OP",
};

function amongNeighbours(amount: Amount): boolean {
  return "blocks" in amount && (amount.blocks === "sources" || amount.blocks === "destinations");
}

function amountBytes(amount: Amount): string {
  if ("elements" in amount) return `rs_bytes(call, ${amount.elements}, ${amount.type})`;
  const blocks = blockCounts[amount.blocks];
  const absent = amongNeighbours(amount) ? "on->absent" : "0";
  if ("count" in amount) {
    const present = amongNeighbours(amount) ? `(${blocks} - __builtin_popcountll(on->absent))` : blocks;
    return `rs_bytes(call, ${amount.blocks === "one" ? "" : `(MPI_Count)${present} * `}${amount.count}, ${amount.type})`;
  }
  if ("type" in amount && amount.blocks === "one") return `rs_bytes(call, ${amount.counts}[on->rank], ${amount.type})`;
  const types = "type" in amount ? `${amount.type}, NULL` : `MPI_DATATYPE_NULL, ${amount.types}`;
  return `rs_vector_bytes(call, ${amount.counts}, sizeof *${amount.counts}, ${types}, ${blocks}, ${absent})`;
}

export function ruleBytes(rule: ByteRule | undefined): string {
  if (!rule) return "0";
  const given = amountBytes(rule.amount);
  const bytes = rule.inPlace
    ? `(${rule.inPlace.buffer} == MPI_IN_PLACE ? ${amountBytes(rule.inPlace.amount)} : ${given})`
    : given;
  return conditions[rule.on] ? `${conditions[rule.on]} ? ${bytes} : 0` : bytes;
}

export function needsNeighbours({ sent, received }: Transfer): boolean {
  return [sent, received].some((rule) => rule && amongNeighbours(rule.amount));
}
