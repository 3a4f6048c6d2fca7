import type { DetailSource } from "../model/detail.ts";
import { RankscopeError } from "../model/error.ts";
import type { Profile } from "../model/profile.ts";
import type { Watch } from "../model/progress.ts";
import type { Job } from "../record/folder.ts";

export interface OpenOptions extends Watch {
  /** Narrows the profile to the regions of this name and those inside them. */
  readonly region?: string;
}

export interface Run {
  readonly path: string;
  readonly profile: Profile;
  /** `null` where the source holds nothing finer than the profile. */
  readonly detail: DetailSource | null;
  /** The recorded files; `null` for another tool's profile. */
  readonly job: Job | null;
}

/** Reads a run folder, one job of it, a packed run or another tool's profile. */
export async function open(path: string, _options: OpenOptions = {}): Promise<Run> {
  throw new RankscopeError(`${path} cannot be opened yet.`);
}
