/** One thread's profile as both of TAU's formats hold it. What a name means is worked out once for the whole job. */
import type { FunctionKind } from "../../model/profile.ts";
import { describeFunction } from "../../mpi/functions.ts";
import { type Bytes, byteSplitter, meaningsOf } from "../reading/bytes.ts";
import type { Draft } from "../reading/draft.ts";
import { squeezed } from "../reading/input.ts";
import { type Element, elementsOf, isRepeat, messageEvents } from "./names.ts";

/** An MPI function. `unmeasured` is its bytes where no event tells them: 0 for a direction that it cannot have. */
export interface Callee {
  readonly name: string;
  readonly kind: FunctionKind;
  readonly id: number;
  readonly bytes: (count: number) => Bytes;
  readonly unmeasured: Bytes;
}

export interface Timer {
  /** Outermost first. */
  readonly elements: readonly Element[];
  /** The last element's kind; `repeat` for a timer whose time another one holds. */
  readonly kind: Element["kind"] | "repeat";
  readonly isPath: boolean;
  /** A call path that leads through an MPI call: what MPI or a tool did, not the program. */
  readonly insideMpi: boolean;
  readonly throttled: boolean;
  readonly callee: Callee | null;
}

export type Event =
  | { readonly kind: "sentTo"; readonly peer: number }
  | { readonly kind: "sent" | "received"; readonly callee: Callee }
  /** TAU has at times counted `rival` under the same event, by another rule. */
  | { readonly kind: "collective"; readonly callee: Callee; readonly rival: string }
  /** The samples of a `level`, such as a bandwidth, have no meaningful sum. */
  | { readonly kind: "counter"; readonly name: number; readonly level: boolean }
  | { readonly kind: "repeat" };

/** Times are in microseconds. */
export interface TimerLine {
  readonly timer: Timer;
  readonly calls: number;
  readonly childCalls: number;
  readonly exclusive: number;
  readonly inclusive: number;
}

export interface EventLine {
  readonly event: Event;
  readonly samples: number;
  readonly max: number;
  readonly min: number;
  readonly mean: number;
}

export interface Thread {
  readonly rank: number;
  /** 0 is the main thread. */
  readonly thread: number;
  readonly metadata: (name: string) => string | undefined;
  readonly timers: readonly TimerLine[];
  readonly events: readonly EventLine[];
}

/** TAU numbers threads within contexts, of which a rank nearly always has only the first. */
export function threadNumber(context: number, thread: number): number {
  return context * 2 ** 16 + thread;
}

/** The collectives whose event holds the bytes as the model defines them. Others count one block of many, or only on the root. */
const collectiveEvents: ReadonlyMap<string, readonly [name: string, rival: string]> = new Map([
  ["broadcast", ["Bcast", ""]],
  ["reduce", ["Reduce", ""]],
  ["all-reduce", ["Allreduce", ""]],
  ["scan", ["Scan", "Exscan"]],
  ["all-gather", ["Allgather", "Allgatherv"]],
  ["scatter", ["Scatter", "Scatterv"]],
]);

const meanings = meaningsOf({});
const repeat: Event = { kind: "repeat" };

export class Vocabulary {
  private readonly callees = new Map<string, Callee>();
  private readonly draft: Draft;

  constructor(draft: Draft) {
    this.draft = draft;
  }

  timer(name: string): Timer {
    const elements = elementsOf(name);
    const last = elements[elements.length - 1];
    const kind = isRepeat(name) ? "repeat" : last.kind;
    return {
      elements,
      kind,
      isPath: elements.length > 1,
      insideMpi: elements.slice(0, -1).some((element) => element.kind === "mpi"),
      throttled: name.includes("[THROTTLED]"),
      callee: kind === "mpi" ? this.callee(last.name) : null,
    };
  }

  event(fullName: string): Event {
    const [name, ...context] = squeezed(fullName).split(" : ");
    if (name.startsWith("[GROUP=")) return repeat;
    if (context.length > 0) return this.eventInCall(name, elementsOf(context.join(" : ")).pop());
    if (name.startsWith(messageEvents.sentTo)) {
      const peer = name.slice(messageEvents.sentTo.length);
      return /^\d{1,9}$/.test(peer) ? { kind: "sentTo", peer: Number(peer) } : repeat;
    }
    if (name.startsWith(messageEvents.collective)) return this.collective(name.slice(messageEvents.collective.length));
    if (name.startsWith(messageEvents.prefix)) return repeat;
    const level = /Bandwidth|Heap Memory|Memory (Footprint|Utilization|Headroom)|Peak Memory|Power|System Load/.test(
      name,
    );
    return { kind: "counter", name: this.draft.nameId(name), level };
  }

  /** An event's split by call path tells which function moved the bytes. */
  private eventInCall(name: string, call: Element | undefined): Event {
    if (call?.kind !== "mpi") return repeat;
    const sent = name.startsWith(messageEvents.sentTo) || name === "MPI-IO Bytes Written";
    const received = name === messageEvents.received || name === "MPI-IO Bytes Read";
    const callee = this.callee(call.name);
    if (sent && Number.isNaN(callee.unmeasured.sentBytes)) return { kind: "sent", callee };
    return received && Number.isNaN(callee.unmeasured.receivedBytes) ? { kind: "received", callee } : repeat;
  }

  private collective(label: string): Event {
    const found = collectiveEvents.get(label.replace(/^i/, ""));
    if (!found) return repeat;
    const [name, rival] = found.map((base) => `MPI_${label.startsWith("i") ? `I${base.toLowerCase()}` : base}`);
    return { kind: "collective", callee: this.callee(name), rival };
  }

  private callee(name: string): Callee {
    let callee = this.callees.get(name);
    if (!callee) {
      const bytes = byteSplitter(name, meanings);
      const { kind } = describeFunction(name);
      callee = { name, kind, id: this.draft.functionId(name), bytes, unmeasured: bytes(Number.NaN) };
      this.callees.set(name, callee);
    }
    return callee;
  }
}
