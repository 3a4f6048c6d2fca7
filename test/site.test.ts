/** `env --site`: every job of every user is recorded, silently, where only that user and the operators can read it. */
import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { collect, query } from "../src/index.ts";
import { type Cluster, canMount, startCluster } from "./support/cluster.ts";
import { cli, execute, launch, mpich, mpis, openmpi, politeEnvironment, rankscope, scratch } from "./support/mpi.ts";
import { expectRing, hostFiles, jobsOf, ring } from "./support/ring.ts";

const isRoot = process.getuid?.() === 0;
const ringLine = (mpi, ranks = 2) => launch(mpi, ranks, [ring(mpi)]).join(" ");
const undisturbed = { status: 0, stdout: "ring of 2\n", stderr: "" };

/** Makes a site. `shell` runs lines after the site's file has been read. */
async function newSite(flags = [], name = "runs") {
  const base = scratch();
  const [folder, file] = [join(base, name), join(base, "rankscope")];
  const made = await rankscope(["env", "--site", folder, "--operators", `${process.getgid()}`, ...flags]);
  expect(made.status, made.stderr).toBe(0);
  writeFileSync(file, made.stdout);
  const shell = (lines, options = {}) => execute(["sh", "-euc", `. "$0"; ${lines}`, file], options);
  return { base, folder, file, shell, own: join(folder, `${process.getuid()}`) };
}

test("jobs of either MPI are recorded without a word, and never traced", async () => {
  const { shell, own } = await newSite([], "it's here");
  const env = { ...politeEnvironment(mpich), RANKSCOPE_TRACE: "1", RANKSCOPE_PROBE_WAITS: "1" };
  for (const mpi of mpis) expect(await shell(ringLine(mpi), { env })).toMatchObject(undisturbed);
  const jobs = await jobsOf(own);
  expect(jobs.map(({ waitMethod }) => waitMethod)).toEqual(["estimated", "estimated"]);
  for (const { path } of jobs) await expectRing(path, 2);
});

test("programs without MPI leave nothing behind, and reading the file twice changes nothing", async () => {
  const { shell, folder } = await newSite();
  const lines = 'before=$(env); . "$0"; [ "$before" = "$(env)" ]; ls / | sort >/dev/null; python3 -c "print(1)"';
  expect(await shell(lines, { env: { SLURM_EXPORT_ENV: "NONE" } })).toMatchObject({
    status: 0,
    stdout: "1\n",
    stderr: "",
  });
  expect(readdirSync(folder)).toEqual([]);
});

test("a user can opt out, before or after the file is read", async () => {
  const { shell, folder } = await newSite();
  expect((await shell("env", { env: { RANKSCOPE_OPT_OUT: "1" } })).stdout).not.toMatch(/LD_PRELOAD|RANKSCOPE_SITE/);
  expect(await shell(`RANKSCOPE_OPT_OUT=1 ${ringLine(openmpi)}`)).toMatchObject(undisturbed);
  expect(readdirSync(folder)).toEqual([]);
});

test("`run` records into its own folder, and the site's options do not hold for it", async () => {
  const { shell, folder, own } = await newSite(["--exclude", "p2p"]);
  const cwd = scratch();
  const run = `${cli} run -q --trace -o mine -- ${ringLine(openmpi)}`;
  expect(await shell(run, { cwd })).toMatchObject(undisturbed);
  expect((await expectRing(join(cwd, "mine"), 2)).run.waitMethod).toBe("traced");
  expect(readdirSync(folder)).toEqual([]);
  await shell(ringLine(openmpi));
  expect((await rankscope(["export", own, "--to", "json"])).stdout).toMatch(/^(?!.*"MPI_Sendrecv").*"MPI_Barrier"/s);
});

test("sampling is the operators' choice, which does not hold for `run`", async () => {
  const isSampled = async (path) => Boolean((await expectRing(path, 2)).samples);
  const [sampling, plain, cwd] = [await newSite(), await newSite(["--no-sampling"]), scratch()];
  await sampling.shell(ringLine(openmpi));
  await plain.shell(`${ringLine(openmpi)}; ${cli} run -o mine -- ${ringLine(openmpi)}`, { cwd });
  expect(await Promise.all([sampling.own, plain.own, join(cwd, "mine")].map(isSampled))).toEqual([true, false, true]);
});

test("a program without MPI has the same state as elsewhere", async () => {
  const { shell } = await newSite();
  const state = [
    "import glob, signal, threading",
    "thread = threading.Thread(target=signal.pthread_sigmask, args=(signal.SIG_BLOCK, signal.valid_signals()))",
    "thread.start(), thread.join()",
    "print([line for line in open('/proc/self/status') if line.startswith(('SigBlk', 'SigIgn', 'SigCgt'))])",
    "print(sorted(glob.glob('/proc/self/fd/*')))",
  ];
  const [line, env] = ['/usr/bin/python3 -c "$STATE"', { STATE: state.join("\n") }];
  const bare = await execute(["sh", "-c", line], { env });
  expect(bare.stdout).toContain("SigCgt");
  expect(await shell(line, { env })).toEqual(bare);
});

describe("a job is not disturbed", () => {
  test("if the folder is missing, nor is it made again", async () => {
    const { shell, folder } = await newSite();
    expect(await shell(`rmdir ${folder}; ${ringLine(openmpi)}`)).toMatchObject(undisturbed);
    expect(existsSync(folder)).toBe(false);
  });

  test("if the probes are missing when the file is read", async () => {
    const { shell, folder } = await newSite();
    rmSync(`${folder}.probes`, { recursive: true });
    expect(await shell(ringLine(openmpi))).toMatchObject(undisturbed);
  });

  test("if its MPI is of a family that has no probe", async () => {
    const { shell } = await newSite(["--mpicc", mpich.mpicc]);
    expect(await shell(ringLine(openmpi))).toMatchObject(undisturbed);
  });

  test.runIf(canMount).each(["never", "always"])("if the disk is full, with --stage %s (needs root)", async (when) => {
    const { shell, folder } = await newSite(["--stage", when]);
    const fill = `mount -t tmpfs -o size=4k tmpfs ${folder}; echo >${folder}/filler`;
    expect(await shell(`unshare --mount sh -ec '${fill}; ${ringLine(openmpi)}'`)).toMatchObject(undisturbed);
  });
});

test("Lmod loads the module file, and unloads it again", async () => {
  const { base, own } = await newSite(["--modulefile"], "a [b] $c");
  const lines = [
    `. /usr/share/lmod/lmod/init/bash; module use ${base}`,
    `module load rankscope; ${ringLine(openmpi)}; echo "$SLURM_EXPORT_ENV"`,
    'module unload rankscope; echo "$LD_PRELOAD|$RANKSCOPE_SITE|$SLURM_EXPORT_ENV"',
    'RANKSCOPE_OPT_OUT=1 module load rankscope; echo "$LD_PRELOAD"',
  ];
  const env = { LD_PRELOAD: "libm.so.6", SLURM_EXPORT_ENV: "NONE", HOME: scratch() };
  const { stdout, stderr } = await execute(["bash", "-c", lines.join("\n")], { env });
  expect(stdout, stderr).toMatch(/^ring of 2\nLD_PRELOAD,.*RANKSCOPE_SITE.*,NONE\nlibm.so.6\|\|NONE\nlibm.so.6\n$/);
  await expectRing(own, 2);
});

test("what would harm jobs or open a folder that is in use is refused", async () => {
  const [used, open] = [scratch(), scratch()];
  writeFileSync(join(used, "thesis"), "");
  chmodSync(open, 0o777);
  const refusals = [
    [["--site", used], /not an empty folder/],
    [["--site", join(open, "runs")], /Other users can change/],
    [["--site", join(used, "runs"), "--trace"], /--trace cannot be used with --site/],
    [["--site", join(used, "runs"), "--operators", "no such group"], /There is no group/],
    [["--modulefile"], /only with --site/],
  ] as const;
  for (const [words, message] of refusals) {
    const outcome = await rankscope(["env", "--operators", `${process.getgid()}`, ...words]);
    expect(outcome).toMatchObject({ status: 2, stdout: "", stderr: expect.stringMatching(message) });
  }
  expect([statSync(used).mode & 0o7777, readdirSync(used)]).toEqual([0o700, ["thesis"]]);
});

describe.runIf(isRoot && canMount)("ordinary users under Slurm (needs root)", () => {
  // Accounts that every Debian system has. All three get one primary group, as at many centres.
  const [first, second, operator] = [1, 2, 3];
  const [everybody, operators] = [100, 37];
  let cluster: Cluster;
  let file: string;
  let site: string;

  /** Lets other users reach a file below the tests' private folders. */
  function openWayTo(path: string) {
    for (let folder = dirname(path); folder !== tmpdir(); folder = dirname(folder)) chmodSync(folder, 0o755);
    return path;
  }

  function asUser(user: number, lines: string) {
    const groups = user === operator ? `--groups=${operators}` : "--clear-groups";
    const words = ["setpriv", `--reuid=${user}`, `--regid=${everybody}`, groups, "sh", "-c", lines];
    return cluster.start(words, { cwd: "/", env: { HOME: "/", OMPI_MCA_orte_tmpdir_base: undefined } }).ended;
  }

  const submit = (user, umask) =>
    asUser(user, `umask ${umask}; . ${file}; srun --quiet -N2 -n2 --mpi=pmix ${openWayTo(ring(openmpi))}`);

  beforeAll(async () => {
    cluster = await startCluster();
    site = join(openWayTo(cluster.shared), "runs");
    await cluster.startSlurm();
    const made = await cluster.rankscope(["env", "--site", site, "--operators", `${operators}`]).ended;
    expect(made).toMatchObject({ status: 0, stderr: "" });
    file = openWayTo(join(scratch(), "site.sh"));
    writeFileSync(file, made.stdout, { mode: 0o644 });
  });
  afterAll(() => cluster?.stop());

  test("cannot read or spoil each other's runs, and the operators can read them whatever the umask", async () => {
    expect(await submit(first, "077")).toMatchObject(undisturbed);
    // The first user takes the name of the second one's folder, as a link to a folder that all can write to.
    const trap = join(cluster.shared, "trap");
    mkdirSync(join(cluster.disk, "trap"));
    chmodSync(join(cluster.disk, "trap"), 0o777);
    expect((await asUser(first, `ln -s ${trap} ${site}/${second}`)).status).toBe(0);
    expect(await submit(second, "000")).toMatchObject(undisturbed);
    expect(readdirSync(join(cluster.disk, "trap"))).toEqual([]);

    const names = readdirSync(join(cluster.disk, "runs")).filter((name) => name !== `${second}`);
    expect(names.sort()).toEqual([`${first}`, expect.stringMatching(`^${second}-`)]);
    for (const [name, owner, other] of [
      [names[0], first, second],
      [names[1], second, first],
    ] as const) {
      const here = join(cluster.disk, "runs", name);
      const [folder, host] = [here, hostFiles(here)[0]].map((path) => path.replace(cluster.disk, cluster.shared));
      const reading = [`ls ${folder}`, `head -c 1 ${host}`];
      const spoiling = [`echo >>${host}`, `rm -f ${host}`, `mkdir ${folder}/jobs/x`, `mv ${folder} ${site}/moved`];
      const allowedTo = async (user, tries) => {
        const lines = tries.map((line, index) => `(${line}) >/dev/null 2>&1 && echo ${index}`);
        return (await asUser(user, lines.join("\n"))).stdout.split("\n").flatMap((index) => tries[index] ?? []);
      };
      expect(await allowedTo(other, [`ls ${site}`, ...reading, ...spoiling])).toEqual([]);
      expect(await allowedTo(operator, [...reading, ...spoiling])).toEqual(reading);
      expect(await allowedTo(owner, reading)).toEqual(reading);
      expect([...(await expectRing(here, 2)).hosts].sort()).toEqual(["n1", "n2"]);
    }

    // A store gives each job to its owner, and the first user's link leads nowhere.
    const store = scratch();
    expect(await collect(store, [join(cluster.disk, "runs")])).toMatchObject({ added: 2, skipped: [] });
    expect(await query(store, "SELECT user, hosts FROM jobs ORDER BY startedAt")).toEqual([
      { user: "daemon", hosts: 2 },
      { user: "bin", hosts: 2 },
    ]);
  });
});
