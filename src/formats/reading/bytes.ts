/** Other tools keep one byte count for a function, where the model has what it sent and what it received. */
import { sizeClassOf } from "../../model/sizes.ts";
import { bareName, roleOf } from "../../mpi/functions.ts";

export interface Bytes {
  readonly sentBytes: number;
  readonly receivedBytes: number;
}

/** What a tool's one byte count is for a function. `both` means that much each way, and `sum` the two together. */
export type Meaning = "sent" | "received" | "both" | "sum" | "unusable";

/** The size class of a size from another tool, which may be neither whole nor sensible. */
export function classOf(bytes: number): number {
  return sizeClassOf(Math.min(Math.ceil(bytes), 2 ** 63));
}

/** The name without `MPI_`, and of a nonblocking collective that of its blocking form. */
export function blockingName(name: string): string {
  const role = roleOf(name);
  return (role?.kind === "startCollective" && role.operation) || bareName(name);
}

/** Whether calls of this function can send, and can receive. */
function directionsOf(name: string): readonly [boolean, boolean] {
  const action = roleOf(name)?.action;
  if (!action || ("mode" in action && action.mode === "persistent")) return [false, false];
  switch (action.does) {
    case "send":
      return [true, false];
    case "receive":
    case "receiveMatched":
    case "readFile":
      return [false, true];
    case "exchange":
    case "start":
      return [true, true];
    case "transfer":
      return [action.transfer.sent !== undefined, action.transfer.received !== undefined];
    default:
      return [false, false];
  }
}

export function movesBytes(name: string): boolean {
  return directionsOf(name).includes(true);
}

/**
 * The functions on whose byte count all tools agree. The others that move bytes both ways are measured by what they
 * send.
 */
const usualMeanings: ReadonlyMap<string, Meaning> = new Map([
  ["Allreduce", "both"],
  ["Scan", "both"],
  ["Bcast", "received"],
  ["Scatter", "received"],
  ["Scatterv", "received"],
  ["Get_accumulate", "received"],
  ["Rget_accumulate", "received"],
]);

export const broadcastNote = "MPI_Bcast's bytes count as received on every rank, as the root is not recorded.";

export function meaningOf(name: string, meanings: ReadonlyMap<string, Meaning>): Meaning {
  const key = blockingName(name);
  return meanings.get(key) ?? usualMeanings.get(key) ?? (directionsOf(name)[0] ? "sent" : "received");
}

/**
 * Turns a tool's byte count for the function `name`, which may be NaN, into the model's two. `meanings` has the tool's own
 * rules by `blockingName`. A direction that the function cannot have is 0, and one that the count leaves open unknown.
 */
export function byteSplitter(name: string, meanings: ReadonlyMap<string, Meaning>): (bytes: number) => Bytes {
  const [sends, receives] = directionsOf(name);
  const meaning = meaningOf(name, meanings);
  const part = (possible: boolean, side: Meaning, bytes: number, half: number): number => {
    if (!possible) return 0;
    if (meaning === "sum") return half;
    return meaning === side || meaning === "both" ? bytes : Number.NaN;
  };
  return (bytes) => ({
    sentBytes: part(sends, "sent", bytes, Math.ceil(bytes / 2)),
    receivedBytes: part(receives, "received", bytes, Math.floor(bytes / 2)),
  });
}

export function meaningsOf(lists: Partial<Record<Meaning, string>>): ReadonlyMap<string, Meaning> {
  return new Map(
    Object.entries(lists).flatMap(([meaning, names]) => names.split(" ").map((name) => [name, meaning as Meaning])),
  );
}

/** The tool's byte count back from the model's two. */
export function joinedBytes(name: string, meanings: ReadonlyMap<string, Meaning>, bytes: Bytes): number {
  const { sentBytes, receivedBytes } = bytes;
  const meaning = meaningOf(name, meanings);
  // A rank is either a broadcast's root or not, so each call adds to one side only.
  if (blockingName(name) === "Bcast") return (sentBytes || 0) + receivedBytes;
  if (meaning === "unusable") return Number.NaN;
  return meaning === "sum" ? sentBytes + receivedBytes : meaning === "received" ? receivedBytes : sentBytes;
}
