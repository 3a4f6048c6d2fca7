/** Counts the time of some functions or libraries as that of their callers. */
import type { Frame, Note, Profile } from "../../model/profile.ts";
import { isThreadingRuntime, originOf } from "../origins.ts";
import { allFrames, framesNamed, namesLike } from "./matching.ts";

/**
 * Leaves out the hidden frames, and the library code that they called. The user's own code under them stays, such as a
 * callback. So hiding `solve` turns `pack ← residual ← lib:dot ← lib:solve ← main` into `pack ← residual ← main`, and
 * `lib:dot ← lib:solve ← main` into `main`. A stack that would have no frame left stays as it is.
 */
function withoutFrames(frames: readonly Frame[], hidden: ReadonlySet<Frame>): readonly Frame[] {
  if (!frames.some((frame) => hidden.has(frame))) return frames;
  const kept: Frame[] = [];
  let underHidden = false;
  for (const frame of frames.toReversed()) {
    underHidden = hidden.has(frame) || (underHidden && originOf(frame) !== "own");
    // A threading runtime's frames stay. They are never shown, but tell parallel sections from serial ones.
    if (!underHidden || (isThreadingRuntime(frame) && frame !== frames[0])) kept.push(frame);
  }
  return kept.length > 0 ? kept.reverse() : frames;
}

/** Paths and stacks keep their ids and their times. A name that matches nothing gets a note. */
export function hide(profile: Profile, names: readonly string[]): Profile {
  if (names.length === 0) return profile;
  const frames = allFrames(profile);
  const matched = names.map((name) => framesNamed(frames, name));
  const hidden = new Set(matched.flatMap((some) => [...some]));
  const notes = names
    .filter((_, index) => matched[index].size === 0)
    .map(
      (name): Note => ({
        kind: "nothing-hidden",
        message: `The run has no function or library "${name}" to hide. ${namesLike(frames, name)}`,
      }),
    );
  const cut = <Chain extends { frames: readonly Frame[] }>(chain: Chain): Chain => ({
    ...chain,
    frames: withoutFrames(chain.frames, hidden),
  });
  const { paths, samples } = profile;
  return {
    ...profile,
    notes: [...profile.notes, ...notes],
    paths: paths?.map(cut) ?? null,
    samples: samples && { ...samples, stacks: samples.stacks.map(cut) },
  };
}
