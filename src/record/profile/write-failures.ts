/** Notes about the files that ranks could not write. */

import { join } from "node:path";
import type { Note } from "../../model/profile.ts";
import { nameRanks } from "../../model/ranges.ts";
import { capitalised } from "../../model/words.ts";
import { describeWriteError, runFolderPlace } from "../../model/write-errors.ts";
import type { HostProcess } from "../host/host-file.ts";
import { processFlag } from "../layout/host.ts";

interface Failure {
  readonly output: "profile" | "trace";
  readonly errno: number;
  readonly paths: Set<string>;
  readonly ranks: number[];
}

/** Ranks that failed in the same way share one note. */
export class WriteFailures {
  private readonly failures = new Map<string, Failure>();

  /** `folder` is the job's. */
  add({ info, file }: HostProcess, folder: string): void {
    const note = (output: Failure["output"], errno: number, name: string): void => {
      const failure = this.failures.get(output + errno) ?? { output, errno, paths: new Set(), ranks: [] };
      this.failures.set(output + errno, failure);
      failure.paths.add(join(folder, name));
      failure.ranks.push(info.rank);
    };
    if (info.flags & processFlag.outOfSpace) note("profile", info.profileError, file.name);
    if (info.traceError) note("trace", info.traceError, file.name.replace(/\.host$/, ".trace"));
  }

  notes(): Note[] {
    return [...this.failures.values()].map(({ output, errno, paths, ranks }) => {
      const { cause, cure } = describeWriteError(errno, runFolderPlace, errno ? undefined : "the file could not grow");
      const [first] = paths;
      const where = paths.size > 1 ? `${first} and the corresponding files of other hosts` : first;
      const who = capitalised(nameRanks(ranks));
      return {
        kind: output === "profile" ? "out-of-space" : "trace-unwritten",
        message: `${who} could not add to ${where}: ${cause}. The ${output} stops there. ${cure}`,
        ranks: ranks.toSorted((a, b) => a - b),
      };
    });
  }
}
