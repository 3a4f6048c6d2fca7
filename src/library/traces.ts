export type {
  CostlyStretch,
  CriticalPath,
  RankShare,
  Replay,
  RootCause,
  Stretch,
  TraceSummary,
} from "../analysis/trace/result.ts";
export type { WaitKind } from "../model/playback.ts";
export type { Timeline } from "../model/timeline.ts";
export * from "../model/trace.ts";
