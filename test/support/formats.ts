/** Made-up runs, and ways to pass them through the formats. */

import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { deflateSync, inflateSync } from "node:zlib";
import fc from "fast-check";
import { slotOffset, writtenLayout } from "../../src/formats/darshan/container.ts";
import { importProfile } from "../../src/formats/import.ts";
import { Draft } from "../../src/formats/reading/draft.ts";
import { runRow } from "../../src/formats/tables/rows.ts";
import {
  type DetailCounter,
  type ExportFormat,
  exportRun,
  type Frame,
  leakSchema,
  type Profile,
  type Run,
  type RunInfo,
  regionValueSchema,
  sizeClassOf,
  stackRankSchema,
  tableNames,
  tableRows,
  threadSchema,
  waitSchema,
} from "../../src/index.ts";
import { fileSchema } from "../../src/model/files.ts";
import { tableOf } from "../../src/model/table.ts";
import { root, scratch } from "./mpi.ts";

/** Files that the real tools wrote. They are not ours to ship, so tests that need them are skipped without them. */
export const samples = resolve(root, process.env.RANKSCOPE_SAMPLES ?? "../shared/samples");

export const fixture = (name: string) => join(root, "test/fixtures/formats", name);

/** Every table as `export --to json` has it. */
// biome-ignore lint/suspicious/noExplicitAny: tests index these freely
export function tablesIn(profile: Profile): Record<string, any> {
  const tables = tableNames.map((name) => [name, tableRows(profile, name)] as const);
  return { run: runRow(profile), ...Object.fromEntries(tables.map(([name, rows]) => [name, rows && [...rows]])) };
}

export function runOf(profile: Profile, detail: Run["detail"] = null): Run {
  return { path: "made-up", profile, detail, job: null, trace: null, replay: null };
}

export async function exported(run: Run, format: ExportFormat) {
  const path = join(scratch(), "out");
  const { warnings } = await exportRun(run, format, path);
  return { path, warnings, text: () => readFileSync(path, "utf8") };
}

export function saved(content: string | Uint8Array, name = "input") {
  const path = join(scratch(), name);
  writeFileSync(path, content);
  return path;
}

export const imported = async (path: string) => tablesIn(await importProfile(path));

/** A Darshan log with its module inflated, changed and stored as one stream. */
export function withApmpiModule(log: Buffer, change: (module: Buffer) => Buffer): Buffer {
  const slot = slotOffset(writtenLayout, writtenLayout.apmpiSlot);
  const offset = Number(log.readBigUInt64LE(slot));
  const parts = [];
  for (let at = offset; at < log.length; ) {
    const { buffer, engine } = Object(inflateSync(log.subarray(at), { info: true }));
    parts.push(buffer);
    at += engine.bytesWritten;
  }
  const changed = Buffer.concat([log.subarray(0, offset), deflateSync(change(Buffer.concat(parts)), { level: 1 })]);
  changed.writeBigUInt64LE(BigInt(changed.length - offset), slot + 8);
  return changed;
}

/** Calls of one function from one place, all of one size. Times are whole nanoseconds. */
export interface MadeCall extends Partial<Pick<DetailCounter, "role" | "peer" | "wildcard" | "failed">> {
  readonly call: string;
  readonly count: number;
  readonly nanoseconds: number;
  readonly waitNanoseconds?: number;
  readonly bytes?: number;
  readonly frames?: readonly Frame[];
  readonly regions?: readonly string[];
}

export interface MadeRank {
  readonly host?: string;
  readonly calls: readonly MadeCall[];
  readonly counters?: readonly { name: string; total: number; max: number }[];
}

/** Each region, and each rank, computes for this long besides what is inside it. */
const ownSeconds = 0.25;

function addRegions(draft: Draft, rank: number, calls: readonly MadeCall[]): number {
  const rows = new Map<number, { inside: number; mpiSeconds: number; direct: number }>();
  for (const { regions = [], nanoseconds } of calls) {
    const ids = regions.map((_, depth) => draft.regionAt(regions.slice(0, depth + 1)));
    for (const [depth, id] of ids.entries()) {
      const row = rows.get(id) ?? { inside: 0, mpiSeconds: 0, direct: 0 };
      if (!rows.has(id)) for (const outer of ids.slice(0, depth)) Object(rows.get(outer)).inside++;
      rows.set(id, row);
      row.mpiSeconds += nanoseconds / 1e9;
      if (depth === ids.length - 1) row.direct += nanoseconds / 1e9;
    }
  }
  for (const [region, { inside, mpiSeconds, direct }] of rows) {
    const seconds = (inside + 1) * ownSeconds + mpiSeconds;
    draft.regions.add({ rank, region, count: 3, seconds, exclusiveSeconds: ownSeconds + direct, mpiSeconds });
  }
  return rows.size;
}

function addCall(draft: Draft, rank: number, made: MadeCall): DetailCounter {
  const { role = "call", peer = -1, count, bytes: size = 0 } = made;
  const [id, seconds, bytes] = [draft.functionId(made.call), made.nanoseconds / 1e9, count * size];
  const waitSeconds = Math.min(seconds, (made.waitNanoseconds ?? 0) / 1e9);
  const waitCount = waitSeconds > 0 ? 1 : 0;
  const moved = { sentBytes: role === "receive" ? 0 : bytes, receivedBytes: role === "send" ? 0 : bytes };
  const metrics = { count, seconds, minSeconds: seconds / count, maxSeconds: seconds / count, waitSeconds, ...moved };
  const path = draft.pathId(id, made.frames ?? [], draft.regionAt(made.regions ?? []));
  draft.calls.add({ rank, function: id, waitCount, ...metrics });
  draft.pathRanks.add({ rank, path, count, seconds, waitSeconds });
  draft.addToPath(path, metrics);
  const sizeClass = sizeClassOf(size);
  if (role !== "call") draft.sizes.add({ rank, function: id, firstClass: sizeClass, lastClass: sizeClass, count });
  if (role === "send") draft.peers.add({ rank, peer, sentCount: count, sentBytes: bytes });
  const sizes = { bytes, minBytes: size, maxBytes: size, sumOfSquaredBytes: bytes * size };
  const flags = { wildcard: made.wildcard ?? false, failed: made.failed ?? false, completedBy: -1 };
  return {
    function: id,
    path,
    role,
    peer,
    communicatorSize: 2,
    count,
    seconds,
    waitCount,
    waitSeconds,
    ...sizes,
    ...flags,
  };
}

/** A run with its detail, as the probe would have recorded these calls. `null` is a rank that was not recorded. */
export function madeRun(ranks: readonly (MadeRank | null)[], run: Partial<RunInfo> = {}): Run {
  const draft = new Draft({ path: "made-up", watch: {} });
  draft.expectRanks(ranks.length);
  const details = ranks.flatMap((made, rank) => {
    if (!made) return [];
    const lifecycle = ["MPI_Init", "MPI_Finalize"].map((call) => ({ call, count: 1, nanoseconds: 1e6 }));
    const counters = [...lifecycle, ...made.calls].map((call) => addCall(draft, rank, call));
    const mpiSeconds = made.calls.reduce((sum, { nanoseconds }) => sum + nanoseconds / 1e9, 0);
    const wallSeconds = mpiSeconds + (addRegions(draft, rank, made.calls) + 1) * ownSeconds;
    const host = draft.hostId(made.host ?? "node");
    draft.setRank(rank, { host, wallSeconds, mpiSeconds, initSeconds: 1e-3, finalizeSeconds: 1e-3 });
    for (const { name, ...metrics } of made.counters ?? [])
      draft.counters.add({ rank, name: draft.nameId(name), ...metrics });
    return [{ rank, counters }];
  });
  const status = draft.settleRanks("it was not recorded");
  const profile = draft.finish({ tool: "rankscope", command: "./app", startedAt: 1.8e9, status, ...run });
  return runOf(profile, async function* () {
    yield* details;
  });
}

/** A profile that has every table, and names that a spreadsheet would run. */
export function fullProfile(): Profile {
  const frames = [{ symbol: 'f<"a",\n>', file: "/src/ü.c", line: 7, module: "app", offset: 2 ** 33 }];
  const send = { call: "MPI_Send", role: "send", peer: 1, count: 2, nanoseconds: 5e8, bytes: 2_400_000_000 } as const;
  const counters = [{ name: "-2+3", total: -5, max: 1 }];
  const { profile } = madeRun(
    [
      { host: "@alpha", calls: [{ ...send, frames, regions: ["=SUM(A1)", 'in,"ner'] }], counters },
      { calls: [{ call: "MPI_Recv", role: "receive", peer: 0, count: 2, nanoseconds: 1e9, bytes: 2_400_000_000 }] },
      null,
    ],
    { command: "=cmd|' /c calc'!A1", mpi: "Some MPI 1.0", waitMethod: "estimated", exitStatus: 0 },
  );
  const stripped = {
    symbol: null,
    file: null,
    line: null,
    module: "lib;x.so",
    offset: 300,
    functionOffset: 256,
    installed: true as const,
  };
  const members = [{ first: 2, count: 3, stride: -1 }];
  profile.ranks.cpuSet[0] = 0;
  return {
    ...profile,
    cpuSets: [[0, 1, 2, 3, 8]],
    hostCpus: [16, Number.NaN],
    names: [...profile.names, "cells", "__proto__"],
    paths: profile.paths?.map((path) => ({ ...path, sizes: [{ maxBytes: 2 ** 32, count: 2, seconds: 0.5 }] })) ?? null,
    communicators: [{ name: "+world", size: 3, count: 4, seconds: 1.5, members, remoteMembers: null, madeAt: 2 }],
    regionValues: tableOf(regionValueSchema, [
      { row: 1, name: 1, value: 12 },
      { row: 1, name: 2, maximised: 1, value: -3 },
    ]),
    waits: tableOf(waitSchema, [{ path: 2, rank: 0, peer: 1, sending: 1, waitSeconds: 0.25 }]),
    leaks: tableOf(leakSchema, [{ rank: 1, kind: 2, count: 9 }]),
    fileNames: ['=out, "1".h5'],
    files: tableOf(fileSchema, [{ rank: 1, name: 0, writeCount: 2, writeBytes: 16, seconds: 0.5, path: 2 }]),
    samples: {
      periodSeconds: 0.01,
      stacks: [
        {
          frames: [stripped, ...frames],
          state: "running",
          mainThread: true,
          region: 1,
          after: 2,
          samples: 75,
          seconds: 0.75,
        },
        { frames, state: "blocked", mainThread: false, region: -1, after: -1, samples: 25, seconds: 0.25 },
      ],
      stackRanks: tableOf(stackRankSchema, [
        { stack: 0, rank: 0, seconds: 0.5 },
        { stack: 1, rank: 0, seconds: 0.25 },
        { stack: 0, rank: 1, seconds: 0.25 },
      ]),
      threads: tableOf(threadSchema, [
        { rank: 0, thread: 0, cpuSeconds: 1, workSeconds: 0.5, idleSeconds: 0, mpiSeconds: 0.5 },
        { rank: 0, thread: 1, cpuSeconds: 0, workSeconds: 0, blockedSeconds: 0.25 },
        { rank: 1, thread: 0, cpuSeconds: 1.25, workSeconds: 0.25, mpiSeconds: 1 },
      ]),
    },
    activity: { bins: 2, binSeconds: 0.5, shares: Uint8Array.of(0, 250, 33, 255, 255, 255) },
  };
}

const functions = [
  ...["MPI_Send", "MPI_Isend"].map((call) => ({ call, role: "send" as const })),
  { call: "MPI_Recv", role: "receive" as const },
  ...["MPI_Allreduce", "MPI_Iallreduce", "MPI_Scan"].map((call) => ({ call, role: "transfer" as const })),
  ...["MPI_Barrier", "MPI_Waitall", "MPI_Win_fence"].map((call) => ({ call, role: "call" as const })),
];

/** Runs of up to four ranks, whose names come from `text`. */
export function anyRun(text: fc.Arbitrary<string>): fc.Arbitrary<Run> {
  const frame = fc.record({ symbol: text, file: text, line: fc.integer({ min: 1, max: 9999 }) });
  const size = fc.oneof(fc.nat(2000), fc.constantFrom(256, 257, 8192, 262145, 2 ** 20, 2 ** 20 + 1, 2_400_000_000));
  const call = (ranks: number) =>
    fc
      .record({
        kind: fc.constantFrom(...functions),
        peer: fc.nat(ranks - 1),
        count: fc.integer({ min: 1, max: 5000 }),
        nanoseconds: fc.integer({ min: 1, max: 2e9 }),
        waitNanoseconds: fc.nat(1e6),
        bytes: size,
        frames: fc.array(
          frame.map((known) => ({ ...known, module: null, offset: null })),
          { maxLength: 3 },
        ),
        regions: fc.array(fc.oneof(fc.constantFrom("a", "b"), text), { maxLength: 3 }),
      })
      .map(({ kind, ...made }) => ({ ...kind, ...made, bytes: kind.role === "call" ? 0 : made.bytes }));
  const counter = fc.record({ name: text, total: fc.integer(), max: fc.nat() });
  const counters = fc.uniqueArray(counter, { maxLength: 2, selector: ({ name }) => name });
  const rank = (ranks: number) => fc.record({ host: text, calls: fc.array(call(ranks), { maxLength: 6 }), counters });
  const others = (ranks: number) => fc.array(fc.option(rank(ranks)), { minLength: ranks - 1, maxLength: ranks - 1 });
  const info = fc.record({ command: text, waitMethod: fc.constantFrom("estimated" as const, "probed" as const) });
  return fc
    .integer({ min: 1, max: 4 })
    .chain((ranks) => fc.tuple(rank(ranks), others(ranks), info))
    .map(([first, rest, run]) => madeRun([first, ...rest], run));
}

export const plainText = fc.stringMatching(/^[a-zé][a-z0-9_.é<&]{0,8}$/);

const syntax = [
  '"',
  "\n",
  "\r\n",
  "\t",
  " => ",
  " : ",
  ",",
  "=1+1",
  "@x",
  "]",
  "[{",
  "</value>",
  "MPI_Send()",
  "\\",
  "\0",
];
const words = [".TAU application", "[UNWIND] x", "[SAMPLE]", "[THROTTLED]", "Message size sent to node 9", "__proto__"];
/** Text that some format would take for its own syntax. */
export const hostileText = fc
  .array(fc.oneof(fc.constantFrom(...syntax, ...words), fc.string({ unit: "grapheme", minLength: 1, maxLength: 2 })), {
    minLength: 1,
    maxLength: 3,
  })
  .map((parts) => parts.join(""));
