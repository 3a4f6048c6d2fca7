/** What a part of a profile needs in order to be read. To add a part, write a `TableReader` and list it in read.ts. */
import type { Frame, Profile } from "../../model/profile.ts";
import type { DecodedRank } from "../decode/rank.ts";

/** What is known only after the last rank, once symbols have been looked up. */
export interface Resolved {
  /** For each path of the catalog, the profile's path, or -1. */
  readonly finalPath: Int32Array;
  /** For each stack that a reader named in `stacks`, its frames, innermost first. */
  readonly frames: ReadonlyMap<number, Frame[]>;
}

export interface TableReader {
  /** Called once for each rank, in no particular order. The rank is valid only during the call. */
  add(rank: DecodedRank): void;
  /** The stacks of the catalog whose frames `finish` needs. */
  stacks?(): Iterable<number>;
  finish(resolved: Resolved): Partial<Profile>;
}
