/** Reads a job again for its single counters, which are too many to keep. */
import type { CounterWaits } from "../../model/counters.ts";
import type { DetailSource, RankDetail } from "../../model/detail.ts";
import { memberCount } from "../decode/communicators.ts";
import type { JobDecoder } from "../decode/job.ts";
import type { DecodedRank } from "../decode/rank.ts";
import type { ReadProfile } from "./read.ts";

/** At most about this many counters wait for their rank's turn. */
const mostKept = 2 ** 20;
const noSizes = { minBytes: 0, maxBytes: 0, sumOfSquaredBytes: 0 };

export function detailOf(decoder: JobDecoder, read: ReadProfile, waitsOf: CounterWaits): DetailSource {
  const { catalog } = decoder;
  // A running job may have gained paths since its profile was read.
  const finalPath = (path: number): number => read.finalPath[path] ?? -1;

  function partnersIn(commClass: number): number {
    const remoteMembers = catalog.communicators.classes[commClass]?.remoteMembers;
    return remoteMembers ? memberCount(remoteMembers) : decoder.communicatorSize(commClass);
  }

  function convert(rank: DecodedRank): RankDetail {
    read.narrow(rank);
    const waits = new Map(waitsOf(rank).map((wait) => [wait.counter, wait]));
    const known = rank.counters.filter(({ type }) => finalPath(type.path) >= 0);
    const counters = known.map((counter) => {
      const { type, completedBy } = counter;
      // The bytes of a Wait or Test call are those that were pending, and not any that it moved.
      const isSized = type.role !== "call" && type.role !== "emptyPoll";
      const { minBytes, maxBytes, sumOfSquaredBytes } = isSized ? counter.sizes : noSizes;
      return {
        function: type.function,
        path: finalPath(type.path),
        role: type.role,
        completedBy: finalPath(completedBy) < 0 ? -1 : catalog.functionOf(completedBy),
        peer: counter.peer,
        wildcard: type.wildcard,
        failed: type.failed,
        communicatorSize: partnersIn(counter.commClass),
        count: counter.count,
        seconds: counter.seconds,
        waitCount: waits.get(counter)?.count ?? 0,
        waitSeconds: waits.get(counter)?.seconds ?? 0,
        bytes: isSized ? counter.bytes : 0,
        minBytes,
        maxBytes,
        sumOfSquaredBytes,
      };
    });
    return { rank: rank.rank, counters };
  }

  return () => decoder.inRankOrder(mostKept / read.countersPerRank, convert);
}
