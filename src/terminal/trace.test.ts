import { expect, it } from "vitest";
import { textTrace } from "../../test/support/traces.ts";
import { replayTrace } from "../analysis/trace/replay.ts";
import { blankProfile } from "../model/blank.ts";
import { traceSection } from "./trace.ts";

async function section(trace) {
  const profile = { ...blankProfile(trace.run), ...trace, paths: trace.paths.map((path) => ({ ...path, region: -1 })) };
  const { summary } = await replayTrace(trace);
  return traceSection({ width: 200, clips: false, colour: false }, summary, profile).join("\n");
}

it("shows waiting, its causes, the critical path, and what is uncertain", async () => {
  const trace = textTrace(
    [
      ["1..1 Irecv:3", "7..8 Send:4 send peer=1", "8..8 Send:4 send peer=1 tag=5"],
      ["1..1 Irecv:3", "1..6.9999 Recv:6 receive peer=0", "9..10 Comm_free:7"],
    ],
    { clock: { method: "initial", uncertaintySeconds: 2e-4 } },
  );
  expect(await section(trace)).toMatchInlineSnapshot(`
    "Trace  6 calls, stored in 0.98 KiB
    waiting        6.00 s summed over ranks: 100% for late senders
    ideal network  would take 9.00 s instead of 10.0 s (efficiency: serialisation 78%, transfer 90%)
    messages       1 message matched; 1 send without a traced receive
    clocks         the hosts' clocks agree within 200 µs at the start; drift since then is unknown; 1 call lengthened by up
                   to 100 µs so that nothing arrives before it was sent

    Root causes  the code that made other ranks wait, and their total waiting time
      Time  Share  Indirect  Ranks  Code (from → to)
    6.00 s   100%        0%      0  MPI_Irecv at app.c:3 → MPI_Send at app.c:4

    Critical path  10.0 s, 70% on rank 0, 30% on rank 1
      Time  Share  Ranks  Code (from → to)
    6.00 s    60%      0  MPI_Irecv at app.c:3 → MPI_Send at app.c:4
    2.00 s    20%      1  MPI_Recv at app.c:6 → MPI_Comm_free at app.c:7
    1.00 s    10%      0  the start → MPI_Irecv at app.c:3
    1.00 s    10%      1  inside MPI_Comm_free at app.c:7"
  `);
});

it("tells apart stretches that lie between the same lines", async () => {
  const trace = textTrace(
    [
      ["2..2 Send:1 send peer=1", "5..5 Send:2 send peer=1"],
      ["0..2 Recv:3 receive peer=0", "2..5 Recv:3 receive peer=0"],
    ].map((lines) => ["0..0 Irecv:9", lines[0], "2..2 Irecv:9", lines[1]]),
  );
  for (const path of trace.paths.filter(({ function: called }) => trace.functions[called].name === "MPI_Send")) {
    const [frame] = path.frames;
    Object.assign(path, { frames: [{ ...frame, line: 50, symbol: "helper" }, frame] });
  }
  expect(await section(trace)).toMatch(
    /3.00 s .* MPI_Send at app.c:50, under app.c:2 in main\n.*2.00 s .*, under app.c:1 in main/,
  );
});
