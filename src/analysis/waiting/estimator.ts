/**
 * Estimates a job's waiting from its counters alone: waiting is the time that a call took above the baseline of calls
 * like it (see timings.ts). Call `learn` for a sample of the ranks, then `add` for every rank, and then `finish`.
 */
import type { CounterWaits, JobTopology, RankCounters } from "../../model/counters.ts";
import { collectiveWaitKind, type WaitKind, waitKinds } from "../../model/playback.ts";
import type { WaitMethod } from "../../model/profile.ts";
import { TableBuilder } from "../../model/table.ts";
import { estimatedWaitSchema, unnamedPeer, type WaitTable } from "../../model/waits.ts";
import { CollectiveWaits } from "./collectives.ts";
import { learnMessages } from "./learn.ts";
import { MessageCosts } from "./message-costs.ts";
import { type EstimatedWait, RankEstimate } from "./rank-estimate.ts";

export class WaitEstimator {
  method: WaitMethod = "estimated";
  private readonly costs = new MessageCosts();
  private readonly collectives: CollectiveWaits;
  private rows = new TableBuilder(estimatedWaitSchema);
  private learned = 0;

  constructor(private readonly job: JobTopology) {
    this.collectives = new CollectiveWaits(job);
  }

  learn(rank: RankCounters): void {
    learnMessages(this.costs, this.job, rank);
    this.costs.wholeJob = ++this.learned >= this.job.ranks;
  }

  add(rank: RankCounters): void {
    if (rank.measuresReceives) this.method = "probed";
    const { waits } = new RankEstimate(this.job, this.costs, rank, (counter, started) => {
      this.collectives.add(rank, counter, started);
      return null;
    });
    for (const wait of waits) this.addCounter(rank.rank, wait);
    this.collectives.endRank();
    this.rows.passRank(this.job.ranks);
  }

  /** The table of waits, with the paths of the counters. */
  finish(): WaitTable {
    this.collectives.take((rank, path, { called }, { count, seconds }) => {
      this.addRow(rank, path, collectiveWaitKind(called), -1, count, seconds);
    });
    const table = this.rows.finish();
    this.rows = new TableBuilder(estimatedWaitSchema);
    return table;
  }

  /** After `finish`: the same waiting for each single counter of a rank. */
  readonly counterWaits: CounterWaits = (rank) =>
    new RankEstimate(this.job, this.costs, rank, (counter, started) => this.collectives.waitOf(rank, counter, started))
      .waits;

  /** Calls whose waiting is shared among their messages give only their count, and the messages only the seconds. */
  private addCounter(rank: number, { counter, path, count, seconds, isShared, blamedSeconds }: EstimatedWait): void {
    const { isCall, isMessage, receives, probes, role } = counter.type;
    const kind = counter.count === 0 ? "unfinished" : isMessage && !receives ? "lateReceiver" : "lateSender";
    const peer = isMessage && counter.hasUnnamedPeer ? unnamedPeer : isMessage || probes ? counter.peer : -1;
    const row = this.addRow(rank, path, kind, peer, isCall ? count : 0, isShared ? 0 : seconds);
    if (peer === -1 || isShared) return;
    // Each empty poll of a loop has waited, but all for one message.
    this.rows.columns.messages[row] = role === "emptyPoll" ? 0 : count;
    this.rows.columns.blamedSeconds[row] = blamedSeconds;
  }

  private addRow(rank: number, path: number, kind: WaitKind, peer: number, count: number, seconds: number): number {
    const row = this.rows.append();
    const { columns } = this.rows;
    columns.rank[row] = rank;
    columns.path[row] = path;
    columns.kind[row] = waitKinds.indexOf(kind);
    columns.peer[row] = peer;
    columns.count[row] = count;
    columns.seconds[row] = seconds;
    return row;
  }
}
