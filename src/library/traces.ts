export type {
  Burst,
  CostlyBurst,
  CriticalPath,
  RankShare,
  Replay,
  RootCause,
  TraceSummary,
} from "../analysis/trace/result.ts";
export type { WaitKind } from "../model/playback.ts";
export type { Timeline } from "../model/timeline.ts";
export * from "../model/trace.ts";
