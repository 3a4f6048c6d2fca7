/** Every format that `export` writes. A new one costs a file and a row here. */
import type { Exporter } from "./exporter.ts";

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
    load: async () => (await import("./csv.ts")).writeCsv,
  },
  parquet: {
    about: "a folder with a Parquet file for each table",
    makes: "folder",
    defaultName: (run) => `${run}-parquet`,
    load: async () => (await import("./parquet.ts")).writeParquet,
  },
} satisfies Record<string, Exporter>;

export type ExportFormat = keyof typeof table;
export const exporters: Readonly<Record<ExportFormat, Exporter>> = table;
