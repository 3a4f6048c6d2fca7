/** The part of a report that comes from samples. */
import { sumOf } from "../../model/lists.ts";
import type { Note, Profile } from "../../model/profile.ts";
import { known } from "../../model/table.ts";
import type { Report } from "../results.ts";
import { computeFunctions, hotspotsOf, libraryCosts } from "./functions.ts";
import { sampledOf } from "./stacks.ts";
import { threadUseOf } from "./threads.ts";
import { branchesOf } from "./tree.ts";

export function sampledResults(profile: Profile): Pick<Report, "compute" | "sampling" | "threadUse"> {
  const sampled = sampledOf(profile);
  if (!sampled) return { compute: null, sampling: null, threadUse: null };
  return {
    compute: computeFunctions(sampled),
    sampling: {
      periodSeconds: sampled.samples.periodSeconds,
      samples: known(sumOf(sampled.active, (stack) => stack.samples)),
      hotspots: hotspotsOf(sampled),
      libraries: libraryCosts(sampled),
      ...branchesOf(sampled),
    },
    threadUse: threadUseOf(profile),
  };
}

const gpuNote: Note = {
  kind: "gpu",
  message:
    "Time inside the GPU driver's library is shown as waiting for the GPU, although it includes launching kernels and " +
    "copying data. This has not been tested on a device.",
};

export function samplingNotes(profile: Profile): Note[] {
  return sampledOf(profile)?.active.some(({ activity }) => activity === "gpu") ? [gpuNote] : [];
}
