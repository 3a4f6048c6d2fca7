/**
 * When messages and collectives complete in a changed run.
 *
 * On the measured network they are there as soon as their partners are, and each call keeps the time that it took. On
 * another network a message takes its latency plus its size over the bandwidth, in place of that time, and the messages
 * of one rank queue for its link. Collectives take what their usual algorithms do.
 */
import { unitBytes } from "../../model/network.ts";
import { membersOf, partKind, type Trace } from "../../model/trace.ts";
import type { Network } from "./change.ts";
import type { Message, Participant } from "./communication.ts";
import type { Location, PlayedEvent } from "./location.ts";
import type { Rule } from "./rules.ts";

export class NetworkModel {
  private readonly trace: Trace;
  private readonly rules: readonly Rule[];
  private readonly network: Network | undefined;
  private readonly latencySeconds: number;
  private readonly secondsPerByte: number;
  /** It carries everything, and no part of any measured time stays. */
  private readonly replacesAll: boolean;
  /** By communicator. */
  private readonly spansHosts: boolean[] = [];

  constructor(trace: Trace, rules: readonly Rule[], network: Network | undefined) {
    this.trace = trace;
    this.rules = rules;
    this.network = network;
    this.latencySeconds = network?.latencySeconds ?? 0;
    this.secondsPerByte = 1 / (network?.bytesPerSecond ?? Number.POSITIVE_INFINITY);
    this.replacesAll =
      network?.withinHosts === true && network.latencySeconds !== undefined && network.bytesPerSecond !== undefined;
  }

  /** Whether the new network lies between two ranks. */
  links(from: number, to: number): boolean {
    const { network, trace } = this;
    return network !== undefined && (network.withinHosts || trace.hostOfRank[from] !== trace.hostOfRank[to]);
  }

  /** Whether it lies between any members of a communicator. */
  spans(communicator: number): boolean {
    const { network, trace } = this;
    if (network === undefined || network.withinHosts) return network !== undefined;
    this.spansHosts[communicator] ??=
      new Set(Array.from(membersOf(trace.communicators[communicator]), (rank) => trace.hostOfRank[rank])).size > 1;
    return this.spansHosts[communicator];
  }

  /** Puts a message on its sender's link. */
  send({ clock }: Location, message: Message): void {
    message.changedSentAt = message.changedLeftAt = clock.now;
    if (!this.carries(message)) return;
    clock.sendsUntil = Math.max(clock.now, clock.sendsUntil) + message.bytes * this.secondsPerByte;
    message.changedLeftAt = clock.sendsUntil;
  }

  /** When a message has left its sender. Its receive must have been posted. */
  leftAt(message: Message): number {
    if (!message.rendezvous) return message.changedLeftAt;
    const seconds = this.carries(message) ? message.bytes * this.secondsPerByte : 0;
    return Math.max(message.changedLeftAt, message.changedPostedAt + seconds);
  }

  /** When MPI_Probe can find a message. */
  announcedAt(message: Message): number {
    return message.changedSentAt + (this.carries(message) ? this.latencySeconds : 0);
  }

  /** Takes a message off its receiver's link, and says when it has arrived. */
  receive({ clock }: Location, message: Message): number {
    if (!this.carries(message)) return message.changedSentAt;
    const queued = clock.receivesUntil + message.bytes * this.secondsPerByte;
    clock.receivesUntil = Math.max(queued, this.leftAt(message) + this.latencySeconds);
    return clock.receivesUntil;
  }

  /** From the arrival of the last member that a participant needs, if it `needsOthers`, to its end. */
  collectiveSeconds({ instance, path, bytes }: Participant, needsOthers: boolean): number {
    const { expected, communicator } = instance;
    if (this.latencySeconds + this.secondsPerByte === 0 || this.rules[path].isFile || !this.spans(communicator))
      return 0;
    const rounds = needsOthers ? Math.ceil(Math.log2(expected)) : 0;
    const moved = this.rules[path].passes * bytes * (1 - 1 / expected);
    return rounds * this.latencySeconds + moved * this.secondsPerByte;
  }

  /** The time inside a call, given what was measured beyond its waiting. */
  secondsIn(location: Location, event: PlayedEvent, measured: number): number {
    const rule = this.rules[event.path];
    if (this.network === undefined || rule.isFile) return measured;
    if (this.replacesAll && !rule.isOneSided) return 0;
    let [bytes, carried] = [0, event.partCount === 0 ? 1 : 0];
    for (let index = 0; index < event.partCount; index++) {
      const { kind, peer, sentBytes, receivedBytes } = event.parts[index];
      const link = kind === partKind.poll ? null : event.links[index];
      if (link === null ? peer >= 0 && !this.links(location.rank, peer) : !this.carriesLink(link)) continue;
      bytes += link?.bytes ?? sentBytes + receivedBytes;
      carried++;
    }
    if (carried === 0) return measured;
    const bytesShare = bytes / (bytes + carried * unitBytes);
    const { latencySeconds, bytesPerSecond } = this.network;
    const kept = (latencySeconds === undefined ? 1 - bytesShare : 0) + (bytesPerSecond === undefined ? bytesShare : 0);
    // No other event times one-sided data, or the round trip that confirms it.
    const oneSided = bytes * this.secondsPerByte + (rule.confirms ? 2 * this.latencySeconds : 0);
    return kept * measured + (rule.isOneSided ? oneSided : 0);
  }

  private carries({ from, to }: Message): boolean {
    return from !== to && this.links(from, to);
  }

  private carriesLink(link: Message | Participant): boolean {
    return link.instance === null ? this.carries(link) : this.spans(link.instance.communicator);
  }
}
