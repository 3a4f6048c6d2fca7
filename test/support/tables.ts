/** A run's exported tables, and short ways to assert on them. */
import { expect } from "vitest";
import { open, tableRows } from "../../src/index.ts";
import { compile, type Mpi, profile } from "./mpi.ts";

export async function readTables(run: string) {
  const { profile: model } = await open(run);
  const calls = [...(tableRows(model, "calls") ?? [])];
  const peers = [...(tableRows(model, "peers") ?? [])];
  const paths = [...(tableRows(model, "paths") ?? [])];
  return {
    run: model.run,
    notes: model.notes.map((note) => note.message).join("\n"),
    ranks: [...(tableRows(model, "ranks") ?? [])],
    sizes: [...(tableRows(model, "sizes") ?? [])],
    leaks: [...(tableRows(model, "leaks") ?? [])],
    files: [...(tableRows(model, "files") ?? [])],
    communicators: [...(tableRows(model, "communicators") ?? [])],
    calls,
    peers,
    paths,
    /** For each function that a rank called, without `MPI_`: count, sent bytes and received bytes. */
    callsOf: (rank: number) =>
      Object.fromEntries(
        calls
          .filter((row) => row.rank === rank)
          .map((row) => [row.function.slice(4), [row.count, row.sentBytes, row.receivedBytes]]),
      ),
    pathsOf: (name: string) => paths.filter((path) => path.function === name),
    /** Count and bytes for each `from>to`, as the senders or the receivers saw them. */
    traffic: (side: "sent" | "received") =>
      Object.fromEntries(
        peers
          .filter((row) => row[`${side}Count`])
          .map((row) => [
            side === "sent" ? `${row.rank}>${row.peer}` : `${row.peer}>${row.rank}`,
            [row[`${side}Count`], row[`${side}Bytes`]],
          ]),
      ),
  };
}

export type Tables = Awaited<ReturnType<typeof readTables>>;

export function expectTraffic(tables: Tables, traffic: Record<string, number[]>) {
  expect(tables.traffic("sent")).toEqual(traffic);
  expect(tables.traffic("received")).toEqual(traffic);
}

/** Profiles a command that must succeed. */
export async function tablesFrom(
  mpi: Mpi,
  ranks: number,
  command: string[],
  options: Parameters<typeof profile>[3] = {},
) {
  const job = await profile(mpi, ranks, command, { ...options, flags: ["--quiet", ...(options.flags ?? [])] });
  expect(job.status, job.stderr).toBe(0);
  return { ...(await readTables(job.run)), job };
}

/** Profiles one case of a program built on cases.h. */
export function casesOf(mpi: Mpi, source: string, flags: string[] = ["-pthread", "-w"]) {
  return (name: string, ranks = 2, options: Parameters<typeof profile>[3] = {}) =>
    tablesFrom(mpi, ranks, [compile(mpi, source, flags), name], options);
}
