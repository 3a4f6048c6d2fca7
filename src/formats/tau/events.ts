/** A rank's message sizes, its row of the communication matrix and its counters as TAU's user events. */
import type { DetailCounter } from "../../model/detail.ts";
import type { Profile } from "../../model/profile.ts";
import { bareName } from "../../mpi/functions.ts";
import { type Span, spansByRank } from "../by-rank.ts";
import type { RankView } from "../per-rank.ts";
import { blockingName, joinedBytes } from "../reading/bytes.ts";
import { counterEvent, messageEvents, mpiTimer } from "./names.ts";

interface Samples {
  count: number;
  total: number;
  min: number;
  max: number;
  squares: number;
}

/**
 * What TAU takes as a collective's sample: the call's `size`, or one `block` of it, which the counters have in full; or
 * what the rank `sent`, `received` or `both`, of which only the total is known.
 */
interface CollectiveRule {
  readonly label: string;
  readonly sample: "size" | "block" | "sent" | "received" | "both";
  readonly onRoot: boolean;
}

const rule = (label: string, sample: CollectiveRule["sample"], onRoot = false): CollectiveRule => ({
  label,
  sample,
  onRoot,
});

const collectiveRules: ReadonlyMap<string, CollectiveRule> = new Map([
  ["Bcast", rule("broadcast", "size")],
  ["Reduce", rule("reduce", "size")],
  ["Allreduce", rule("all-reduce", "size")],
  ["Scan", rule("scan", "size")],
  ["Gather", rule("gather", "size", true)],
  ["Gatherv", rule("gatherv", "received", true)],
  ["Scatter", rule("scatter", "size")],
  ["Scatterv", rule("scatterv", "sent", true)],
  ["Allgather", rule("all-gather", "size")],
  ["Allgatherv", rule("all-gather", "received")],
  ["Alltoall", rule("all-to-all", "block")],
  ["Alltoallv", rule("all-to-all", "both")],
  ["Reduce_scatter", rule("reduce-scatter", "received")],
  ["Reduce_scatter_block", rule("reduce-scatter-block", "block")],
  ["Neighbor_allgather", rule("neighbor-all-gather", "size")],
]);

function ruleOf(name: string): CollectiveRule | undefined {
  const found = collectiveRules.get(blockingName(name));
  const immediate = blockingName(name) === bareName(name) ? "" : "i";
  return found && { ...found, label: messageEvents.collective + immediate + found.label };
}

/** Samples of which only the number and the total are known are written as if all were alike. */
function alike(count: number, total: number): Samples {
  return { count, total, min: total / count, max: total / count, squares: total ** 2 / count };
}

function samplesOf(counter: DetailCounter, parts = 1): Samples {
  const { count, bytes, minBytes, maxBytes, sumOfSquaredBytes } = counter;
  return {
    count,
    total: bytes / parts,
    min: minBytes / parts,
    max: maxBytes / parts,
    squares: sumOfSquaredBytes / parts ** 2,
  };
}

export class EventWriter {
  /** The events whose least and most size were not known. */
  readonly averaged = new Set<string>();
  private readonly profile: Profile;
  private readonly rules: readonly (CollectiveRule | undefined)[];
  /** For each function, what follows an event's name in its split by call. */
  private readonly contexts: readonly string[];
  private readonly counterNames: readonly string[];
  private readonly peersOf: (rank: number) => Span;
  private readonly countersOf: (rank: number) => Span;
  private events = new Map<string, Samples>();

  constructor(profile: Profile) {
    this.profile = profile;
    this.rules = profile.functions.map(({ name }) => ruleOf(name));
    this.contexts = profile.functions.map(({ name }) => ` : ${mpiTimer(name)}`);
    this.counterNames = profile.names.map(counterEvent);
    this.peersOf = spansByRank(profile.peers, profile.run.ranks);
    this.countersOf = spansByRank(profile.counters, profile.run.ranks);
  }

  linesOf({ rank, calls, counters }: RankView): string[] {
    this.events = new Map();
    if (counters) for (const counter of counters) this.addMessages(counter);
    else this.addPeers(this.peersOf(rank));
    const transfers = counters?.filter(({ role, failed }) => role === "transfer" && !failed);
    for (let row = calls.start; row < calls.end; row++) this.addCollective(rank, row, transfers);
    this.addCounters(this.countersOf(rank));
    return Array.from(this.events, ([name, { count, total, min, max, squares }]) => {
      return `"${name}" ${count} ${max} ${min} ${total / count} ${squares}\n`;
    });
  }

  private add(name: string, samples: Samples): void {
    if (!(samples.count > 0) || Number.isNaN(samples.total)) return;
    const sum = this.events.get(name);
    if (!sum) {
      this.events.set(name, samples);
      return;
    }
    sum.count += samples.count;
    sum.total += samples.total;
    sum.squares += samples.squares;
    sum.min = Math.min(sum.min, samples.min);
    sum.max = Math.max(sum.max, samples.max);
  }

  private addAlike(name: string, count: number, total: number): void {
    if (count > 1 && total >= 0) this.averaged.add(name.replace(/ \d+$/, " N"));
    this.add(name, alike(count, total));
  }

  private addMessages(counter: DetailCounter): void {
    const { role, peer } = counter;
    if (counter.failed) return;
    if (role === "send" || role === "sentMessage") {
      this.add(messageEvents.sent, samplesOf(counter));
      if (peer < 0) return;
      this.add(messageEvents.sentTo + peer, samplesOf(counter));
      this.add(messageEvents.sentTo + peer + this.contexts[counter.function], samplesOf(counter));
    } else if (role === "receive" || role === "receivedMessage") {
      this.add(messageEvents.received, samplesOf(counter));
      this.add(messageEvents.received + this.contexts[counter.function], samplesOf(counter));
    }
  }

  private addPeers({ start, end }: Span): void {
    const { peers } = this.profile;
    for (let row = start; peers && row < end; row++) {
      const [count, bytes] = [peers.sentCount[row], peers.sentBytes[row]];
      this.addAlike(messageEvents.sent, count, bytes);
      if (peers.peer[row] >= 0) this.addAlike(messageEvents.sentTo + peers.peer[row], count, bytes);
      this.addAlike(messageEvents.received, peers.receivedCount[row], peers.receivedBytes[row]);
    }
  }

  private addCollective(rank: number, row: number, transfers: readonly DetailCounter[] | undefined): void {
    const { calls, functions } = this.profile;
    const id = calls.function[row];
    const found = this.rules[id];
    if (!found) return;
    const { label, sample, onRoot } = found;
    const own = transfers?.filter((counter) => counter.function === id && (!onRoot || counter.peer === rank));
    if (own && (sample === "size" || sample === "block")) {
      for (const counter of own) this.add(label, samplesOf(counter, sample === "block" ? counter.communicatorSize : 1));
    } else if (own || !onRoot) {
      const [sentBytes, receivedBytes] = [calls.sentBytes[row], calls.receivedBytes[row]];
      const size = joinedBytes(functions[id].name, new Map(), { sentBytes, receivedBytes });
      const totals = {
        size,
        block: Number.NaN,
        sent: sentBytes,
        received: receivedBytes,
        both: sentBytes + receivedBytes,
      };
      this.addAlike(
        label,
        own?.reduce((count, counter) => count + counter.count, 0) ?? calls.count[row],
        totals[sample],
      );
    }
  }

  /** How often a counter was added to is not recorded, so it is one sample: its total, with its highest level. */
  private addCounters({ start, end }: Span): void {
    const { counters } = this.profile;
    for (let row = start; counters && row < end; row++) {
      const [total, max] = [counters.total[row], counters.max[row]];
      const extremes = Number.isNaN(max) ? {} : { max, min: Math.min(max, total) };
      this.add(this.counterNames[counters.name[row]], { ...alike(1, total), ...extremes });
    }
  }
}
