export type {
  CriticalPath,
  CriticalStretch,
  RankShare,
  Replay,
  RootCause,
  Stretch,
  TraceSummary,
} from "../analysis/trace/result.ts";
export type { WaitKind } from "../model/playback.ts";
export type { Timeline } from "../model/timeline.ts";
export * from "../model/trace.ts";
