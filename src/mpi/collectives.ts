/** Each collective sends what its send buffer gives and receives what its receive buffer takes. */
import type { CollectiveShape } from "../model/profile.ts";
import { type Amount, type Blocks, type ByteRule, type RoleTable, role, type Transfer, uniform } from "./role.ts";

const sendBlock = (blocks?: Blocks): Amount => uniform("sendCount", "sendType", blocks);
const receiveBlock = (blocks?: Blocks): Amount => uniform("count", "type", blocks);
const sendVector = (blocks: Blocks): Amount => ({ counts: "sendCounts", type: "sendType", blocks });
const receiveVector = (blocks: Blocks): Amount => ({ counts: "counts", type: "type", blocks });
const sendTyped = (blocks: Blocks): Amount => ({ counts: "sendCounts", types: "sendTypes", blocks });
const receiveTyped = (blocks: Blocks): Amount => ({ counts: "counts", types: "types", blocks });

const rule = (on: ByteRule["on"], amount: Amount, inPlace?: Amount): ByteRule => ({
  on,
  amount,
  inPlace: inPlace && { buffer: "buffer", amount: inPlace },
});
const bySent = (sent: ByteRule, received: ByteRule): Transfer => ({ sent, received, sizeBy: "sent" });
const byReceived = (sent: ByteRule, received: ByteRule): Transfer => ({ sent, received, sizeBy: "received" });

const whole = rule("all", receiveBlock());
const fromEach = (send: Amount, receive: Amount): Transfer =>
  byReceived(rule("all", send, receive), rule("all", receive));
const blocks = "buffer sendCount sendType _ count type";
const gathered = "buffer sendCount sendType _ counts _ type";
const vectors = "buffer sendCounts _ sendType _ counts _ type";
const typedVectors = "buffer sendCounts _ sendTypes _ counts _ types";
const reduction = "_ _ count type _";

/** The blocking form's shape, parameters before `comm`, and bytes. `buffer` is the one that may be MPI_IN_PLACE. */
const collectives: Readonly<Record<string, readonly [CollectiveShape, string, Transfer]>> = {
  Barrier: ["barrier", "", { sizeBy: "sent" }],
  Bcast: [
    "oneToAll",
    "_ count type peer",
    { sent: rule("root", receiveBlock()), received: rule("others", receiveBlock()), sizeBy: "either" },
  ],
  Gather: [
    "allToOne",
    `${blocks} peer`,
    bySent(rule("leaves", sendBlock(), receiveBlock()), rule("root", receiveBlock("peers"))),
  ],
  Gatherv: [
    "allToOne",
    `${gathered} peer`,
    bySent(rule("leaves", sendBlock(), receiveVector("one")), rule("root", receiveVector("peers"))),
  ],
  Scatter: [
    "oneToAll",
    "_ sendCount sendType buffer count type peer",
    byReceived(rule("root", sendBlock("peers")), rule("leaves", receiveBlock(), sendBlock())),
  ],
  Scatterv: [
    "oneToAll",
    "_ sendCounts _ sendType buffer count type peer",
    byReceived(rule("root", sendVector("peers")), rule("leaves", receiveBlock(), sendVector("one"))),
  ],
  Allgather: ["allToAll", blocks, bySent(rule("all", sendBlock(), receiveBlock()), rule("all", receiveBlock("peers")))],
  Allgatherv: [
    "allToAll",
    gathered,
    bySent(rule("all", sendBlock(), receiveVector("one")), rule("all", receiveVector("peers"))),
  ],
  Alltoall: ["allToAll", blocks, fromEach(sendBlock("peers"), receiveBlock("peers"))],
  Alltoallv: ["allToAll", vectors, fromEach(sendVector("peers"), receiveVector("peers"))],
  Alltoallw: ["allToAll", typedVectors, fromEach(sendTyped("peers"), receiveTyped("peers"))],
  Reduce: [
    "allToOne",
    `${reduction} peer`,
    { sent: rule("leaves", receiveBlock()), received: rule("root", receiveBlock()), sizeBy: "either" },
  ],
  Allreduce: ["allToAll", reduction, bySent(whole, whole)],
  Reduce_scatter: [
    "allToAll",
    "_ _ counts type _",
    bySent(rule("all", receiveVector("members")), rule("all", receiveVector("one"))),
  ],
  Reduce_scatter_block: ["allToAll", reduction, bySent(rule("all", receiveBlock("members")), whole)],
  Scan: ["scan", reduction, bySent(whole, whole)],
  Exscan: ["scan", reduction, bySent(whole, rule("afterFirst", receiveBlock()))],
  Neighbor_allgather: ["neighbour", blocks, bySent(rule("all", sendBlock()), rule("all", receiveBlock("sources")))],
  Neighbor_allgatherv: ["neighbour", gathered, bySent(rule("all", sendBlock()), rule("all", receiveVector("sources")))],
  Neighbor_alltoall: [
    "neighbour",
    blocks,
    byReceived(rule("all", sendBlock("destinations")), rule("all", receiveBlock("sources"))),
  ],
  Neighbor_alltoallv: [
    "neighbour",
    vectors,
    byReceived(rule("all", sendVector("destinations")), rule("all", receiveVector("sources"))),
  ],
  Neighbor_alltoallw: [
    "neighbour",
    typedVectors,
    byReceived(rule("all", sendTyped("destinations")), rule("all", receiveTyped("sources"))),
  ],
};

export const collectiveRoles: RoleTable = Object.fromEntries(
  Object.entries(collectives).flatMap(([name, [shape, parameters, transfer]]) => {
    const vector = parameters.includes("counts") || parameters.includes("sendCounts");
    const synchronizes = (shape === "barrier" || shape === "allToAll") && !vector;
    const more = { shape, operation: name, collective: true, vector, synchronizes };
    const does = "transfer";
    return [
      [name, role("collective", `${parameters} comm`, { does, mode: "blocking", transfer }, more)],
      [
        `I${name.toLowerCase()}`,
        role("startCollective", `${parameters} comm request`, { does, mode: "immediate", transfer }, more),
      ],
      [`${name}_init`, role("other", `${parameters} comm _ request`, { does, mode: "persistent", transfer }, more)],
    ];
  }),
);
