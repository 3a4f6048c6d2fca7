import type { Finding } from "../analysis/results.ts";
import { formatSeconds } from "../model/units.ts";

/** What the run would take once the advice is followed, and how that is known; "" for a finding without a stake. */
export function outlookOf({ predictedSeconds, basis }: Finding): string {
  if (predictedSeconds === null) return "";
  const how = basis === "replayed" ? "simulated from the trace" : "estimated from each rank's totals";
  return `The run would then take about ${formatSeconds(predictedSeconds)} (${how}).`;
}
