/** MPI-IO by file. A file is known by the name that the program gave to MPI_File_open. */

/** The name of the row for the files past a rank's limit. */
export const otherFiles = "(other files)";

/** One row for each rank and file. */
export const fileSchema = {
  rank: "index",
  /** Index into `fileNames`. */
  name: "index",
  readCount: "number",
  readBytes: "number",
  writeCount: "number",
  writeBytes: "number",
  /** In all calls on the file, also those that open, sync and close it, and those that wait for its requests. */
  seconds: "number",
  /** The parts of `seconds` in reads and in writes. */
  readSeconds: "number",
  writeSeconds: "number",
  openCount: "number",
  /** How many of the reads and writes were collective. The others were independent. */
  collectiveCount: "number",
  /** The smallest and the largest read or write. */
  minBytes: "number",
  maxBytes: "number",
  /** The call path that took the most time on the file, or -1. */
  path: "index",
} as const;
