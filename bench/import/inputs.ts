/** Profiles of a made-up job as other tools would write them: 20 MPI functions and 6 peers on each rank. */
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const calls = `Init Finalize Comm_rank Comm_size Comm_split Comm_dup Comm_free Cart_create Send Recv Isend Irecv Wait
  Waitall Barrier Bcast Reduce Allreduce Allgather Gather`.split(/\s+/);
const steps = [1, 2, 3, 4, 5, 6];

const countOf = (rank: number, call: number): number => (call < 2 ? 1 : 100 + ((rank * 31 + call * 977) % 5000));
const microsecondsOf = (rank: number, call: number): number => 1000 + ((rank * 7919 + call * 104729) % 900_000);
const hostOf = (rank: number): string => `node${rank >> 7}`;
const lines = (items: readonly string[], make: (item: string, index: number) => string): string =>
  items.map((item, index) => `${make(item, index)}\n`).join("");

const attribute = (name: string, value: string): string =>
  `<attribute><name>${name}</name><value>${value}</value></attribute>`;
const metadataOf = (rank: number): string =>
  attribute("Metric Name", "TIME") +
  attribute("Command Line", "./app") +
  attribute("Hostname", hostOf(rank)) +
  attribute("Starting Timestamp", String(1.8e15 + rank)) +
  steps.map((step) => attribute(`TAU_SETTING_${step}`, "off").repeat(3)).join("");

const timerFigures = (rank: number, call: number): string =>
  `${countOf(rank, call)} 0 ${microsecondsOf(rank, call)} ${microsecondsOf(rank, call)}`;
const rootFigures = "1 50000 30000000 60000000";
const eventFigures = (rank: number): string => `${300 + (rank % 7)} 4096 8 1302.666666666667 2193886080`;
const collectiveEvents = ["broadcast", "reduce", "all-reduce", "all-gather"].map((name) => `Message size for ${name}`);

function appendEach(path: string, ranks: number, make: (rank: number) => string): void {
  for (let first = 0; first < ranks; first += 500) {
    const batch = Array.from({ length: Math.min(500, ranks - first) }, (_, offset) => make(first + offset));
    appendFileSync(path, batch.join(""));
  }
}

function writeTau(folder: string, ranks: number): void {
  mkdirSync(folder);
  for (let rank = 0; rank < ranks; rank++) {
    const events = [...collectiveEvents, ...steps.map((step) => `Message size sent to node ${(rank + step) % ranks}`)];
    const text = [
      `${calls.length + 1} templated_functions_MULTI_TIME\n`,
      `# Name Calls Subrs Excl Incl ProfileCalls # <metadata>${metadataOf(rank)}</metadata>\n`,
      `".TAU application" ${rootFigures} 0 GROUP="TAU_DEFAULT" \n`,
      lines(calls, (name, call) => `"MPI_${name}()  " ${timerFigures(rank, call)} 0 GROUP="MPI" `),
      `0 aggregates\n${events.length} userevents\n# eventname numevents max min mean sumsqr\n`,
      lines(events, (name) => `"${name}" ${eventFigures(rank)}`),
    ];
    writeFileSync(join(folder, `profile.${rank}.0.0`), text.join(""));
  }
}

function writeMergedTau(path: string, ranks: number): void {
  const timers = [...calls.map((name) => `MPI_${name}()`), ".TAU application"];
  const definitions =
    lines(timers, (name, id) => `<event id="${id}"><name>${name}</name></event>`) +
    lines(collectiveEvents, (name, id) => `<userevent id="${id}"><name>${name}</name></userevent>`);
  writeFileSync(path, `<profile_xml>\n<definitions thread="*">\n${definitions}</definitions>\n</profile_xml>\n`);
  appendEach(path, ranks, (rank) =>
    [
      `<profile_xml>\n<thread id="${rank}" node="${rank}" context="0" thread="0">\n${metadataOf(rank)}</thread>\n`,
      `<profile thread="${rank}">\n<interval_data metrics="0 ">\n${calls.length} ${rootFigures}\n`,
      `${lines(calls, (_, call) => `${call} ${timerFigures(rank, call)}`)}</interval_data>\n<atomic_data>\n`,
      `${lines(collectiveEvents, (_, id) => `${id} ${eventFigures(rank)}`)}</atomic_data>\n</profile>\n</profile_xml>\n`,
    ].join(""),
  );
}

function writeMpip(path: string, ranks: number): void {
  const sites = calls.slice(2);
  writeFileSync(path, "@ mpiP\n");
  appendEach(path, ranks, (rank) => `@ MPI Task Assignment      : ${rank} ${hostOf(rank)}\n`);
  appendFileSync(path, "@--- MPI Time (seconds) ---\nTask    AppTime    MPITime     MPI%\n");
  appendEach(path, ranks, (rank) => `${rank}         60         30    50.00\n`);
  appendFileSync(path, "@--- Callsites: 18 ---\n ID Lev File/Address        Line Parent_Funct   MPI_Call\n");
  appendFileSync(
    path,
    lines(sites, (name, site) => `${site} 0 main.c ${10 + site} main ${name}`),
  );
  appendFileSync(
    path,
    "@--- Callsite Time statistics (all, milliseconds) ---\nName Site Rank Count Max Mean Min App% MPI%\n",
  );
  for (const [site, name] of sites.entries()) {
    const figures = (rank: number): string => `${countOf(rank, site + 2)}     7.81    0.786  0.00431   5.54   6.28`;
    appendEach(path, ranks, (rank) => `${name.padEnd(17)} ${site} ${rank} ${figures(rank)}\n`);
  }
  appendFileSync(path, "@--- End of Report ---\n");
}

function writeIpm(path: string, ranks: number): void {
  const time = (rank: number, call: number): string => (microsecondsOf(rank, call) / 1e6).toExponential(4);
  const entry = (rank: number, name: string, call: number): string =>
    `<hent key="0BC00100000000000000000800000000" call="MPI_${name}" bytes="896" orank="${(rank + call) % ranks}" ` +
    `region="0" callsite="0" count="${countOf(rank, call)}" tid="0" >${time(rank, call)} 1.0000e-06 1.3828e-05</hent>`;
  writeFileSync(path, "<ipm_job_profile>\n");
  appendEach(path, ranks, (rank) =>
    [
      `<task ipm_version="2.0.6" mpi_rank="${rank}" mpi_size="${ranks}" >\n<host>${hostOf(rank)}</host>\n`,
      '<perf wtime="6.0e+01" mtime="3.0e+01" ></perf>\n<cmdline>./app</cmdline>\n<region label="ipm_noregion" >\n',
      lines(
        calls,
        (name, call) => `<func name="MPI_${name}" count="${countOf(rank, call)}" > ${time(rank, call)} </func>`,
      ),
      `</region>\n<hash>\n${lines(calls, (name, call) => entry(rank, name, call))}</hash>\n</task>\n`,
    ].join(""),
  );
  appendFileSync(path, "</ipm_job_profile>\n");
}

export const inputs = { TAU: writeTau, "TAU merged": writeMergedTau, mpiP: writeMpip, IPM: writeIpm };
