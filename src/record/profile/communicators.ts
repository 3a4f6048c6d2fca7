/** The profile's `communicators`: the calls on each communicator class, summed over its members. */
import type { CounterType } from "../../model/counters.ts";
import type { FunctionKind } from "../../model/functions.ts";
import type { Profile } from "../../model/profile.ts";
import type { Catalog } from "../decode/catalog.ts";
import type { DecodedRank } from "../decode/rank.ts";
import { processFlag } from "../layout/host.ts";
import type { Resolved, TableReader } from "./table-reader.ts";

/** Stands for the communicators past a rank's limit. */
const other = { name: "other", size: Number.NaN, members: null, remoteMembers: null, madeAt: -1 };

const communicating = new Set<FunctionKind>(["send", "receive", "exchange", "probe", "collective", "startCollective"]);

function usesCommunicator({ role, called: { kind } }: CounterType): boolean {
  return kind === "start" ? role !== "call" : communicating.has(kind);
}

export class CommunicatorReader implements TableReader {
  /** By class, in order of first use. Class -1 is `other`. */
  private readonly sums = new Map<number, { count: number; seconds: number }>();

  constructor(private readonly catalog: Catalog) {}

  add(rank: DecodedRank): void {
    const overflowed = rank.hasFlag(processFlag.communicatorOverflow | processFlag.counterOverflow);
    for (const { type, commClass, completedBy, count, seconds } of rank.counters) {
      if (commClass < 0 && !(overflowed && usesCommunicator(type))) continue;
      const sum = this.sums.get(commClass) ?? { count: 0, seconds: 0 };
      this.sums.set(commClass, sum);
      if (type.isCall) sum.count += count;
      // A Wait or Test call has no communicator, so its time comes through the requests that it completed.
      if (type.isCall || (completedBy >= 0 && completedBy !== type.path)) sum.seconds += seconds;
    }
  }

  /** Those that the program did not name have an empty name. */
  finish({ finalPath }: Resolved): Partial<Profile> {
    const { classes } = this.catalog.communicators;
    const communicators = [...classes.keys(), -1].flatMap((commClass) => {
      const { name, size, members, remoteMembers, madeAt } = classes[commClass] ?? other;
      const sum = this.sums.get(commClass);
      return sum?.count ? [{ name, size, members, remoteMembers, ...sum, madeAt: finalPath[madeAt] ?? -1 }] : [];
    });
    return { communicators };
  }
}
