/** What `predict` says, against runs in which the change was made. */
import { join } from "node:path";
import { medianOf } from "../../src/analysis/spread.ts";
import { type Proposal, predict, type Run } from "../../src/index.ts";
import { formatRatio, formatSeconds } from "../../src/model/units.ts";
import { canMount, startCluster } from "../../test/support/cluster.ts";
import { compile, launch, openmpi, rankscope, root } from "../../test/support/mpi.ts";
import { type Choice, errorOf, printHead, printRow, record, spinning, wallSecondsOf } from "./runs.ts";

const program = (): string => compile(openmpi, "findings/changes.c", [`-I${join(root, "include")}`]);

/** `made` holds the arguments with which the program makes the change itself. */
const changes: readonly { options: string; proposal: Proposal; made: string }[] = [
  { options: "no change", proposal: {}, made: "1 1 1 0" },
  { options: "`--faster solve=2`", proposal: { faster: { solve: 2 } }, made: "0.5 1 1 0" },
  {
    options: "`--faster solve=8`, which makes the other rank the slower",
    proposal: { faster: { solve: 8 } },
    made: "0.125 1 1 0",
  },
  { options: "`--faster output=4`, off the critical path", proposal: { faster: { output: 4 } }, made: "1 0.25 1 0" },
  { options: "`--faster packing=4`, a region", proposal: { faster: { packing: 4 } }, made: "1 1 0.25 0" },
  { options: "`--balance`", proposal: { balance: true }, made: "1 1 1 1" },
  { options: "`--balance --faster solve=2`", proposal: { balance: true, faster: { solve: 2 } }, made: "0.5 1 1 1" },
];

async function printPrediction(
  label: string,
  before: Run,
  proposal: Proposal,
  after: Run,
  tolerance: number,
): Promise<void> {
  const { measuredSeconds, predictedSeconds } = await predict(before, proposal);
  const real = wallSecondsOf(after);
  printRow(
    label,
    ...[measuredSeconds, predictedSeconds, real].map(formatSeconds),
    errorOf(predictedSeconds, real, tolerance),
  );
}

export async function measureChanges(isChosen: Choice): Promise<void> {
  printHead("Change", "Before", "Predicted", "After", "Error");
  const solver = (made: string): Promise<Run> => record(launch(openmpi, 2, [program(), "work", ...made.split(" ")]));
  const before = await solver("1 1 1 0");
  for (const { options, proposal, made } of changes) {
    if (isChosen(options)) await printPrediction(options, before, proposal, await solver(made), 0.05);
  }
}

/** Two ranks in two network namespaces talk over TCP, first freely, and then through a token bucket at each end. */
export async function measureLink(isChosen: Choice): Promise<void> {
  if (!canMount) return console.log("The limited link is left out, since this user may not make network namespaces.");
  printHead("Program and link", "Before", "Predicted", "After", "Error");
  const cluster = await startCluster();
  const limit = async (queue: string): Promise<void> => {
    for (const host of ["n1", "n2"]) {
      const { status, stderr } = await cluster.on(host, `PATH=$PATH:/usr/sbin tc qdisc replace dev eth0 root ${queue}`);
      if (status !== 0) throw new Error(`The link could not be limited: ${stderr}`);
    }
  };
  try {
    for (const pattern of ["halo", "pingpong", "allreduce", "alltoall", "bcast"].filter(isChosen)) {
      const job = [...cluster.launcher(openmpi), "--map-by", "node", "-n", "2", program(), pattern];
      const run = (): Promise<Run> => record(job, (words) => cluster.rankscope(words, { env: spinning }).ended);
      await limit("pfifo");
      const before = await run();
      for (const megabits of [200, 800]) {
        await limit(`tbf rate ${megabits}mbit burst 16kb latency 100ms`);
        await printPrediction(
          `${pattern}, ${megabits} Mbit/s`,
          before,
          { bytesPerSecond: (megabits * 1e6) / 8 },
          await run(),
          0.15,
        );
      }
    }
  } finally {
    await cluster.stop();
  }
}

export async function measureSpeed(): Promise<void> {
  printHead("Command", "Calls", "Time", "Over `report`");
  // Without a finding `report` replays the trace only once, which is the harder case.
  const { path, replay } = await record(launch(openmpi, 2, [program(), "steps"]));
  const commands = ["report", "predict --latency 1us", "predict --balance"];
  const times = commands.map((): number[] => []);
  for (let round = 0; round < 5; round++) {
    for (const [index, command] of commands.entries()) {
      const started = performance.now();
      await rankscope([...command.split(" "), path]);
      times[index].push((performance.now() - started) / 1000);
    }
  }
  for (const [index, command] of commands.entries()) {
    printRow(
      `\`${command}\``,
      replay?.summary.calls ?? 0,
      formatSeconds(medianOf(times[index])),
      formatRatio(medianOf(times[index]) / medianOf(times[0])),
    );
  }
}
