/**
 * Finds the bytes of the messages whose receiver could not learn their size, from what their sender counted.
 *
 * Say rank 0 sent 5 messages with 900 bytes to rank 1, which received 3 with 700 bytes, and 2 of unknown size. Those 2
 * had 200 bytes. If the ranks disagree on the number of messages, the bytes stay unknown.
 */
import { sumOf } from "../../model/lists.ts";
import type { DecodedRank } from "./rank.ts";

interface UnsizedCounter {
  readonly ref: number;
  readonly count: number;
  /** The bytes of all its receive buffers. */
  readonly postedBytes: number;
}

/** The messages from one rank to another: what was sent, less what was received. */
interface Balance {
  count: number;
  bytes: number;
  readonly unsized: UnsizedCounter[];
}

/** For each rank, the bytes of its unsized counters by their refs. */
export type SenderSizes = ReadonlyMap<number, ReadonlyMap<number, number>>;

/** `forEachRank` is called twice: for the receivers, and then for their senders. */
export async function findSenderSizes(
  forEachRank: (visit: (rank: DecodedRank) => void) => Promise<void>,
): Promise<SenderSizes> {
  /** By receiver, and then by sender. */
  const balances = new Map<number, Map<number, Balance>>();
  await forEachRank((decoded) => balances.set(decoded.rank, receiptsOf(decoded)));
  await forEachRank(({ rank, counted }) => {
    for (const counter of counted) {
      const balance = counter.type.sends && balances.get(counter.peer)?.get(rank);
      if (!balance) continue;
      balance.count += counter.count;
      balance.bytes += counter.bytes;
    }
  });
  return new Map([...balances].map(([rank, bySender]) => [rank, new Map([...bySender.values()].flatMap(shareOut))]));
}

function receiptsOf({ counted }: DecodedRank): Map<number, Balance> {
  const receipts = counted.filter(({ type, peer }) => type.receives && peer >= 0);
  const bySender = new Map<number, Balance>();
  for (const { type, peer } of receipts) if (type.unsized) bySender.set(peer, { count: 0, bytes: 0, unsized: [] });
  for (const { type, peer, ref, count, recordedBytes } of receipts) {
    const balance = bySender.get(peer);
    if (!balance) continue;
    balance.count -= count;
    if (type.unsized) balance.unsized.push({ ref, count, postedBytes: recordedBytes });
    else balance.bytes -= recordedBytes;
  }
  return bySender;
}

/** Several counters share the bytes by the sizes of their buffers, which is exact where each message filled its own. */
function shareOut({ count, bytes, unsized }: Balance): [ref: number, bytes: number][] {
  if (count !== 0 || bytes < 0) return [];
  const weightOf = (counter: UnsizedCounter): number => counter.postedBytes || counter.count;
  let [bytesLeft, weightLeft] = [bytes, sumOf(unsized, weightOf)];
  return unsized.map((counter) => {
    const share = Math.round(bytesLeft * (weightOf(counter) / weightLeft));
    bytesLeft -= share;
    weightLeft -= weightOf(counter);
    return [counter.ref, share];
  });
}
