export type {
  CriticalPath,
  CriticalStretch,
  RankShare,
  Replay,
  RootCause,
  Stretch,
  TraceSummary,
  WaitKind,
} from "../analysis/trace/result.ts";
export type { Timeline } from "../model/timeline.ts";
export * from "../model/trace.ts";
