import { blocksCollectively } from "../model/functions.ts";
import type { MpiFunction } from "../model/profile.ts";
import { counterFlag, counterRole } from "./layout/calls.ts";

/** A function with its id in the catalog. */
export interface Called extends MpiFunction {
  readonly id: number;
}

/** Bits, since V8 tests one of those faster than a boolean field. */
export enum Trait {
  calls = 1,
  sent = 2,
  received = 4,
  transfers = 8,
  completedSends = 16,
  inward = 32,
  probes = 64,
  completes = 128,
  collective = 256,
}

/** What each role counts. */
const meanings: Readonly<Record<keyof typeof counterRole, number>> = {
  call: Trait.calls,
  emptyPoll: Trait.calls,
  send: Trait.calls | Trait.sent,
  receive: Trait.calls | Trait.received | Trait.inward,
  post: Trait.calls,
  transfer: Trait.calls | Trait.transfers,
  sentMessage: Trait.sent,
  receivedMessage: Trait.received | Trait.inward,
  transferPart: Trait.transfers,
  completedSend: Trait.completedSends,
  completedOther: 0,
};

/** By `counterRole`. */
export const roleNames: (keyof typeof counterRole)[] = [];
for (const [name, role] of Object.entries(counterRole)) roleNames[role] = name as keyof typeof counterRole;

/** The traits that hold whatever the function. A role that is not known has none. */
export function roleTraits(role: number, flags: number): number {
  const traits = meanings[roleNames[role]] ?? 0;
  return traits & Trait.transfers && flags & counterFlag.inward ? traits | Trait.inward : traits;
}

function traitsOf(called: Called, role: number, flags: number, sizeClass: number): number {
  const { kind } = called;
  let traits = roleTraits(role, flags);
  const tookNone = role === counterRole.emptyPoll || (role === counterRole.post && sizeClass === 0);
  const succeeded = role === counterRole.call || role === counterRole.post;
  if (tookNone && (kind === "probe" || kind === "poll")) traits |= Trait.probes;
  if (succeeded && (kind === "wait" || kind === "poll" || kind === "exchange")) traits |= Trait.completes;
  if (blocksCollectively(called)) traits |= Trait.collective;
  return traits;
}

/** What the cells with one path, role, flags and size class have in common, on whichever rank. */
export class CellType {
  /** Counts from 0 within a job. */
  readonly id: number;
  /** An id of the catalog, and its function. */
  readonly path: number;
  readonly called: Called;
  /** A `counterRole`, and `counterFlag` bits. */
  readonly role: number;
  readonly flags: number;
  readonly sizeClass: number;
  private readonly traits: number;

  constructor(id: number, path: number, called: Called, role: number, flags: number, sizeClass: number) {
    this.id = id;
    this.path = path;
    this.called = called;
    this.role = role;
    this.flags = flags;
    this.sizeClass = sizeClass;
    this.traits = traitsOf(called, role, flags, sizeClass);
  }

  /** It counts calls, and not messages or requests. */
  get isCall(): boolean {
    return (this.traits & Trait.calls) !== 0;
  }

  /** It counts point-to-point messages that were started. */
  get sends(): boolean {
    return (this.traits & Trait.sent) !== 0;
  }

  /** It counts point-to-point messages that arrived. */
  get receives(): boolean {
    return (this.traits & Trait.received) !== 0;
  }

  get transfers(): boolean {
    return (this.traits & Trait.transfers) !== 0;
  }

  /** Its bytes were sent or received. */
  get moves(): boolean {
    return (this.traits & (Trait.sent | Trait.received | Trait.transfers)) !== 0;
  }

  /** It moves bytes, or completes sends that did. */
  get hasSize(): boolean {
    return (this.traits & (Trait.sent | Trait.received | Trait.transfers | Trait.completedSends)) !== 0;
  }

  /** Its `bytes` were received and its `otherBytes` sent, in place of the reverse. */
  get inward(): boolean {
    return (this.traits & Trait.inward) !== 0;
  }

  /** It counts calls that looked for a message and took none. */
  get probes(): boolean {
    return (this.traits & Trait.probes) !== 0;
  }

  /** It counts calls that may have completed the messages or requests of other cells. */
  get completes(): boolean {
    return (this.traits & Trait.completes) !== 0;
  }

  /** Its function is a blocking collective, or a fence. */
  get isCollective(): boolean {
    return (this.traits & Trait.collective) !== 0;
  }
}
