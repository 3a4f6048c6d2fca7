import { callSchema, type Profile, type RunInfo, rankSchema } from "./profile.ts";
import { blankTable, tableOf } from "./table.ts";

/**
 * A profile of `run.ranks` ranks about which nothing else is known. Each reader starts from it and fills in what it
 * has.
 */
export function blankProfile(run: Pick<RunInfo, "ranks" | "tool"> & Partial<RunInfo>): Profile {
  return {
    run: {
      command: null,
      mpi: null,
      status: "complete",
      waitMethod: null,
      startedAt: null,
      exitStatus: null,
      dataAgeSeconds: null,
      probeSecondsPerCall: null,
      region: null,
      focus: null,
      ...run,
    },
    notes: [],
    hosts: [],
    cpuSets: [],
    hostCpus: [],
    functions: [],
    names: [],
    ranks: blankTable(rankSchema, run.ranks),
    calls: tableOf(callSchema, []),
    paths: null,
    pathRanks: null,
    peers: null,
    sizes: null,
    waits: null,
    leaks: null,
    communicators: null,
    regionTree: [],
    regions: null,
    regionValues: null,
    counters: null,
    fileNames: [],
    files: null,
    activity: null,
    samples: null,
  };
}
