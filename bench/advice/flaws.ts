/** Small programs with one flaw each, and the ways to launch them and their twins. */
import { availableParallelism } from "node:os";
import type { FindingKind } from "../../src/index.ts";
import { canMount, startCluster } from "../../test/support/cluster.ts";
import { compile, execute, launch, type Outcome, openmpi, start } from "../../test/support/mpi.ts";
import { spinning } from "./runs.ts";

export interface Setting {
  readonly fixed: boolean;
  readonly size: number;
  /** The words that go before the launcher's. */
  readonly prefix: readonly string[];
}

export interface Flaw {
  readonly kind: FindingKind;
  readonly name: string;
  run(setting: Setting): Promise<Outcome>;
}

const cpus = availableParallelism();

function wordsOf(source: string, name: string, { fixed, size }: Setting): string[] {
  return [compile(openmpi, `findings/${source}`, ["-fopenmp"]), name, fixed ? "fixed" : "flawed", String(size)];
}

function planted(program: string, ranks = 2, before: readonly string[] = []): Flaw["run"] {
  return (setting) =>
    execute([...setting.prefix, ...launch(openmpi, ranks, [...before, ...wordsOf("flaws.c", program, setting)])], {
      env: ranks > cpus ? {} : spinning,
    });
}

/** One rank with two threads, which have two cores unless the launcher's default binding is the flaw. */
function threaded(program: string, isBound = false): Flaw["run"] {
  return (setting) => {
    const hasCores = !isBound || setting.fixed;
    const words = [...(hasCores ? ["--map-by", "slot:PE=2"] : []), ...wordsOf("threads.c", program, setting)];
    const env = { ...spinning, OMP_NUM_THREADS: "2", OMP_PROC_BIND: String(hasCores) };
    return execute([...setting.prefix, ...launch(openmpi, 1, words)], { env });
  };
}

/** Two other processes spin for each CPU while the flawed run lasts. */
async function underLoad(setting: Setting): Promise<Outcome> {
  const spinners = Array.from({ length: setting.fixed ? 0 : 2 * cpus }, () =>
    start(["sh", "-c", "while :; do :; done"]),
  );
  try {
    return await planted("compute")(setting);
  } finally {
    for (const { child } of spinners) child.kill();
    await Promise.all(spinners.map(({ ended }) => ended));
  }
}

async function onTwoHosts(setting: Setting): Promise<Outcome> {
  const cluster = await startCluster();
  try {
    const job = [...cluster.launcher(openmpi), "-n", "4", ...wordsOf("flaws.c", "slow-host", setting)];
    return await cluster.start([...setting.prefix, ...job]).ended;
  } finally {
    await cluster.stop();
  }
}

const flaw = (kind: FindingKind, name: string, run: Flaw["run"]): Flaw => ({ kind, name, run });

export const flaws: readonly Flaw[] = [
  flaw("load-imbalance", "one rank has more work", planted("load-imbalance", 3)),
  flaw("load-imbalance", "ranks take turns", planted("turns")),
  flaw("load-imbalance", "a helper has too little", planted("helper-rank")),
  flaw("load-imbalance", "one rank sets up", planted("set-up-once")),
  flaw("late-sender", "work before a send", planted("late-sender")),
  flaw("late-sender", "a pipeline", planted("pipeline", 4)),
  flaw("late-receiver", "work before a receive", planted("late-receiver")),
  flaw("root-bottleneck", "the root works alone", planted("root-bottleneck", 3)),
  ...(canMount ? [flaw("slow-host", "one of two hosts", onTwoHosts)] : []),
  flaw("small-messages", "one number a message", planted("small-messages")),
  flaw("small-messages", "one number a round trip", planted("round-trips")),
  flaw("frequent-collectives", "one number a call", planted("frequent-collectives")),
  flaw("busy-polling", "polls between work", planted("busy-polling")),
  flaw("small-io", "16 bytes a write", planted("small-io")),
  flaw("serial-io", "one rank prints", planted("serial-io")),
  flaw("idle-threads", "a serial section", threaded("serial")),
  flaw("idle-threads", "an uneven loop", threaded("uneven")),
  flaw("bad-binding", "two threads on a core", threaded("even", true)),
  flaw("bad-binding", "two ranks on a core", (setting) =>
    planted("compute", 2, setting.fixed ? [] : ["taskset", "-c", "0"])(setting),
  ),
  // Half of the ranks stand for one of the two hosts that the advice asks for.
  flaw("oversubscribed", "two ranks a CPU", (setting) => planted("compute", setting.fixed ? cpus : 2 * cpus)(setting)),
  flaw("cpu-contention", "other processes", underLoad),
];
