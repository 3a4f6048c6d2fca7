/** A window of a trace as tables, for drawing. Times are those of the trace. */
import type { Table } from "./table.ts";

/** Locations are indices into `Timeline.locations`. */
export const timelineCallSchema = {
  location: "index",
  start: "number",
  end: "number",
  path: "index",
  /** Above 1 for a run of polls. */
  count: "number",
  /** In a single call, waiting comes first. */
  waitSeconds: "number",
  /** The rank that it waited for, and the root of a collective, or -1. */
  waitedFor: "index",
  root: "index",
  /** Where its messages went and came from, and their tags. Each may also be `none`, `any` or `several`. */
  sentTo: "index",
  sentTag: "index",
  receivedFrom: "index",
  receivedTag: "index",
  sentBytes: "number",
  receivedBytes: "number",
  /** 1 if it had not returned when the record ends. */
  unfinished: "flag",
} as const;

/** The peer or tag of a call whose messages differ in it. */
export const several = -2;

export const timelineRegionSchema = {
  location: "index",
  start: "number",
  end: "number",
  region: "index",
  /** 0 for an outermost region. */
  depth: "index",
} as const;

/** From the start of the sending call to the end of the call that completed the receive. */
export const timelineMessageSchema = {
  fromLocation: "index",
  toLocation: "index",
  sent: "number",
  received: "number",
  bytes: "number",
  tag: "index",
} as const;

export const timelineSpanSchema = { location: "index", start: "number", end: "number" } as const;

export interface Timeline {
  readonly fromSeconds: number;
  readonly toSeconds: number;
  /** The length of the whole trace. */
  readonly traceSeconds: number;
  /** The window held too many events, so `toSeconds` was moved back and the tables hold only its first part. */
  readonly shortened: boolean;
  /** By rank, then thread. */
  readonly locations: readonly { readonly rank: number; readonly thread: number }[];
  /** Locations are mixed, but the calls of each are in order. */
  readonly calls: Table<typeof timelineCallSchema>;
  /** In the order of their ends on each location, so inner ones come first. */
  readonly regions: Table<typeof timelineRegionSchema>;
  /** In order of arrival. Both locations are in the window, but a message may have been sent before it. */
  readonly messages: Table<typeof timelineMessageSchema>;
  /** In order of time, with gaps where it runs through ranks outside the window. */
  readonly criticalPath: Table<typeof timelineSpanSchema>;
}
