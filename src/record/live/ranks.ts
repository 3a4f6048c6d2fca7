/** Reads the state of one process after another. */
import { operationSchema, type RankState, type ThreadState } from "../../model/snapshot.ts";
import { TableBuilder } from "../../model/table.ts";
import { roleOf } from "../../mpi/functions.ts";
import type { Role } from "../../mpi/role.ts";
import { Catalog } from "../decode/catalog.ts";
import type { Job } from "../find/folder.ts";
import type { HostProcess } from "../host/host-file.ts";
import { isAlive, isInCall, lastTicks } from "../host/liveness.ts";
import { processFlag, processState, textTopic } from "../layout/host.ts";
import { communicator, thread } from "../layout/state.ts";
import { CommunicatorIndex } from "./communicators.ts";
import { OperationReader } from "./operations.ts";
import { longestCallSeconds, Traffic } from "./traffic.ts";

const stages = Object.keys(processState) as RankState["stage"][];
const inexactFlags = processFlag.counterOverflow | processFlag.peerOverflow | processFlag.outOfSpace;
/** A thread is polling while its last empty poll is this recent, or recent beside how long it has been at it. */
const [pollSeconds, pollShare] = [0.5, 0.25];

/** What the threads of a process are read against. */
interface Reading {
  readonly process: HostProcess;
  readonly alive: boolean;
  readonly seenUntil: number;
  readonly operations: OperationReader;
}

export class RankReader {
  readonly catalog = new Catalog();
  readonly communicators = new CommunicatorIndex(this.catalog);
  readonly traffic = new Traffic(this.catalog, this.communicators);
  readonly operations = new TableBuilder(operationSchema);
  private readonly roles: (Role | undefined)[] = [];
  private readonly job: Job;

  constructor(job: Job) {
    this.job = job;
  }

  /** `now` is when the process's file was read. */
  read(process: HostProcess, host: number, now: number): RankState {
    const { file, info } = process;
    const { communicators, traffic } = this;
    const collectives = process.refs(communicator).map((ref) => ({
      communicator: communicators.of(file, ref),
      count: file.u64(ref, communicator.at.collectives),
    }));
    const alive = isAlive(this.job, process, now);
    const seenUntil = process.timeOf(lastTicks(this.job, process));
    const operations = new OperationReader(process, this);
    const reading = { process, alive, seenUntil, operations };
    const threads = currentThreads(process).map((ref) => this.readThread(reading, ref));
    const firstCall = traffic.collectiveCalls.length;
    traffic.add(process);
    const paused = info.pausedTicks > 0 || info.pausedSince > 0;
    return {
      stage: stages[info.state] ?? "running",
      host,
      alive,
      seenUntil,
      abortCode: info.abortCode,
      exact:
        !paused && !(info.flags & inexactFlags) && process.texts(textTopic.excluded).every(({ length }) => !length),
      hiddenThreads:
        (info.flags & processFlag.threadMultiple) !== 0 &&
        !(info.programThreads > 0 && info.programThreads <= threads.length),
      threads,
      firstOperation: operations.firstRow,
      endOperation: this.operations.length,
      collectives,
      firstCall,
      endCall: traffic.collectiveCalls.length,
    };
  }

  private readThread(reading: Reading, ref: number): ThreadState {
    const { process, alive, seenUntil, operations } = reading;
    const { file, info } = process;
    const pathRef = file.u32(ref, thread.at.path);
    const path = this.catalog.pathId(file, pathRef);
    const called = path < 0 ? -1 : this.catalog.functionOf(path);
    const name = this.catalog.functionNames[called] ?? "";
    this.roles[called] ??= roleOf(name);
    const role = this.roles[called];
    const timeAt = (at: number): number =>
      process.timeOf(Math.max(file.u64(ref, at), info.initLeft || info.initEntered));
    const [left, polled] = [timeAt(thread.at.left), timeAt(thread.at.polled)];
    const inCall = isInCall(file, ref);
    const pollsNow = polled > left && seenUntil - polled <= Math.max(pollSeconds, pollShare * (polled - left));
    if (role?.kind === "poll" && (inCall || pollsNow)) {
      return {
        place: "polling",
        path,
        since: left,
        longestSeconds: 0,
        awaits: operations.ofCall(ref, path, role),
      };
    }
    if (!inCall) return { place: "outside", path, since: Math.max(left, polled), longestSeconds: 0, awaits: [] };
    // The heartbeat lies before the slot in the file. So a call that began before it was whole when it was read.
    const whole = !alive || file.u64(ref, thread.at.entered) <= info.heartbeat;
    // A callback's calls may be answered by the callbacks of ranks that seem to be blocked.
    const awaits = role && whole && !file.u8(ref, thread.at.nested) ? operations.ofCall(ref, path, role) : [];
    const longestSeconds = awaits.length > 0 ? longestCallSeconds(process, pathRef) : 0;
    return { place: "inside", path, since: timeAt(thread.at.entered), longestSeconds, awaits };
  }
}

/** The `thread` records of those that could call MPI next. */
function currentThreads(process: HostProcess): readonly number[] {
  const { file, info } = process;
  const { tid, nested, entered } = thread.at;
  const living = process
    .refs(thread)
    .filter((ref) => file.i32(ref, tid) !== 0 && (!file.u8(ref, nested) || isInCall(file, ref)));
  if (living.length < 2 || info.flags & processFlag.threadMultiple) return living;
  const inCalls = living.filter((ref) => isInCall(file, ref));
  const candidates = inCalls.length > 0 ? inCalls : living;
  return [candidates.reduce((latest, ref) => (file.u64(ref, entered) > file.u64(latest, entered) ? ref : latest))];
}
