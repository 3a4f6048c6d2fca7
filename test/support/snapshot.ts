/** Made-up snapshots, a line for each rank. The time is 1000 and, unless told, every call began 10 s before. */
import { explainSnapshot } from "../../src/analysis/stuck/explain.ts";
import type { RankRange } from "../../src/model/profile.ts";
import {
  collectiveCallSchema,
  type Operation,
  operationKind,
  operationSchema,
  type RankState,
  receiptSchema,
  type Snapshot,
  sendSchema,
  type ThreadState,
} from "../../src/model/snapshot.ts";
import { TableBuilder } from "../../src/model/table.ts";
import { describeFunction } from "../../src/mpi/functions.ts";

export const now = 1000;

/** Each function has one call path, at a line of its own. */
const names =
  "Send Recv Sendrecv Isend Irecv Wait Waitall Waitany Test Iprobe Barrier Bcast Allreduce Alltoallv Ibarrier Finalize Abort Win_lock File_iwrite Reduce Comm_dup".split(
    " ",
  );
const pathOf = (name: string) => names.indexOf(name);

function operation(
  name: string,
  kind: keyof typeof operationKind,
  blocking: boolean,
  more: Partial<Operation>,
): Operation {
  const call = {
    kind: operationKind[kind],
    path: pathOf(name),
    blocking: Number(blocking),
    bytes: blocking ? Number.NaN : 8,
  };
  return { ...call, rank: 0, communicator: 0, peer: -1, tag: 0, ordinal: 1, ...more };
}

export const isend = (peer: number, more: Partial<Operation> = {}) =>
  operation("Isend", "send", false, { peer, ...more });
export const irecv = (peer: number, more: Partial<Operation> = {}) =>
  operation("Irecv", "receive", false, { peer, ...more });
export const ibarrier = () => operation("Ibarrier", "collective", false, {});
export const iwrite = () => operation("File_iwrite", "other", false, {});

export interface MadeUp extends Partial<Omit<RankState, "threads" | "collectives">> {
  readonly thread: Pick<ThreadState, "place" | "path"> & { readonly awaits: readonly Operation[] };
  readonly seconds?: number;
  readonly longestSeconds?: number;
  readonly inAddedBarrier?: boolean;
  readonly sample?: ThreadState["sample"];
  readonly otherThread?: MadeUp;
  /** Pending requests that the call is not about. */
  readonly besides?: readonly Operation[];
  /** Sends that have returned, oldest first. Pending ones are added. */
  readonly sent?: readonly { to: number; tag?: number; count?: number; bytes?: number; communicator?: number }[];
  /** By sender. */
  readonly received?: Readonly<Record<number, number>>;
  /** Blocking collectives on the world that have returned, by function. */
  readonly done?: Readonly<Record<string, number>>;
}

export const inCall = (name: string, ...awaits: Operation[]): MadeUp => ({
  thread: { place: "inside", path: pathOf(name), awaits },
});
export const polling = (name: string, ...awaits: Operation[]): MadeUp => ({
  thread: { place: "polling", path: pathOf(name), awaits },
});
export const computing: MadeUp = { thread: { place: "outside", path: pathOf("Barrier"), awaits: [] } };
export const send = (peer: number, more: Partial<Operation> = {}) =>
  inCall("Send", operation("Send", "send", true, { peer, ...more }));
export const recv = (peer: number, more: Partial<Operation> = {}) =>
  inCall("Recv", operation("Recv", "receive", true, { peer, ...more }));
export const sendrecv = (to: number, from: number) =>
  inCall(
    "Sendrecv",
    operation("Sendrecv", "send", true, { peer: to }),
    operation("Sendrecv", "receive", true, { peer: from }),
  );
export const collective = (name: string, more: Partial<Operation> = {}) =>
  inCall(name, operation(name, "collective", true, more));
export const finalize = (): MadeUp => ({ ...collective("Finalize", { communicator: -1 }), stage: "finalizing" });

/** Communicator 0 is the world; `others` follow. */
export function snapshotOf(
  madeUp: readonly (MadeUp | null)[],
  { others = [], ...more }: Partial<Snapshot> & { others?: readonly RankRange[] } = {},
): Snapshot {
  const sends = new TableBuilder(sendSchema);
  const receipts = new TableBuilder(receiptSchema);
  const calls = new TableBuilder(collectiveCallSchema);
  const communicators = [{ first: 0, count: madeUp.length, stride: 1 }, ...others].map((range, index) => ({
    name: index === 0 ? "MPI_COMM_WORLD" : `comm${index}`,
    madeAt: -1,
    members: [range],
    firstGroupRanges: 0,
  }));
  const operations = new TableBuilder(operationSchema);
  const ranks = madeUp.map((made, rank): RankState | null => {
    if (!made) return null;
    const { seenUntil = now, sent = [], received = {}, done = {} } = made;
    const { besides = [] } = made;
    const own = (given: readonly Operation[]) => given.map((one) => operations.add({ ...one, rank }));
    const firstOperation = operations.length;
    own(besides);
    const calling = [made, ...(made.otherThread ? [made.otherThread] : [])];
    const threads = calling.map((one) => ({
      place: one.thread.place,
      path: one.thread.path,
      inAddedBarrier: one.inAddedBarrier,
      sample: one.sample,
      awaits: own(one.thread.awaits),
      since: seenUntil - (one.seconds ?? 10),
      longestSeconds: one.longestSeconds ?? 0,
    }));
    const requests = [...besides, ...calling.flatMap(({ thread }) => thread.awaits)].filter(
      ({ blocking }) => !blocking,
    );
    const pending = requests
      .filter(({ kind }) => kind === operationKind.send)
      .map((request) => ({ ...request, to: request.peer }));
    for (const [order, message] of [...sent, ...pending].entries()) {
      sends.add({ from: rank, tag: 0, count: 1, bytes: 8, communicator: 0, path: pathOf("Send"), order, ...message });
    }
    for (const [from, count] of Object.entries(received)) receipts.add({ from: Number(from), to: rank, count });
    const firstCall = calls.length;
    for (const [name, count] of Object.entries(done)) calls.add({ communicator: 0, function: pathOf(name), count });
    const started = requests.filter(({ kind }) => kind === operationKind.collective).length;
    const count = Object.values(done).reduce((sum, calls) => sum + calls, started);
    const collectives = communicators.map((_, communicator) => ({ communicator, count: communicator ? 0 : count }));
    const { stage = "running", host = 0, alive = true, abortCode = 0, exact = true, hiddenThreads = false } = made;
    const endCall = calls.length;
    return {
      stage,
      host,
      alive,
      stopped: made.stopped,
      silent: made.silent,
      stale: made.stale,
      seenUntil,
      abortCode,
      exact,
      hiddenThreads,
      threads,
      firstOperation,
      endOperation: operations.length,
      collectives,
      firstCall,
      endCall,
    };
  });
  return {
    ranks,
    operations: operations.finish(),
    functions: names.map((name) => describeFunction(`MPI_${name}`)),
    paths: names.map((_, index) => ({
      function: index,
      frames: [{ symbol: "main", file: "/src/app.c", line: index + 1, module: "app", offset: index }],
    })),
    stacks: [],
    communicators,
    sends: sends.finish(),
    receipts: receipts.finish(),
    collectiveCalls: calls.finish(),
    readAt: now,
    copySeconds: 0,
    dataAgeSeconds: null,
    crashSignal: null,
    ...more,
  };
}

export const explain = (...given: Parameters<typeof snapshotOf>) => explainSnapshot(snapshotOf(...given));

/** The verdict and the culprits, such as `deadlock 0,1`. */
export async function verdict(...given: Parameters<typeof snapshotOf>) {
  const report = await explain(...given);
  return `${report.verdict} ${report.culprits}`.trim();
}
