/** The exported tables and their columns. Names are a promise to users' scripts: add to them, never rename. */
import { forEachMetric } from "../../model/metrics.ts";
import { leakKinds } from "../../model/profile.ts";
import { sampleStates } from "../../model/samples.ts";
import { boolean, choice, count, integer, list, map, maybe, number, type RowOf, record, text } from "./fields.ts";

const rank = integer("A rank of MPI_COMM_WORLD");
const rankOrAll = maybe(integer("A world rank; null for the sum over ranks, from sources that hold nothing finer"));
const peer = maybe(integer("The partner's world rank; null for a process outside the world"));
const path = integer("An id of `paths`");
const mpiFunction = text("As in C: MPI_Send");
const calls = maybe(count("Calls that returned"));
const seconds = maybe(number("Time in these calls"));
const minSeconds = maybe(number("The shortest call"));
const maxSeconds = maybe(number("The longest call"));
const waitCount = maybe(count("Calls that waited"));
const waitSeconds = maybe(number("The part of the time spent waiting for a partner"));
const sentBytes = maybe(count("Bytes sent"));
const receivedBytes = maybe(count("Bytes that arrived"));
const maxBytes = count("The largest size of the class");
const rankRanges = list(record({ first: integer(), count: integer(), stride: integer() }));
const frames = list(
  record({
    symbol: maybe(text()),
    file: maybe(text()),
    line: maybe(integer()),
    module: maybe(text()),
    offset: maybe(count()),
    functionOffset: maybe(count("Without a symbol: the offset at which the function starts")),
    installed: maybe(boolean("True where a package manager installed the module")),
    package: maybe(text("The Python package that the module is part of")),
  }),
  "The user's innermost frame first",
);
const fieldOfUnit = { seconds: number, bytes: count, count: integer };

export const runFields = {
  command: maybe(text("The command line")),
  mpi: maybe(text("The MPI library and its version")),
  ranks: integer("The size of MPI_COMM_WORLD"),
  status: choice(["complete", "running", "incomplete"], "Whether every rank reached MPI_Finalize"),
  waitMethod: maybe(choice(["estimated", "probed", "traced"], "How waiting was found")),
  tool: maybe(text("The tool that measured the run")),
  startedAt: maybe(number("Seconds since 1970 at which the first rank returned from MPI_Init")),
  exitStatus: maybe(integer("The job's exit status")),
  dataAgeSeconds: maybe(number("The most that the metrics of a job that has not ended well lag behind")),
  probeSecondsPerCall: maybe(number("The probe's estimate of what it adds to one call")),
  region: maybe(text("The region that the profile was narrowed to")),
  focus: maybe(text("The function that the profile was narrowed to")),
  samplePeriodSeconds: maybe(number("The CPU time between two samples of a thread")),
};

export const tableFields = {
  notes: {
    kind: text("A short name for the kind of note"),
    message: text("What a reader of the numbers must know"),
    ranks: maybe(list(integer(), "The ranks that it concerns")),
  },
  hosts: { name: text("The host's name"), cpus: maybe(integer("CPUs that it has online")) },
  ranks: {
    rank,
    host: maybe(text("A name of `hosts`")),
    finalized: maybe(boolean("The rank reached MPI_Finalize")),
    wallSeconds: maybe(number("From the return of MPI_Init to the entry of MPI_Finalize")),
    mpiSeconds: maybe(number("The part of the wall time in which any thread was in MPI")),
    waitSeconds,
    recorded: maybe(boolean("False for a rank of which the source holds nothing")),
    ...forEachMetric((_, { unit, about }) => maybe(fieldOfUnit[unit](about))),
    cpus: maybe(text("The CPUs that the rank was allowed to run on, such as 0-3,8")),
  },
  calls: {
    rank: rankOrAll,
    function: mpiFunction,
    count: calls,
    seconds,
    minSeconds,
    maxSeconds,
    waitCount,
    waitSeconds,
    sentBytes,
    receivedBytes,
  },
  paths: {
    id: integer("What other tables call this path"),
    function: mpiFunction,
    frames,
    count: calls,
    seconds,
    waitSeconds,
    sentBytes,
    receivedBytes,
    minSeconds,
    maxSeconds,
    emptyCount: maybe(count("Polls that found nothing")),
    emptySeconds: maybe(number("Time in polls that found nothing")),
    regions: maybe(list(text(), "The regions that the calls ran in, outermost first")),
    sizes: maybe(list(record({ maxBytes, count: calls, seconds }), "The calls by size class")),
  },
  pathRanks: { path, rank, count: calls, seconds, waitSeconds },
  stacks: {
    id: integer("What `stackRanks` calls this stack"),
    frames,
    state: choice(sampleStates, "On a CPU, asleep in a system call, or without work in a threading runtime"),
    samples: maybe(count("Samples taken; null where the source measured with timers")),
    seconds: maybe(number("Time outside MPI, summed over ranks and threads; an estimate if it was sampled")),
    mainThread: maybe(boolean("The samples are of the thread that initialised MPI")),
    regions: maybe(list(text(), "The regions that the samples fell in, outermost first")),
    after: maybe(integer("In a traced run, the id of the path of the MPI call that began the compute burst")),
  },
  stackRanks: {
    stack: integer("An id of `stacks`"),
    rank,
    seconds: maybe(number("The stack's time on this rank, summed over threads")),
  },
  threads: {
    rank,
    thread: integer("0 is the main thread"),
    cpuSeconds: maybe(number("User and system time")),
    workSeconds: maybe(number("Running outside MPI, and not idle")),
    idleSeconds: maybe(number("Spinning or asleep in a threading runtime, for want of work")),
    mpiSeconds: maybe(number("Time in MPI")),
    blockedSeconds: maybe(number("Asleep in a system call outside MPI, and not idle")),
    queuedSeconds: maybe(number("Ready to run but without a CPU, inside or outside MPI")),
    probeSeconds: maybe(number("The probe's own work outside the time of MPI calls")),
  },
  peers: {
    rank,
    peer,
    sentCount: maybe(count("Messages sent to the peer")),
    sentBytes,
    receivedCount: maybe(count("Messages received from the peer")),
    receivedBytes,
    sendSeconds: maybe(number("Time in sending to the peer")),
    receiveSeconds: maybe(number("Time in receiving from the peer")),
    waitCount,
    waitSeconds,
  },
  sizes: {
    rank: rankOrAll,
    function: mpiFunction,
    minBytes: count("The smallest size of the class"),
    maxBytes: maybe(count("The largest size of the class; null where it has no upper end")),
    count: maybe(count("Messages")),
    seconds,
  },
  communicators: {
    name: text("The name that MPI or the program gave it"),
    size: maybe(integer("Its number of ranks")),
    count: calls,
    seconds,
    members: maybe({ ...rankRanges, about: "World ranks in the communicator's order, as strided ranges" }),
    remoteMembers: maybe({ ...rankRanges, about: "The other group of an intercommunicator" }),
    madeAt: maybe(integer("The id of the path that made it")),
  },
  regions: {
    rank,
    name: text("The region's own name"),
    parents: list(text(), "The regions around it, outermost first"),
    count: maybe(count("Times that it was begun")),
    seconds: maybe(number("Time in it, with the regions inside")),
    exclusiveSeconds: maybe(number("Time in it, without the regions inside")),
    mpiSeconds: maybe(number("Time in MPI, with the regions inside")),
    values: map(maybe(number()), "The amounts that the program attached to it, by name"),
    waitSeconds,
    sentBytes,
    receivedBytes,
    maximised: maybe(list(text(), "Those of `values` that are a largest amount; the others are sums")),
  },
  counters: {
    rank,
    name: text("The counter's name"),
    total: maybe(number("The sum of all amounts")),
    max: maybe(number("The largest amount")),
  },
  files: {
    rank,
    name: text("The name that the program gave to MPI_File_open"),
    readCount: maybe(count("Reads")),
    readBytes: maybe(count("Bytes read")),
    writeCount: maybe(count("Writes")),
    writeBytes: maybe(count("Bytes written")),
    seconds: maybe(number("Time in all calls on the file, and in waiting for its requests")),
    readSeconds: maybe(number("The part of the time in reads")),
    writeSeconds: maybe(number("The part of the time in writes")),
    openCount: maybe(count("Times that it was opened")),
    collectiveCount: maybe(count("Reads and writes that were collective")),
    minBytes: maybe(count("The smallest read or write")),
    maxBytes: maybe(count("The largest read or write")),
    path: maybe(integer("The id of the path that took the most time on the file")),
  },
  waits: {
    path,
    rank,
    peer,
    sending: boolean("The rank was sending and its receiver was late; else its sender was late"),
    waitSeconds,
  },
  leaks: {
    rank,
    kind: choice(leakKinds, "What was still open at MPI_Finalize"),
    path: maybe(integer("The id of the path that made them")),
    count: maybe(count("How many")),
  },
  activity: {
    rank,
    binSeconds: number("The length of each bin; the first begins at the run's `startedAt`"),
    shares: list(maybe(number()), "The share of each bin spent in MPI; null outside the rank's wall time"),
  },
};

export type TableName = keyof typeof tableFields;
export type TableRow<Name extends TableName> = RowOf<(typeof tableFields)[Name]>;
export type RunRow = RowOf<typeof runFields>;

export const tableNames = Object.keys(tableFields) as readonly TableName[];
