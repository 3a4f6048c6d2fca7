/** The waiting of a rank, region or caller, when that of some of its calls is unknown. */
import type { MpiFunction, Profile } from "../../model/profile.ts";

/**
 * Calls of unknown waiting may take up to this share of the time without making the whole unknown. Findings ignore so
 * little, and one brief MPI_Win_lock must not hide all the waiting that is known.
 */
const mostUnknownShare = 0.05;

/** Whether calls of unknown waiting put that of their rank or region in doubt. MPI-IO is shown apart there. */
export function castsDoubt({ kind }: MpiFunction): boolean {
  return kind !== "file";
}

/** The known waiting, or NaN if too much of the whole is in doubt. */
export function waitingUnlessInDoubt(known: number, doubtful: number, wholeSeconds: number): number {
  return doubtful > mostUnknownShare * wholeSeconds ? Number.NaN : known;
}

/** For a profile whose ranks hold only the waiting that is known. */
export function withDoubtsOfRanks(profile: Profile): Profile {
  const { ranks, calls, functions } = profile;
  const doubtful = new Float64Array(ranks.length);
  for (let row = 0; row < calls.length; row++) {
    if (Number.isNaN(calls.waitSeconds[row]) && castsDoubt(functions[calls.function[row]]))
      doubtful[calls.rank[row]] += calls.seconds[row];
  }
  const waitSeconds = ranks.waitSeconds.map((known, rank) =>
    waitingUnlessInDoubt(known, doubtful[rank], ranks.wallSeconds[rank]),
  );
  return { ...profile, ranks: { ...ranks, waitSeconds } };
}
