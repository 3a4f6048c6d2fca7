/** Works out once for the job what the counters with one path, role, flags and size class have in common. */
import type { CounterType } from "../../model/counters.ts";
import type { CounterRole } from "../../model/detail.ts";
import { blocksCollectively, isErratic, type MpiFunction } from "../../model/functions.ts";
import { TripleIndex } from "../../model/triples.ts";
import { counterFlag, counterRole } from "../layout/calls.ts";

const roleNames = new Map(Object.entries(counterRole).map(([name, role]) => [role as number, name as CounterRole]));
const unknownFunction: MpiFunction = { name: "", kind: "other" };

export class CounterTypes {
  /** By id. */
  readonly all: CounterType[] = [];
  private readonly ids = new TripleIndex();

  constructor(
    private readonly functions: readonly MpiFunction[],
    private readonly functionOf: (path: number) => number,
  ) {}

  /** `role` is a `counterRole`, and `flags` holds `counterFlag` bits. A role that is not known gives a type without a path. */
  of(path: number, role: number, flags: number, sizeClass: number): CounterType {
    const id = this.ids.idOf(path, (flags << 8) | role, sizeClass);
    if (id === this.all.length)
      this.all.push(this.describe(id, roleNames.has(role) ? path : -1, role, flags, sizeClass));
    return this.all[id];
  }

  private describe(id: number, path: number, recordedRole: number, flags: number, sizeClass: number): CounterType {
    const role = roleNames.get(recordedRole) ?? "completedOther";
    const called = this.functions[this.functionOf(path)] ?? unknownFunction;
    const sends = role === "send" || role === "sentMessage";
    const receives = role === "receive" || role === "receivedMessage";
    const transfers = role === "transfer" || role === "transferPart";
    const tookNone = role === "emptyPoll" || (role === "post" && sizeClass === 0);
    return {
      id,
      path,
      called,
      function: this.functionOf(path),
      kind: called.kind,
      isCollective: blocksCollectively(called) || isErratic(called),
      role,
      sizeClass,
      wildcard: (flags & counterFlag.wildcard) !== 0,
      failed: (flags & counterFlag.failed) !== 0,
      synchronous: (flags & counterFlag.synchronous) !== 0,
      unsized: (flags & counterFlag.unsized) !== 0,
      isCall: recordedRole < counterRole.sentMessage,
      sends,
      receives,
      transfers,
      moves: sends || receives || transfers,
      isMessage: sends || receives || role === "completedSend",
      inward: receives || (transfers && (flags & counterFlag.inward) !== 0),
      probes: tookNone && (called.kind === "probe" || called.kind === "poll"),
    };
  }
}
