/** Looks up what a snapshot's indices stand for. */
import type { MpiFunction, RankRange } from "../../model/profile.ts";
import { type Operation, operationSchema, type RankState, type Snapshot } from "../../model/snapshot.ts";
import { codeOf, nameSite, symbolOf } from "../names.ts";
import type { Site } from "../results.ts";
import { callGraphOf } from "../telling.ts";

const unknownFunction: MpiFunction = { name: "an unrecorded call", kind: "other" };
const operationColumns = Object.keys(operationSchema) as (keyof Operation)[];

/** Makes an object of a row, so keep it out of loops over the requests of all ranks. */
export function operationAt({ operations }: Snapshot, row: number): Operation {
  return Object.fromEntries(operationColumns.map((name) => [name, operations[name][row]])) as Operation;
}

/** Lists the rows of `operations` that a rank has of one kind, in the order in which they were posted. */
export function operationRows({ operations }: Snapshot, state: RankState | null, kind: number): number[] {
  const { firstOperation = 0, endOperation = 0 } = state ?? {};
  const rows: number[] = [];
  for (let row = firstOperation; row < endOperation; row++) if (operations.kind[row] === kind) rows.push(row);
  return rows;
}

export function functionAt(snapshot: Snapshot, path: number): MpiFunction {
  return snapshot.functions[snapshot.paths[path]?.function] ?? unknownFunction;
}

/** A call's frames, and the one by which the program's owner knows it. */
export function placeAt(snapshot: Snapshot, path: number): Pick<Site, "frames" | "place"> {
  const frames = snapshot.paths[path]?.frames ?? [];
  const telling = callGraphOf(snapshot).ofCall(frames);
  return { frames, place: telling && codeOf(telling, symbolOf) };
}

/** Gives a text such as `MPI_Recv at halo.c:42`. */
export function siteAt(snapshot: Snapshot, path: number): string {
  return nameSite({ function: functionAt(snapshot, path).name, ...placeAt(snapshot, path) });
}

/** A large-count form matches its ordinary one. */
export function matchingName({ name }: MpiFunction): string {
  return name.endsWith("_c") ? name.slice(0, -2) : name;
}

export function communicatorName(snapshot: Snapshot, communicator: number): string {
  const { name = "", madeAt = -1 } = snapshot.communicators[communicator] ?? {};
  // A window or file carries the name of the communicator that it was made on.
  const thing = { oneSided: "window", file: "file" }[functionAt(snapshot, madeAt).kind as string];
  if (name && !thing) return name;
  return madeAt < 0 ? "an unnamed communicator" : `the ${thing ?? "communicator"} from ${siteAt(snapshot, madeAt)}`;
}

/** Lists the world ranks in some ranges; `null` if they are unknown or some are outside the world. */
export function expandMembers(
  { ranks: { length: size } }: Snapshot,
  ranges?: readonly RankRange[] | null,
): number[] | null {
  if (!ranges) return null;
  const members: number[] = [];
  for (const { first, count, stride } of ranges) {
    const last = first + (count - 1) * stride;
    if (Math.min(first, last) < 0 || Math.max(first, last) >= size || members.length + count > size) return null;
    for (let index = 0; index < count; index++) members.push(first + index * stride);
  }
  return members;
}
