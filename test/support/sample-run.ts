/** A small made-up run that uses most kinds of record, and a way to compare what is read from it. */
import type { Run } from "../../src/library/open.ts";
import type { RankDetail } from "../../src/model/detail.ts";
import type { Profile } from "../../src/model/profile.ts";
import { sizeStatistics } from "../../src/record/layout/calls.ts";
import { textTopic } from "../../src/record/layout/host.ts";
import { communicator, object, objectKind } from "../../src/record/layout/state.ts";
import { HostWriter } from "./host-writer.ts";

/** A ring in which rank r sends 10 + r messages. `hostOf` names each rank's host, and `order` says who attaches first. */
export function ringHosts(hostOf: readonly string[], order = [...hostOf.keys()]): HostWriter[] {
  const size = hostOf.length;
  const hosts = new Map(hostOf.map((name) => [name, new HostWriter(name)]));
  for (const rank of order) {
    const writer = (hosts.get(hostOf[rank]) as HostWriter).rank(rank, size, { wall: 10 + rank });
    const [next, previous] = [(rank + 1) % size, (rank + size - 1) % size];
    const group = writer.group(1, "MPI_COMM_WORLD", [[0, size, 1]]);
    const [via, post] = ["MPI_Wait ring.c:22 pass < ring.c:40", "MPI_Irecv ring.c:20 pass < ring.c:40"];
    writer.text(textTopic.command, "./ring\0").text(textTopic.cpuSet, Uint8Array.of(1 << (rank % 8)));
    writer.add(communicator, { commClass: group, handle: 1, id: 1, rank });
    const sent = { role: "send", peer: next, group, count: 10 + rank, size: 100, seconds: 1 } as const;
    const cell = writer.counter({ call: "MPI_Send ring.c:21 pass < ring.c:40", ...sent });
    writer.add(sizeStatistics, {
      counter: cell,
      count: 1,
      bytes: 120,
      minBytes: 120,
      maxBytes: 120,
      sumOfSquares: 120 ** 2,
    });
    const received = { peer: previous, group, count: 10 + previous, size: 102 };
    writer.counter({ call: post, role: "post", ...received, seconds: 0.001 });
    writer.counter({ call: via, count: received.count, seconds: 2 });
    writer.counter({ call: post, role: "receivedMessage", via, ...received, seconds: 2 });
    writer.counter({ call: "MPI_Allreduce ring.c:41", role: "transfer", group, size: 8, other: 8, seconds: 3 });
    // Enough to reach into a second chunk.
    for (let line = 100; line < 130; line++) writer.counter({ call: `MPI_Comm_rank ring.c:${line + rank}`, group });
    writer.counter({ call: "MPI_Type_vector ring.c:5" });
    writer.add(object, { kind: objectKind.type, madeAt: writer.path("MPI_Type_vector ring.c:5") });
  }
  return [...hosts.values()];
}

type AnyTable = { length: number } & Record<string, ArrayLike<number> | number>;

/** A table's rows, with functions by name and paths as `MPI_Send ring.c:21`, and seconds rounded to microseconds. */
export function rowsOf(profile: Profile, table: AnyTable | null): Record<string, string | number>[] {
  const pathName = (id: number): string => {
    const { function: called, frames } = (profile.paths ?? [])[id];
    return [profile.functions[called].name, ...frames.slice(0, 1).map(({ file, line }) => `${file}:${line}`)].join(" ");
  };
  const readable = (name: string, value: number): string | number => {
    if (name === "function") return profile.functions[value].name;
    if (name === "host" || name === "cpuSet") return String(profile[`${name}s`][value]);
    return name === "path" ? pathName(value) : Math.round(value * 1e6) / 1e6;
  };
  const columns = Object.entries(table ?? {}).filter(([name]) => name !== "length") as [string, ArrayLike<number>][];
  return Array.from({ length: table?.length ?? 0 }, (_, row) =>
    Object.fromEntries(columns.map(([name, column]) => [name, readable(name, column[row])])),
  );
}

/** All rows of the given ranks as sorted text, whatever the order of reading and so the ids. Waiting is left out. */
export function rowsAsText(profile: Profile, keep: (rank: number) => boolean = () => true): string[] {
  const { ranks, calls, pathRanks, peers, sizes, leaks } = profile;
  return [ranks, calls, pathRanks, peers, sizes, leaks]
    .flatMap((table) => rowsOf(profile, table).map((row, index) => ({ rank: index, ...row })))
    .filter((row) => keep(row.rank))
    .map((row) => JSON.stringify(row, (name, value) => (name.startsWith("wait") ? undefined : value)))
    .sort();
}

/** Every rank's finest metrics. */
export async function detailOf(run: Run): Promise<RankDetail[]> {
  const ranks: RankDetail[] = [];
  for await (const rank of run.detail?.() ?? []) ranks.push(rank);
  return ranks;
}
