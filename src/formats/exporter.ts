import type { DetailSource } from "../model/detail.ts";
import type { Profile } from "../model/profile.ts";
import type { Watch } from "../model/progress.ts";
import type { Tables } from "./tables/stream.ts";

/** What an exporter is given. */
export interface ExportSource {
  readonly profile: Profile;
  /** `null` for an imported profile: exporters then write what the profile alone can tell. */
  readonly detail: DetailSource | null;
  /** Tables beyond the profile's own, which CSV and Parquet write too. */
  readonly moreTables: Tables;
  readonly watch: Watch;
  /** Tells the user of something that the format cannot hold, or holds otherwise than its readers may think. */
  readonly warn: (message: string) => void;
}

export type Chunks = AsyncIterable<string | Uint8Array>;
export type FileWriter = (source: ExportSource) => Chunks;
/** `folder` exists and is empty. */
export type FolderWriter = (source: ExportSource, folder: string) => Promise<void>;

interface Described {
  /** One line for the command's help. */
  readonly about: string;
  /** The name of the output when none is given, from the run's name; `null` for standard output. */
  readonly defaultName: (run: string) => string | null;
}

/** `load` imports the writer only when it is used, which keeps start-up short. */
export type Exporter =
  | (Described & { readonly makes: "text" | "binary"; readonly load: () => Promise<FileWriter> })
  | (Described & { readonly makes: "folder"; readonly load: () => Promise<FolderWriter> });
