/** A communicator's members, as text. */
import type { Communicator, RankRange } from "../model/profile.ts";

const mostRanges = 5;

function nameRange({ first, count, stride }: RankRange): string {
  if (first < 0) return `${count} outside this job`;
  const last = first + (count - 1) * stride;
  if (count === 1) return `${first}`;
  if (stride === 1) return `${first}-${last}`;
  return [first, first + stride, ...(count > 3 ? ["…"] : []), ...(count > 2 ? [last] : [])].join(",");
}

function nameGroup(ranges: readonly RankRange[]): string {
  return ranges.slice(0, mostRanges).map(nameRange).join(",") + (ranges.length > mostRanges ? " and more" : "");
}

/** `0,2,…,62`, or `0-3 with 4-7` for an intercommunicator; `null` where they are unknown. */
export function nameMembers({
  members,
  remoteMembers,
}: Pick<Communicator, "members" | "remoteMembers">): string | null {
  return members && nameGroup(members) + (remoteMembers?.length ? ` with ${nameGroup(remoteMembers)}` : "");
}
