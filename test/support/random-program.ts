/** Makes a valid MPI program from a seed, and works out what each rank's profile must say. */
import fc from "fast-check";

export const ranks = 4;

/** World ranks in each communicator's order. All are made by splitting the world. */
const communicators = [
  [[0, 1, 2, 3]],
  [[3, 2, 1, 0]],
  [[2, 0, 3, 1]],
  [
    [0, 2],
    [3, 1],
  ],
  [[1], [3, 0, 2]],
];
const types = { MPI_CHAR: 1, MPI_INT: 4, MPI_DOUBLE: 8, strided: 12 };

const index = (length: number) => fc.nat(length - 1);
const common = {
  comm: index(communicators.length),
  type: fc.constantFrom(...(Object.keys(types) as (keyof typeof types)[])),
  count: fc.oneof(fc.nat(8), fc.nat(3000)),
  /** Repeats at one call site, with counts that stay the same or cycle. */
  repeats: fc.integer({ min: 1, max: 5 }),
  growth: fc.constantFrom(0, 0, 1, 50),
  shift: index(ranks),
};
const completions = ["Wait", "Waitall", "Waitany", "Waitsome", "Test", "Testall", "Testany", "Testsome"] as const;
const message = fc.record({
  ...common,
  send: fc.constantFrom("Send", "Ssend", "Isend", "Issend", "Start", "Sendrecv"),
  receive: fc.constantFrom("Irecv", "Start", "Recv", "Mrecv"),
  completion: fc.constantFrom(...completions),
  wildcard: fc.boolean(),
});
const collective = fc.record({
  ...common,
  name: fc.constantFrom("Bcast", "Reduce", "Allreduce", "Gather", "Scatter", "Allgather", "Alltoall", "Scan"),
  immediate: fc.boolean(),
});
type Message = typeof message extends fc.Arbitrary<infer T> ? T : never;
type Collective = typeof collective extends fc.Arbitrary<infer T> ? T : never;

const preamble = `#include <mpi.h>
#define NONE MPI_STATUS_IGNORE
#define ALL MPI_STATUSES_IGNORE
static char out[1 << 19], in[1 << 19];
int main(void) {
  int world, me, size, flag, at, done, indices[2];
  MPI_Comm comm;
  MPI_Datatype strided;
  MPI_Message message;
  MPI_Request r[2];
  MPI_Init(0, 0);
  MPI_Comm_rank(MPI_COMM_WORLD, &world);
  MPI_Type_vector(3, 1, 2, MPI_INT, &strided);
  MPI_Type_commit(&strided);`;

const completionCode: Record<Message["completion"], string> = {
  Wait: "MPI_Wait(r, NONE), MPI_Wait(r + 1, NONE);",
  Waitall: "MPI_Waitall(2, r, ALL);",
  Waitany: "do MPI_Waitany(2, r, &at, NONE); while (at != MPI_UNDEFINED);",
  Waitsome: "do MPI_Waitsome(2, r, &done, indices, ALL); while (done != MPI_UNDEFINED);",
  Test: "for (at = 0; at < 2; at += flag) MPI_Test(r + at, &flag, NONE);",
  Testall: "do MPI_Testall(2, r, &flag, ALL); while (!flag);",
  Testany: "do MPI_Testany(2, r, &at, &flag, NONE); while (!flag || at != MPI_UNDEFINED);",
  Testsome: "do MPI_Testsome(2, r, &done, indices, ALL); while (done != MPI_UNDEFINED);",
};

export class RandomProgram {
  /** For each rank and function: count, sent bytes, received bytes. Polls, whose number varies, are left out. */
  readonly calls: Record<string, number[]>[] = Array.from({ length: ranks }, () => ({}));
  /** Count and bytes for each `from>to`. */
  readonly traffic: Record<string, number[]> = {};
  readonly source: string;

  constructor(seed: number, steps: number) {
    const chosen = fc.sample(fc.oneof(message, message, collective), { seed, numRuns: steps });
    const body = chosen.map((step) => this.step(step));
    this.source = [preamble, ...body, "  MPI_Type_free(&strided);\n  return MPI_Finalize();\n}\n"].join("\n");
  }

  private add(rank: number, name: string, sent: number, received: number) {
    const [count, allSent, allReceived] = this.calls[rank][name] ?? [0, 0, 0];
    this.calls[rank][name] = [count + 1, allSent + sent, allReceived + received];
  }

  /** Each step has a communicator of its own, so handles are freed and given out again all the time. */
  private step(step: Message | Collective) {
    const groups = communicators[step.comm];
    const byRank = (value: (group: number[], rank: number) => number) =>
      `(int[]){${[0, 1, 2, 3].map((rank) => value(groups.find((group) => group.includes(rank)) ?? [], rank))}}[world]`;
    const counts = Array.from({ length: step.repeats }, (_, turn) => step.count + (turn % 2) * step.growth);
    const code = "name" in step ? this.collective(step, counts) : this.message(step, counts);
    return `  MPI_Comm_split(MPI_COMM_WORLD, ${byRank((group) => group[0])}, ${byRank((group, rank) => group.indexOf(rank))}, &comm);
  MPI_Comm_rank(comm, &me), MPI_Comm_size(comm, &size);
  for (int turn = 0; turn < ${step.repeats}; turn++) {
    int n = ${step.count} + turn % 2 * ${step.growth}, root = ${step.shift} % size, to = (me + root) % size, from = (me + size - root) % size;
    r[0] = r[1] = MPI_REQUEST_NULL;
    ${code}
  }
  MPI_Comm_free(&comm);`;
  }

  /** Every rank sends to the one `shift` places on. The side that does not block goes first. */
  private message(step: Message, counts: number[]) {
    const exchanges = step.send === "Sendrecv";
    const sendBlocks = step.send === "Send" || step.send === "Ssend";
    const receive = sendBlocks && step.receive !== "Start" ? "Irecv" : step.receive;
    for (const group of communicators[step.comm]) {
      for (const [at, rank] of group.entries()) {
        const peer = group[(at + step.shift) % group.length];
        for (const bytes of counts.map((count) => count * types[step.type])) {
          this.add(rank, step.send, bytes, exchanges ? bytes : 0);
          if (!exchanges) this.add(peer, receive, 0, bytes);
          const [count, total] = this.traffic[`${rank}>${peer}`] ?? [0, 0];
          this.traffic[`${rank}>${peer}`] = [count + 1, total + bytes];
        }
      }
    }
    const source = step.wildcard ? "MPI_ANY_SOURCE" : "from";
    const [sent, posted] = [`out, n, ${step.type}, to, turn`, `in, n + 9, ${step.type}`];
    if (exchanges) return `MPI_Sendrecv(${sent}, ${posted}, ${source}, turn, comm, NONE);`;
    const sending =
      step.send === "Start"
        ? `MPI_Send_init(${sent}, comm, r), MPI_Start(r);`
        : `MPI_${step.send}(${sent}, comm${sendBlocks ? "" : ", r"});`;
    const receiving = {
      Irecv: `MPI_Irecv(${posted}, ${source}, turn, comm, r + 1);`,
      Start: `MPI_Recv_init(${posted}, ${source}, turn, comm, r + 1), MPI_Start(r + 1);`,
      Recv: `MPI_Recv(${posted}, ${source}, turn, comm, NONE);`,
      Mrecv: `MPI_Mprobe(${source}, turn, comm, &message, NONE), MPI_Mrecv(${posted}, &message, NONE);`,
    }[receive];
    const freeing = "for (at = 0; at < 2; at++) if (r[at] != MPI_REQUEST_NULL) MPI_Request_free(r + at);";
    return [
      ...(sendBlocks ? [receiving, sending] : [sending, receiving]),
      completionCode[step.completion],
      freeing,
    ].join("\n    ");
  }

  private collective(step: Collective, counts: number[]) {
    const reduces = /educe|Scan/.test(step.name);
    const type = reduces && step.type !== "MPI_DOUBLE" ? "MPI_INT" : step.type;
    const name = step.immediate ? `I${step.name.toLowerCase()}` : step.name;
    for (const group of communicators[step.comm]) {
      for (const [at, rank] of group.entries()) {
        const [all, root] = [group.length, at === step.shift % group.length ? 1 : 0];
        const [sent, received] = {
          Bcast: [root, 1 - root],
          Reduce: [1, root],
          Allreduce: [1, 1],
          Scan: [1, 1],
          Gather: [1, root * all],
          Scatter: [root * all, 1],
          Allgather: [1, all],
          Alltoall: [all, all],
        }[step.name];
        for (const count of counts) this.add(rank, name, sent * count * types[type], received * count * types[type]);
      }
    }
    const buffers = reduces
      ? `out, in, n, ${type}, MPI_MAX`
      : step.name === "Bcast"
        ? `in, n, ${type}`
        : `out, n, ${type}, in, n, ${type}`;
    const root = /^(Bcast|Reduce|Gather|Scatter)$/.test(step.name) ? ", root" : "";
    return `MPI_${name}(${buffers}${root}, comm${step.immediate ? ", r), MPI_Wait(r, NONE" : ""});`;
  }
}
