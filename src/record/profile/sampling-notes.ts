/** Says where samples are missing or incomplete, and why. */
import { append } from "../../model/lists.ts";
import type { Note } from "../../model/profile.ts";
import { formatSeconds } from "../../model/units.ts";
import type { DecodedRank } from "../decode/rank.ts";
import type { SampledThread, Sampler } from "../decode/samples.ts";
import { sampleSource, samplingLimits, samplingRefusal } from "../layout/samples.ts";
import { about } from "./notes.ts";

const reasons: Readonly<Record<number, string>> = {
  [samplingRefusal.turnedOff]: "sampling was turned off",
  [samplingRefusal.staticLink]: "the probe was linked statically, and can sample only when it is preloaded",
  [samplingRefusal.signalInUse]: "the program uses SIGVTALRM, which is the sampler's signal",
  [samplingRefusal.cpuTimer]:
    "the program has a timer of CPU time (setitimer, as in a build with -pg), which the sampler would disturb",
  [samplingRefusal.smallSignalStack]: "the program set an alternate signal stack that is too small for a sample",
  [samplingRefusal.sanitizer]: "the program was built with a sanitizer",
  [samplingRefusal.valgrind]: "the program ran under valgrind",
  [samplingRefusal.oldKernel]:
    "this kernel has no safe way to interrupt a thread. Sampling needs Linux 5.9 (5.16 on Arm), or perf events with kernel.perf_event_paranoid at 2 or less",
  [samplingRefusal.callRefused]:
    "the system refuses what the sampler needs: /proc, process_vm_readv, and close_range or unshare",
  [samplingRefusal.noResources]: "the process could not get a timer, a thread or memory for the sampler",
};

/** What follows "On rank 3 " in the notes on ranks that were sampled. */
const shortfalls = {
  perf: "the samples came from perf events, which do not see the time that a thread runs in the kernel.",
  locked:
    "a thread's loop repeated at the rate of the kernel's timer, which would bias the samples. Perf events were used instead, which do not see time in the kernel.",
  coarse:
    "there were too many different call paths to store. Some samples lack their source line or innermost functions, but their time is counted.",
  overflow: `more than ${samplingLimits.threads} threads were alive at once, and the further ones were not sampled.`,
  unreachable:
    "a thread could not be interrupted, so where it computes is unknown. It may have blocked all signals before MPI_Init.",
} as const;
type Shortfall = keyof typeof shortfalls;

export class SamplingNotes {
  private ranks = 0;
  /** By their refusal, which is negative for those that gave way after they had started. */
  private readonly refused = new Map<number, number[]>();
  private earliestSeconds = Number.POSITIVE_INFINITY;
  private readonly short = new Map<Shortfall, number[]>();

  add(rank: DecodedRank, sampler: Sampler | null, threads: readonly SampledThread[]): void {
    this.ranks++;
    if (!sampler) return;
    const list = <Key>(lists: Map<Key, number[]>, key: Key): void => append(lists, key, rank.rank);
    const gaveWay = sampler.gaveWayAt > 0 && threads.length > 0;
    if (sampler.refusal) list(this.refused, gaveWay ? -sampler.refusal : sampler.refusal);
    const sampledFor = rank.secondsBetween(rank.info.initLeft, sampler.gaveWayAt);
    if (gaveWay) this.earliestSeconds = Math.min(this.earliestSeconds, sampledFor);
    if (threads.some(({ source }) => source === sampleSource.perf))
      list(this.short, sampler.source === sampleSource.perf ? "perf" : "locked");
    if (sampler.coarse) list(this.short, "coarse");
    if (sampler.threadOverflow) list(this.short, "overflow");
    if (threads.some(({ unreachable, cpuNanoseconds }) => unreachable && cpuNanoseconds > 1e7))
      list(this.short, "unreachable");
  }

  finish(): Note[] {
    const refusals = [...this.refused].flatMap(([refusal, ranks]) =>
      about("sampling", ranks, (who) => {
        const where = ranks.length === this.ranks ? "" : ` on ${who}`;
        const reason = reasons[Math.abs(refusal)] ?? "the sampler could not start";
        if (refusal > 0) return `The time outside MPI was not sampled${where}, because ${reason}.`;
        const when = formatSeconds(this.earliestSeconds);
        return `Sampling stopped${where} as early as ${when} into the run, because ${reason}. Where the program computed after that is unknown.`;
      }),
    );
    const short = [...this.short].flatMap(([kind, ranks]) =>
      about(`sampling-${kind}`, ranks, (who) => `On ${who} ${shortfalls[kind]}`),
    );
    return [...refusals, ...short];
  }
}
