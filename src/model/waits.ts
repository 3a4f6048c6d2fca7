/** The table of waits: what the estimator and the replay each find, and `analysis/waiting/apply.ts` puts into a profile. */
import type { Table } from "./table.ts";

/** The peer of a wait for a process outside the world, or for one past the limit on peers. */
export const unnamedPeer = -2;

/** A row says that a rank waited in some calls of one path. Rows come in any order, and those that agree add up. */
export const waitTableSchema = {
  rank: "index",
  /** Index into the profile's `paths`. */
  path: "index",
  /** Index into `waitKinds`. */
  kind: "flag",
  /** The world rank that it waited for, or `unnamedPeer`. It is -1 for collectives, and for calls that never returned. */
  peer: "index",
  /** The number of calls that waited, and their waiting in all. NaN means that they may have waited. */
  count: "number",
  seconds: "number",
} as const;

/**
 * A replay knows which message ended each wait. Where one call completes several, the estimator does not. So its rows
 * have two more columns, which for a replay would equal `count` and `seconds`.
 */
export const estimatedWaitSchema = {
  ...waitTableSchema,
  /** The number of the peer's messages that were waited for. */
  messages: "number",
  /** The waiting for which findings blame the peer. */
  blamedSeconds: "number",
} as const;

export type WaitTable = Table<typeof waitTableSchema> & Partial<Table<typeof estimatedWaitSchema>>;
