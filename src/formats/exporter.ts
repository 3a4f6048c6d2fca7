import type { DetailSource } from "../model/detail.ts";
import { RankscopeError } from "../model/error.ts";
import type { Playback } from "../model/playback.ts";
import type { Profile } from "../model/profile.ts";
import type { Watch } from "../model/progress.ts";
import { partOfRun } from "../model/regions.ts";

/** What an exporter is given. */
export interface ExportSource {
  readonly profile: Profile;
  /** `null` for an imported profile: exporters then write what the profile alone can tell. */
  readonly detail: DetailSource | null;
  /** The chosen part of the trace; `null` for a run without one, and for formats that do not take it. */
  readonly playback: Playback | null;
  readonly watch: Watch;
  /** Tells the user of something that the format cannot hold, or holds otherwise than its readers may think. */
  readonly warn: (message: string) => void;
}

/** A chunk must stay as it is while the next is made. */
export type Chunks = AsyncIterable<string | Uint8Array>;
export type FileWriter = (source: ExportSource) => Chunks;
/** `folder` exists and is empty. */
export type FolderWriter = (source: ExportSource, folder: string) => Promise<void>;

interface Described {
  /** One line for the command's help. */
  readonly about: string;
  /** The name of the output when none is given, from the run's name; `null` for standard output. */
  readonly defaultName: (run: string) => string | null;
  /** Whether the format holds a run's trace. */
  readonly trace?: true;
  /** Refuses a job of too many ranks. */
  readonly checkSize?: (ranks: number) => void;
}

/** `load` imports the writer only when it is used, which keeps start-up short. */
export type Exporter =
  | (Described & { readonly makes: "text" | "binary"; readonly load: () => Promise<FileWriter> })
  | (Described & { readonly makes: "folder"; readonly load: () => Promise<FolderWriter> });

export function noTrace({ notes, run }: Profile): RankscopeError {
  const refusal = notes.find(({ kind }) => kind === "trace-too-large");
  if (refusal) return new RankscopeError(refusal.message);
  if (partOfRun(run) !== null) {
    return new RankscopeError(
      "A trace cannot be limited to a region or a function.",
      "Leave out --region and --focus, and use --from and --until.",
    );
  }
  return new RankscopeError("This run has no trace.", "Record one with: rankscope run --trace -- COMMAND");
}

/** The trace, for a format that holds nothing else. */
export function playbackOf({ playback, profile }: ExportSource): Playback {
  if (!playback) throw noTrace(profile);
  return playback;
}
