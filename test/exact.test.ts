import { describe, expect, test } from "vitest";
import { compile, mpis } from "./support/mpi.ts";
import { casesOf, expectTraffic, tablesFrom } from "./support/tables.ts";

describe.each(mpis)("messages under $name", (mpi) => {
  const run = casesOf(mpi, "exact/messages.c");
  const hasMpi4 = mpi.name === "mpich";

  test("a wildcard Irecv counts what arrived and from whom, whichever form completes it", async () => {
    const tables = await run("forms", 3);
    expectTraffic(tables, { "2>1": [8, 3600] });
    expect(tables.callsOf(1)).toMatchObject({ Irecv: [8, 0, 3600], Wait: [1, 0, 0], Waitsome: [1, 0, 0] });
    const classes = tables.sizes.filter((row) => row.function === "MPI_Irecv").map((row) => [row.maxBytes, row.count]);
    expect(Object.fromEntries(classes)).toEqual({ 128: 1, 256: 1, 512: 3, 1024: 3 });
  });

  test("a message of 2.4 GB and large-count calls are exact", async () => {
    const tables = await run("huge");
    expect(tables.callsOf(0).Send).toEqual([1, 2.4e9, 0]);
    expect(tables.callsOf(1).Recv).toEqual([1, 0, 2.4e9]);
    if (hasMpi4) expect(tables.callsOf(1)).toMatchObject({ Recv_c: [1, 0, 1200], Allgatherv_c: [1, 20, 32] });
  });

  test("MPI_PROC_NULL and a cancelled receive are calls that move nothing", async () => {
    const tables = await run("nobody", 1);
    const once = [1, 0, 0];
    expect(tables.callsOf(0)).toMatchObject({
      Send: once,
      Recv: once,
      Isend: once,
      Irecv: [2, 0, 0],
      Sendrecv: once,
      Mrecv: once,
    });
    expect([tables.peers, tables.sizes, tables.leaks]).toEqual([[], [], []]);
  });

  test("persistent requests count at each start", async () => {
    const tables = await run("persistent");
    expectTraffic(tables, { "0>1": [8, 320], "1>0": [8, 320] });
    expect(tables.callsOf(0)).toMatchObject({ Startall: [5, 200, 200], Start: [6, 120, 120], Send_init: [1, 0, 0] });
    expect(tables.leaks).toEqual([]);
  });

  test.runIf(hasMpi4)("partitioned messages, persistent collectives and Isendrecv count", async () => {
    const tables = await run("partitioned");
    expectTraffic(tables, { "0>1": [4, 1228], "1>0": [1, 28] });
    expect(tables.callsOf(1)).toMatchObject({ Start: [3, 0, 1200], Startall: [3, 72, 72], Isendrecv: [1, 28, 28] });
  });

  test.each([[], ["--trace"]])("freed and truncated receives count, with the sender's bytes %s", async (...flags) => {
    const tables = await run("unsized", 2, { flags });
    expectTraffic(tables, { "0>1": [8, 828], "1>0": [1, 9] });
    expect(tables.callsOf(1).Mrecv).toEqual([1, 0, 106]);
    expect([tables.leaks, tables.notes]).toEqual([[], ""]);
  });

  test.runIf(hasMpi4)("Isendrecv counts its message and not its buffer", async () => {
    const tables = await run("oversized");
    expectTraffic(tables, { "0>1": [1, 8], "1>0": [1, 8] });
    expect(tables.callsOf(1).Isendrecv).toEqual([1, 8, 8]);
    expect(tables.sizes.filter(({ rank }) => rank === 1)).toMatchObject([{ maxBytes: 8, count: 2 }]);
  });

  test("a call that its error handler leaves by an exception or a jump counts, and ends there", async () => {
    const tables = await tablesFrom(mpi, 1, [compile(mpi, "interception/thrown.cpp")]);
    expect(tables.callsOf(0)).toMatchObject({ Send: [3, 0, 0], Comm_get_attr: [3, 0, 0], Bcast: [1, 0, 0] });
    expect(tables.pathsOf("MPI_Send")[0].minSeconds).toBeLessThan(0.1);
  });

  test("peers are world ranks on reordered, Cartesian and intercommunicators", async () => {
    const tables = await run("communicators", 4);
    expectTraffic(tables, { "0>3": [1, 103], "0>1": [1, 101], "1>2": [1, 102] });
    const ofEachRank = (name: string) => [0, 1, 2, 3].map((rank) => tables.callsOf(rank)[name].slice(1));
    expect(ofEachRank("Gather")).toEqual([
      [0, 0],
      [5, 0],
      [0, 10],
      [5, 0],
    ]);
    expect(ofEachRank("Neighbor_alltoall")).toEqual([
      [24, 24],
      [12, 12],
      [12, 12],
      [24, 24],
    ]);
    const mixed = tables.communicators.filter((row) => row.name === "mixed");
    expect(mixed).toMatchObject([{ size: 4, count: 14 }]);
    const members = mixed[0].members?.flatMap(({ first, count, stride }) =>
      Array.from({ length: count }, (_, i) => first + i * stride),
    );
    expect(members).toEqual([1, 3, 0, 2]);
    expect(tables.leaks).toEqual([]);
  });

  test("shared and reused handles of requests, types and communicators are kept apart", async () => {
    const tables = await run("reused");
    expectTraffic(tables, { "0>0": [150, 150], "1>0": [160, 370], "0>1": [160, 520], "1>1": [150, 300] });
    expect(tables.leaks).toEqual([]);
  });

  test("matched probes and Request_get_status count each message once", async () => {
    const tables = await run("matched");
    expectTraffic(tables, { "0>1": [3, 66] });
    expect(tables.callsOf(1)).toMatchObject({
      Mprobe: [1, 0, 0],
      Mrecv: [1, 0, 11],
      Imrecv: [1, 0, 22],
      Irecv: [1, 0, 33],
    });
  });

  test("short-lived threads, and requests that another thread completes, are exact", async () => {
    const tables = await run("threads");
    expectTraffic(tables, { "0>1": [2450, 7000], "1>0": [2450, 7000] });
    expect(tables.callsOf(1)).toMatchObject({ Irecv: [2450, 0, 7000], Waitall: [2400, 0, 0], Wait: [50, 0, 0] });
    for (const rank of tables.ranks) {
      expect(rank.threads).toBeLessThanOrEqual(5);
      expect(rank.mpiSeconds).toBeLessThanOrEqual(rank.wallSeconds ?? 0);
    }
  });

  test("10^8 polls are exact, in bounded memory", async () => {
    const tables = await run("polls", 1);
    expect(tables.callsOf(0).Test).toEqual([1e8, 0, 0]);
    expect(tables.ranks[0].probeBytes).toBeLessThan(100_000);
  });

  test("100,000 pending requests are followed, and 10,000 communicators fold by where they were made", async () => {
    const tables = await run("crowded", 1);
    expectTraffic(tables, { "0>0": [100_000, 100_000] });
    expect(tables.communicators.map((row) => row.count).sort()).toEqual([20_000, 210_002]);
  });

  test("a rank that makes no call of its own leaves the others as they are", async () => {
    const tables = await run("idle", 3);
    expect(Object.keys(tables.callsOf(0)).sort()).toEqual(["Finalize", "Init"]);
    expectTraffic(tables, { "1>2": [1, 20], "2>1": [1, 20] });
  });

  test("at a table's limit detail folds, totals stay exact, and a note says so", async () => {
    const [whole, folded] = [await run("reused"), await run("reused", 2, { env: { RANKSCOPE_LIMIT: "3" } })];
    for (const rank of [0, 1]) expect(folded.callsOf(rank)).toEqual(whole.callsOf(rank));
    expect(folded.notes).toMatch(/limit/);
    expect(whole.notes).not.toMatch(/limit/);
  });

  test("excluded functions are left out, and the requests that they complete still count", async () => {
    const tables = await run("forms", 3, { flags: ["--exclude", "poll,MPI_Waitall"] });
    expectTraffic(tables, { "2>1": [8, 3600] });
    expect(
      Object.keys(tables.callsOf(1))
        .filter((name) => /Wait|Test/.test(name))
        .sort(),
    ).toEqual(["Wait", "Waitany", "Waitsome"]);
  });
});

describe.each(mpis)("transfers under $name", (mpi) => {
  const run = casesOf(mpi, "exact/transfers.c");

  test("collectives in place read only the arguments that are significant", async () => {
    const tables = await run("in_place", 3);
    const everywhere = {
      Allgather: [1, 16, 48],
      Iallgather: [1, 16, 48],
      Alltoall: [1, 48, 48],
      Alltoallv: [1, 48, 48],
      Alltoallw: [1, 48, 48],
      Allreduce: [1, 16, 16],
      Reduce_scatter_block: [1, 48, 16],
      Scan: [1, 16, 16],
    };
    expect(tables.callsOf(1)).toMatchObject({
      ...everywhere,
      Bcast: [1, 16, 0],
      Gather: [1, 16, 48],
      Gatherv: [1, 8, 24],
      Scatter: [1, 48, 16],
      Scatterv: [1, 24, 8],
      Allgatherv: [1, 8, 24],
      Reduce: [1, 16, 16],
      Reduce_scatter: [1, 24, 8],
      Exscan: [1, 16, 16],
    });
    expect(tables.callsOf(0)).toMatchObject({
      ...everywhere,
      Bcast: [1, 0, 16],
      Gather: [1, 16, 0],
      Gatherv: [1, 4, 0],
      Scatter: [1, 0, 16],
      Scatterv: [1, 0, 4],
      Allgatherv: [1, 4, 24],
      Reduce: [1, 16, 0],
      Reduce_scatter: [1, 24, 4],
      Exscan: [1, 16, 0],
    });
    expect(tables.peers).toEqual([]);
  });

  test("one-sided calls count at the origin", async () => {
    const tables = await run("one_sided");
    expect(tables.callsOf(1)).toMatchObject({
      Put: [2, 12, 0],
      Get: [1, 0, 20],
      Accumulate: [1, 28, 0],
      Get_accumulate: [2, 8, 16],
      Fetch_and_op: [1, 8, 8],
      Rget: [1, 0, 36],
    });
    expect([tables.peers, tables.leaks]).toEqual([[], []]);
  });

  test("MPI-IO shows the program's calls alone, and what a read really got", async () => {
    const once = [1, 0, 0];
    const { callsOf, files, calls } = await run("files");
    expect(files[1]).toMatchObject({
      rank: 1,
      name: "data",
      openCount: 1,
      collectiveCount: 1,
      minBytes: 40,
      maxBytes: 100,
    });
    expect(files[1]).toMatchObject({ readCount: 2, readBytes: 90, writeCount: 1, writeBytes: 100 });
    const onFile = calls.filter((call) => call.rank === 1 && /File|Wait/.test(call.function));
    expect(files[1].seconds).toBeCloseTo(
      onFile.reduce((sum, call) => sum + call.seconds, 0),
      6,
    );
    expect(callsOf(1)).toEqual({
      ...Object.fromEntries(
        "Init_thread Comm_rank Comm_size File_open File_sync Barrier Wait File_close Finalize"
          .split(" ")
          .map((name) => [name, once]),
      ),
      File_write_at_all: [1, 100, 0],
      File_iread_at: [1, 0, 40],
      File_read_at: [1, 0, 50],
    });
  });

  test("a split collective is one access, and files past the limit count together", async () => {
    const { files, communicators } = await run("many_files");
    const own = Object.fromEntries(files.filter(({ rank }) => rank === 0).map((row) => [row.name, row]));
    expect(own.shared).toMatchObject({ openCount: 2, readCount: 2, readBytes: 16, writeCount: 2, collectiveCount: 4 });
    expect(own["step-254"]).toMatchObject({ writeCount: 1, writeBytes: 10, collectiveCount: 0 });
    expect(own["(other files)"]).toMatchObject({ openCount: 45, writeCount: 45, writeBytes: 450 });
    expect(communicators.find(({ name }) => name === "MPI_COMM_SELF").count).toBe(900);
  });
});
