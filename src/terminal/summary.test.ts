import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { gridProfile } from "../../test/support/grid.ts";
import { withSamples } from "../../test/support/samples.ts";
import { reportOf } from "../analysis/report.ts";
import type { Profile } from "../model/profile.ts";
import { screenOf, textWidth, wrap } from "./screen.ts";
import { summaryText } from "./summary.ts";

const grid = `
  0,1,3 MPI_Allreduce solver.c:88:residual<main.c:31 count=500 seconds=4.1 wait=4 sent=4000 received=4000
  2     MPI_Allreduce solver.c:88:residual<main.c:31 count=500 seconds=0.1        sent=4000 received=4000
  0-3   MPI_Sendrecv  halo.c:42:交換<main.c:29        count=500 seconds=0.5        sent=4e8  received=4e8`;

const stacks = `
  0,1,3 4   solver.c:40:smooth<main.c:30
  2     8   solver.c:40:smooth<main.c:30
  0-3   1.4 libblas.so:ddot<solver.c:86:residual<main.c:31`;

const summary = (columns: number, environment = {}, command = "mpirun -n 4 ./app") =>
  summaryText(
    screenOf({ isTTY: true, columns }, environment),
    reportOf(withSamples(gridProfile(grid, { run: { command } }), stacks)),
    "my run",
  );

test("the summary reads as it should", () => {
  expect(summary(100, { NO_COLOR: "1" })).toMatchInlineSnapshot(`
    "mpirun -n 4 ./app
    4 ranks on 1 host, 10.0 s wall time
    MPI takes 36% of the time; the most to gain is 3.00 s, from load imbalance (rank 2, in smooth).

    1. Load imbalance: 3.00 s at stake (30% of the run)
       Rank 2 computes for 9.40 s and the others for 5.40 s; the difference is spent waiting in
       MPI_Allreduce at solver.c:88. Rank 2 spends about 4.00 s more in smooth at solver.c:40.
       An even share would be 6.40 s each; rank 0 has the least, 5.40 s.
       waits in MPI_Allreduce, solver.c:88 in residual ← main.c:31 in main
       Try: Move work from rank 2 to the others. Start with the time in smooth at solver.c:40.

    Time        ███████████████▒▒▒▒▒▒▒░   █ 64% computing  ▒ 30% waiting (estimated)  ░ 6.0% moving data
    In MPI      36%, from 6.0% on rank 2 to 46% on rank 0
    Efficiency  64% = load balance 68% × communication 94%
    Call tree   main → smooth 50%, residual 45%, 交換 5.0%
    Libraries   solver.c 50%, libblas.so 14%

    Outside MPI  times are per rank, estimated from 2,560 samples
    Function    Time  Share     ±   Least    Most  On rank  Where
    smooth    5.00 s    50%  0.8%  4.00 s  8.00 s        2  solver.c:40
    ddot      1.40 s    14%  0.5%  1.40 s  1.40 s        0  ← solver.c:86 in residual

    Functions  times are per rank
    Function       Calls    Time  Share  Waiting   Least    Most  On rank      Sent  Received
    MPI_Allreduce  2,000  3.10 s    31%      97%  100 ms  4.10 s        0  15.6 KiB  15.6 KiB
    MPI_Sendrecv   2,000  500 ms   5.0%       0%  500 ms  500 ms        0  1.49 GiB  1.49 GiB

    Call sites  times are per rank
    Function       Calls    Time  Share  Waiting   Least    Most  On rank  Where
    MPI_Allreduce  2,000  3.10 s    31%      97%  100 ms  4.10 s        0  solver.c:88 in residual
    MPI_Sendrecv   2,000  500 ms   5.0%       0%  500 ms  500 ms        0  halo.c:42 in 交換

    Next: rankscope view 'my run'  # as a web page; more tables: rankscope report --help
    "
  `);
});

test.each([48, 60, 80, 132])("every line fits %i columns, and colour changes no text", (columns) => {
  const plain = summary(columns, { NO_COLOR: "1" });
  expect(Math.max(...plain.split("\n").map(textWidth))).toBeLessThanOrEqual(columns);
  expect(summary(columns)).not.toBe(plain);
  expect(stripVTControlCharacters(summary(columns)).replace(/ +$/gm, "")).toBe(plain);
});

test("a pipe gets no colour and nothing is cut, unless the environment says so", () => {
  expect(screenOf({}, {})).toMatchObject({ colour: false, clips: false });
  expect(screenOf({}, { COLUMNS: "70", FORCE_COLOR: "1" })).toEqual({ width: 70, colour: true, clips: true });
  expect(screenOf({ isTTY: true, columns: 90 }, { TERM: "dumb" })).toMatchObject({ width: 90, colour: false });
});

test("a command cannot steer the terminal", () => {
  expect(summary(100, { NO_COLOR: "1" }, "a\u001b[2Jb\nc")).toContain("a\\x1b[2Jb\\x0ac\n");
});

test("a huge command and a deep call path are cut to the screen", () => {
  const deep = grid.replaceAll("<main.c:31", "<main.c:31".repeat(20_000));
  const report = reportOf(gridProfile(deep, { run: { command: "交換 1 ".repeat(200_000) } }));
  const text = summaryText(screenOf({}, { COLUMNS: "80" }), report, "run");
  expect(Math.max(...text.split("\n").map(textWidth))).toBeLessThanOrEqual(80);
  expect(text).toContain("solver.c:88 in residual ← main.c:31 in main ← …");
});

test("a run without samples says that its computing is unknown, and one with too few names no function", () => {
  const text = (profile: Profile) => summaryText(screenOf({}, {}), reportOf(profile), "run");
  expect(text(gridProfile(grid))).toContain("This run holds no samples, so it cannot show where the program computes.");
  const brief = text(withSamples(gridProfile(grid), "0-3 0.02 solver.c:40:smooth"));
  expect(brief).toContain("The run has 8 samples outside MPI, too few to tell which functions take the time.");
  expect(brief).not.toContain("smooth");
});

test("a summary with several findings and many functions still fits one screen", () => {
  const calls = ["Send", "Recv", "Wait", "Bcast", "Gather"].map(
    (name, at) => `0-3 MPI_${name} a.c:${at} count=1e6 seconds=1 sent=8e6`,
  );
  const functions = calls.map((_, at) => `0-3 0.1 a.c:${at}:f${at}`);
  const report = reportOf(withSamples(gridProfile([grid, ...calls].join("\n")), [stacks, ...functions].join("\n")));
  expect(report.findings.length).toBeGreaterThan(2);
  expect(summaryText(screenOf({}, {}), report, "run").trimEnd().split("\n").length).toBeLessThanOrEqual(40);
});

test("a number stays with its unit and its rank", () => {
  expect(wrap("took 12 ms on rank 3", 5)).toEqual(["took", "12 ms", "on", "rank 3"]);
});
