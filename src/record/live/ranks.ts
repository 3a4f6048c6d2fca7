/** Reads the state of one process after another. */
import { largestOf } from "../../model/lists.ts";
import { operationSchema, type RankState, type ThreadState } from "../../model/snapshot.ts";
import { TableBuilder } from "../../model/table.ts";
import { roleOf } from "../../mpi/functions.ts";
import { DecodedRank, type RankThread } from "../decode/rank.ts";
import type { HostProcess } from "../host/host-file.ts";
import { callbackOf, hasEnded, lifeOf, mayLag } from "../host/liveness.ts";
import { processFlag, processState, textTopic } from "../layout/host.ts";
import { addedCall, communicator, thread } from "../layout/state.ts";
import type { Job } from "../storage/job.ts";
import { SnapshotLists } from "./lists.ts";
import { OperationReader } from "./operations.ts";
import { LastSamples } from "./samples.ts";
import { TrafficReader } from "./traffic.ts";

const stages = Object.keys(processState) as RankState["stage"][];
const inexactFlags =
  processFlag.counterOverflow |
  processFlag.peerOverflow |
  processFlag.outOfSpace |
  processFlag.freedReceive |
  processFlag.unsizedReceive;
/**
 * A thread is polling while its last empty poll is at most `pollSeconds` old, or at most `pollShare` of the time for
 * which it has been polling.
 */
const [pollSeconds, pollShare] = [0.5, 0.25];

/** What the threads of a process are read against. */
interface Reading {
  readonly process: HostProcess;
  readonly alive: boolean;
  readonly stopped: boolean;
  readonly seenUntil: number;
  readonly operations: OperationReader;
}

export class StateReader {
  readonly lists = new SnapshotLists();
  readonly traffic = new TrafficReader(this.lists);
  readonly operations = new TableBuilder(operationSchema);

  constructor(private readonly job: Job) {}

  /** `now` is when the process's file was read. */
  read(process: HostProcess, host: number, now: number): RankState {
    const { file, info } = process;
    const { lists, traffic } = this;
    const rank = new DecodedRank(this.job, lists.catalog, process);
    const collectives = process.refs(communicator).map((ref) => ({
      communicator: lists.communicator(file, ref),
      count: file.u64(ref, communicator.at.collectives),
    }));
    const life = lifeOf(this.job, process, now);
    const alive = life === "running" || life === "stopped";
    const seenUntil = process.timeOf(rank.lastTicks);
    const operations = new OperationReader(process, lists, this.operations);
    const reading = { process, alive, stopped: life === "stopped", seenUntil, operations };
    const samples = new LastSamples(process, lists);
    const current = currentThreads(rank);
    const threads = current.map((thread) => {
      const state = this.readThread(reading, rank, thread);
      return state.place === "inside" ? state : { ...state, sample: samples.of(thread.ref) };
    });
    const hiddenThreads =
      rank.hasFlag(processFlag.threadMultiple) && !(info.programThreads > 0 && info.programThreads <= threads.length);
    // Other threads explain nothing where all that could call MPI are inside it.
    const mayAct = hiddenThreads || threads.some(({ place }) => place !== "inside");
    const firstCall = traffic.collectiveCalls.length;
    traffic.add(rank);
    this.operations.passRank(info.size);
    const paused = info.pausedTicks > 0 || info.pausedSince > 0;
    return {
      stage: stages[info.state] ?? "running",
      host,
      alive,
      stopped: life === "stopped",
      silent: life === "silent",
      stale: !alive && mayLag(file) && !hasEnded(process),
      seenUntil,
      abortCode: info.abortCode,
      exact:
        !paused && !(info.flags & inexactFlags) && process.texts(textTopic.excluded).every(({ length }) => !length),
      hiddenThreads,
      otherSamples: mayAct
        ? samples.besides(
            current.map(({ ref }) => ref),
            seenUntil,
          )
        : undefined,
      threads,
      firstOperation: operations.firstRow,
      endOperation: this.operations.length,
      collectives,
      firstCall,
      endCall: traffic.collectiveCalls.length,
    };
  }

  private readThread(reading: Reading, rank: DecodedRank, { ref, inCall, path: recorded }: RankThread): ThreadState {
    const { process, alive, seenUntil, operations } = reading;
    const { file, info } = process;
    const { catalog } = this.lists;
    const path = this.lists.path(recorded);
    const role = roleOf(catalog.functions[catalog.functionOf(recorded)]?.name ?? "");
    const timeAt = (at: number): number =>
      process.timeOf(Math.max(file.u64(ref, at), info.initLeft || info.initEntered));
    const [left, polled] = [timeAt(thread.at.left), timeAt(thread.at.polled)];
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
    // The heartbeat lies before the thread's record in the file, and so was read first. A call that began before that
    // heartbeat had all its fields written by the time that they were read.
    const whole = !alive || reading.stopped || file.u64(ref, thread.at.entered) <= info.heartbeat;
    // A callback's calls may be answered by the callbacks of ranks that seem to be blocked.
    const awaits = role && whole && !file.u8(ref, thread.at.nested) ? operations.ofCall(ref, path, role) : [];
    const { running, returned } = callbackOf(process, ref);
    const since = Math.max(timeAt(thread.at.entered), process.timeOf(returned));
    if (running) return { place: "callback", path, since, longestSeconds: 0, awaits: [] };
    const longestSeconds = awaits.length > 0 ? longestCallSeconds(rank, recorded) : 0;
    const inAddedBarrier = file.u8(ref, thread.at.addedCall) === addedCall.barrier;
    const watched = !(info.flags & processFlag.callbackOverflow);
    return { place: "inside", inAddedBarrier, path, since, longestSeconds, awaits: watched ? awaits : [] };
  }
}

/** The longest call that has returned on one path of a rank. */
function longestCallSeconds({ counted }: DecodedRank, path: number): number {
  return largestOf(counted, (counter) => (counter.type.path === path && counter.type.isCall ? counter.maxSeconds : 0));
}

/** The threads that could call MPI next. */
function currentThreads(rank: DecodedRank): readonly RankThread[] {
  const living = rank.threads.filter(({ record, inCall }) => record.tid !== 0 && (!record.nested || inCall));
  if (living.length < 2 || rank.hasFlag(processFlag.threadMultiple)) return living;
  const inCalls = living.filter(({ inCall }) => inCall);
  const candidates = inCalls.length > 0 ? inCalls : living;
  return [candidates.reduce((latest, one) => (one.record.entered > latest.record.entered ? one : latest))];
}
