/** The typed library. */
export * from "./library/analyses.ts";
export * from "./library/formats.ts";
export * from "./library/history.ts";
export * from "./library/jobs.ts";
export * from "./library/live.ts";
export * from "./library/open.ts";
export * from "./library/pages.ts";
export * from "./library/predict.ts";
export * from "./library/traces.ts";
export type * from "./model/detail.ts";
export { RankscopeError } from "./model/error.ts";
export * from "./model/profile.ts";
export type { ReadOptions, Watch } from "./model/progress.ts";
export { formatRanges, parseRanks } from "./model/ranges.ts";
export * from "./model/samples.ts";
export * from "./model/sizes.ts";
export type { Table } from "./model/table.ts";
