/** Every format that `export` writes. A new one costs a file and a row here. */
import { checkClassicSize } from "./classic/limit.ts";
import { type Exporter, type ExportSource, playbackOf } from "./exporter.ts";

const table = {
  json: {
    about: "every table in one JSON object, which rankscope also reads",
    makes: "text",
    defaultName: () => null,
    load: async () => (await import("./json/write.ts")).writeJson,
  },
  csv: {
    about: "a folder with a CSV file for each table",
    makes: "folder",
    defaultName: (run) => `${run}-csv`,
    trace: true,
    load: async () => (await import("./csv.ts")).writeCsv,
  },
  parquet: {
    about: "a folder with a Parquet file for each table",
    makes: "folder",
    defaultName: (run) => `${run}-parquet`,
    trace: true,
    load: async () => (await import("./parquet.ts")).writeParquet,
  },
  perfetto: {
    about: "the trace, for ui.perfetto.dev",
    makes: "binary",
    defaultName: (run) => `${run}.pftrace`,
    trace: true,
    load: async () => {
      const { perfettoOf } = await import("./perfetto.ts");
      return (source: ExportSource) => perfettoOf(playbackOf(source), source.watch);
    },
  },
  otf2: {
    about: "the trace as a folder, for Vampir and Scalasca",
    makes: "folder",
    defaultName: (run) => `${run}-otf2`,
    trace: true,
    load: async () => {
      const { writeArchive } = await import("./otf2/write.ts");
      return (source, folder) => writeArchive(playbackOf(source), folder, source.watch);
    },
  },
  pprof: {
    about: "computing and MPI time by call stack, for Go's pprof",
    makes: "binary",
    defaultName: (run) => `${run}.pb.gz`,
    load: async () => (await import("./stacks/pprof.ts")).writePprof,
  },
  folded: {
    about: "time by call stack as text, for flamegraph.pl and speedscope",
    makes: "text",
    defaultName: () => null,
    load: async () => (await import("./stacks/folded.ts")).writeFolded,
  },
  darshan: {
    about: "a Darshan log with the APMPI module",
    makes: "binary",
    defaultName: (run) => `${run}.darshan`,
    load: async () => (await import("./darshan/write.ts")).writeDarshan,
  },
  tau: {
    about: "a folder of TAU's profile.N.0.0 files, for pprof, ParaProf and Hatchet",
    makes: "folder",
    defaultName: (run) => `${run}-tau`,
    load: async () => (await import("./tau/write.ts")).writeTau,
  },
  classic: {
    about: "the classic timer library's summary by rank, with its peer tables",
    makes: "text",
    defaultName: () => "MPI_PROFILING_STATS",
    checkSize: checkClassicSize,
    load: async () => (await import("./classic/write.ts")).writeClassic,
  },
  "mpich-instr": {
    about: "regions and counters in the format of MPICH's own instrumentation",
    makes: "text",
    defaultName: () => null,
    load: async () => (await import("./mpich-instr.ts")).writeMpichInstr,
  },
} satisfies Record<string, Exporter>;

export type ExportFormat = keyof typeof table;
export const exporters: Readonly<Record<ExportFormat, Exporter>> = table;
