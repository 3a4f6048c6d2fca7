import { functionOf, nameSite, regionName } from "../../../../analysis/names.ts";
import { rankMask } from "../../../../analysis/views/narrow.ts";
import {
  findOutliers,
  needsPathRanks,
  type Outliers,
  type TimesByRank,
  timesWithin,
} from "../../../../analysis/views/rank-times.ts";
import { useLoaded } from "../../blocks.ts";
import { type OpenProfile, openProfile, type Scope } from "../scope.ts";

export interface RankData {
  readonly profile: OpenProfile;
  readonly times: TimesByRank;
  readonly outliers: Outliers;
  /** 1 for each selected rank, or for all if none is selected. */
  readonly chosen: Uint8Array;
}

export function useRankData({ page, selection }: Scope): RankData | undefined {
  return useLoaded(async () => {
    const inCode = selection.code !== undefined;
    const profile = await openProfile(
      page,
      needsPathRanks(selection)
        ? ["paths", "pathRanks", inCode && "samples", inCode && "stackRanks", "threads"]
        : [selection.function !== undefined && "calls", selection.region !== undefined && "regions", "threads"],
    );
    const times = timesWithin(profile, selection);
    return { profile, times, outliers: findOutliers(times), chosen: rankMask(profile.run.ranks, selection) };
  }, [selection]);
}

/** `in MPI_Send, in region halo`, or nothing if no code is selected. */
export function describeCode({ page, selection, site, code }: Scope): string {
  const region = regionName(page, selection.region ?? -1);
  const calls = site ? nameSite(site) : selection.function;
  return [calls && `in ${calls}`, code && `under ${functionOf(code)}`, region !== null && `in region ${region}`]
    .filter(Boolean)
    .join(", ");
}
