/** What a page holds: plain results for its first screen, and references to the blocks that hold the rest. */

import type { Diff, Scaling } from "../analysis/compare/results.ts";
import type { Hotspot } from "../analysis/compute/results.ts";
import type { History } from "../analysis/history/results.ts";
import type { Prediction } from "../analysis/predict/results.ts";
import type { Report, SiteCost } from "../analysis/results.ts";
import type { StuckReport } from "../analysis/stuck/report.ts";
import type { IndexedTimeline } from "../analysis/views/locations.ts";
import type { Pairs } from "../analysis/views/matrix.ts";
import type { Profile } from "../model/profile.ts";
import type { Samples } from "../model/samples.ts";
import type { Stored } from "./embed/stored.ts";

/** The parts of a profile that are stored one by one, so that a view opens only those it shows. */
export const profileParts = [
  "calls",
  "paths",
  "pathRanks",
  "sizes",
  "communicators",
  "regions",
  "regionValues",
  "counters",
  "activity",
  "waits",
  "leaks",
  "files",
  "fileNames",
] as const;
export type ProfilePart = (typeof profileParts)[number];

/** Lines of one source file: its hot functions, and those around its MPI calls. */
export interface SourceExcerpt {
  readonly file: string;
  readonly lines: readonly (readonly [number: number, text: string])[];
  /** The functions that `lines` hold whole, by their keys. */
  readonly functions: readonly { readonly key: string; readonly first: number; readonly last: number }[];
  /** The file was changed after the run began, so the lines may have moved. */
  readonly changed: boolean;
}

/** Lines of source shown before and after a call. */
export const sourceContext = 4;

export interface StoredSamples {
  readonly periodSeconds: Samples["periodSeconds"];
  readonly stacks: Stored<Samples["stacks"]>;
  readonly stackRanks: Stored<Samples["stackRanks"]>;
  readonly threads: Stored<Samples["threads"]>;
  /** `stackRanks` had too many rows to keep them all. */
  readonly thinned: boolean;
}

export type StuckView = Omit<StuckReport, "ranks">;

/** Parts of a report that are too long for the first screen's data. */
type LongList = "compute" | "sampling" | "files";

export interface RunPage {
  readonly kind: "run";
  /** The run's path, as it was given to `view`. */
  readonly path: string;
  readonly report: Omit<Report, "sites" | LongList>;
  /** The first few of the hotspots. */
  readonly topHotspots: readonly Hotspot[];
  readonly lists: Stored<Pick<Report, LongList>>;
  readonly usesFiles: boolean;
  /** The first few of `sites`. */
  readonly topSites: readonly SiteCost[] | null;
  readonly sites: Stored<readonly SiteCost[]> | null;
  readonly regionTree: Profile["regionTree"];
  readonly base: Stored<Pick<Profile, "notes" | "hosts" | "hostCpus" | "cpuSets" | "functions" | "names" | "ranks">>;
  readonly parts: { readonly [Part in ProfilePart]: Stored<Profile[Part]> | null };
  readonly samples: StoredSamples | null;
  readonly pairs: Stored<Pairs> | null;
  readonly predictions: readonly Prediction[];
  readonly stuck: StuckView | null;
  readonly timeline: Stored<IndexedTimeline> | null;
  /** `null` unless asked for. */
  readonly sources: Stored<readonly SourceExcerpt[]> | null;
  /** Some metrics that are kept per rank or per event were rounded. */
  readonly rounded: boolean;
}

export type PageData =
  | RunPage
  | { readonly kind: "diff"; readonly diff: Stored<Diff> }
  | { readonly kind: "history"; readonly history: Stored<History> }
  | { readonly kind: "scaling"; readonly scaling: Stored<Scaling> };
