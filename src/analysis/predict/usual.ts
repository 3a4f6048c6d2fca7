/** The changes that are worth predicting for any traced run, before its owner has asked for one. */

import type { Report } from "../results.ts";
import type { Proposal } from "./results.ts";

/** A function with less of the run than this gains too little from being twice as fast. */
const leastShare = 0.1;
const mostFunctions = 2;

export function usualProposals({ run, sampling }: Pick<Report, "run" | "sampling">): Proposal[] {
  const costly = (sampling?.hotspots ?? []).filter(({ share }) => (share ?? 0) >= leastShare);
  const names = [...new Set(costly.map(({ symbol, via }) => via ?? symbol))].slice(0, mostFunctions);
  const ofRanks = [{ balance: true }, { latencySeconds: 0, bytesPerSecond: Number.POSITIVE_INFINITY }];
  return [...names.map((name) => ({ faster: { [name]: 2 } })), ...(run.ranks > 1 ? ofRanks : [])];
}
