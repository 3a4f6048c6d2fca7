/** A cluster of two hosts in namespaces of its own, for tests that run as root. */
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import {
  cli,
  execute,
  type Mpi,
  mpiEnvironment,
  type Outcome,
  root,
  type Started,
  type StartOptions,
  scratch,
  start,
} from "./mpi.ts";

const namespaces = ["--net", "--uts", "--ipc", "--mount"];
const scripts = join(root, "test/programs/cluster");

/** Whether this user may make namespaces and mount in them. */
export const canMount = spawnSync("unshare", [...namespaces, "--time", "test", "-w", "/dev/fuse"]).status === 0;

export interface Cluster {
  /** A folder that the head and both hosts see through a FUSE mount of their own. */
  readonly shared: string;
  /** The same folder, as the tests see it. */
  readonly disk: string;
  readonly slurmConfiguration: string;
  /** Starts a command on the head. */
  start(command: readonly string[], options?: StartOptions): Started;
  /** Starts `rankscope` with these words on the head. */
  rankscope(words: readonly string[], options?: StartOptions): Started;
  /** Runs a shell line on a host. */
  on(host: string, line: string): Promise<Outcome>;
  /** The words of a launcher that puts two ranks on each host. */
  launcher(mpi: Mpi): string[];
  startSlurm(): Promise<void>;
  stop(): Promise<void>;
}

export async function startCluster(): Promise<Cluster> {
  const folder = scratch();
  const ownProcesses = ["--pid", "--fork", "--kill-child", "--mount-proc"];
  const head = spawn("unshare", [...namespaces, ...ownProcesses, "bash", join(scripts, "hosts.sh"), folder], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(head, "exit");
  await Promise.race([once(head.stdout, "data"), exited.then(() => Promise.reject(new Error("hosts.sh failed")))]);

  const ssh = join(folder, "ssh");
  const enter = [
    "nsenter",
    "-t",
    String(head.pid),
    "--root",
    ...namespaces,
    `--pid=/proc/${head.pid}/ns/pid_for_children`,
  ];
  const env = {
    SLURM_CONF: join(folder, "slurm/slurm.conf"),
    OMPI_MCA_btl: `${mpiEnvironment.OMPI_MCA_btl},tcp`,
    // MPICH over TCP often hangs in Finalize, with or without a profiler, so its ranks talk through System V memory.
    UCX_TLS: "self,sysv",
  };
  const startOnHead: Cluster["start"] = (command, options = {}) =>
    start([...enter, "env", "-C", options.cwd ?? scratch(), ...command], {
      seconds: 150,
      ...options,
      cwd: folder,
      env: { ...env, ...options.env },
    });
  return {
    shared: join(folder, "shared"),
    disk: join(folder, "disk"),
    slurmConfiguration: env.SLURM_CONF,
    start: startOnHead,
    rankscope: (words, options) => startOnHead([process.execPath, cli, ...words], options),
    on: (host, line) => execute([...enter, ssh, host, line]),
    launcher: (mpi) =>
      mpi.name === "openmpi"
        ? [mpi.mpirun, "--mca", "plm_rsh_agent", ssh, "--bind-to", "none", "-H", "n1:2,n2:2"]
        : [mpi.mpirun, "-launcher", "ssh", "-launcher-exec", ssh, "-hosts", "n1:2,n2:2"],
    async startSlurm() {
      const { status, stderr } = await startOnHead(["bash", join(scripts, "slurm.sh"), folder]).ended;
      if (status !== 0) throw new Error(`Slurm did not start: ${stderr}`);
    },
    async stop() {
      head.stdin.end();
      await exited;
    },
  };
}
