/** Every kind of profile that rankscope reads besides its own runs. */
import { RankscopeError } from "../model/error.ts";
import type { Profile } from "../model/profile.ts";
import type { Watch } from "../model/progress.ts";

/** Reads the file or folder at `path`, whose format is recognised by its content. */
export async function importProfile(path: string, watch: Watch = {}): Promise<Profile> {
  watch.signal?.throwIfAborted();
  throw new RankscopeError(`${path} is not a run or a profile that rankscope knows.`);
}
