/** `--focus` and `--hide` together. */
import type { Profile } from "../../model/profile.ts";
import { focus } from "./focus.ts";
import { hide } from "./hide.ts";

/** A name is that of a function, a source file, a library or a Python package. `*` in it stands for any text. */
export interface CodeSelection {
  /** Keeps only what ran under the function of this name. */
  readonly focus?: string;
  /** Counts the time of these functions and libraries as that of their callers. */
  readonly hide?: readonly string[];
}

/** The focus comes first, so that it may name a function that is hidden. */
export function selectCode(profile: Profile, selection: CodeSelection): Profile {
  return hide(selection.focus === undefined ? profile : focus(profile, selection.focus), selection.hide ?? []);
}
