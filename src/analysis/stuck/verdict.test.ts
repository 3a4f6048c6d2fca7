/** Random programs on a simulated MPI, which knows whether each would go on. */
import fc from "fast-check";
import { expect, it } from "vitest";
import {
  collective,
  computing,
  finalize,
  inCall,
  irecv,
  isend,
  type MadeUp,
  recv,
  send,
  snapshotOf,
} from "../../../test/support/snapshot.ts";
import { anyPeer } from "../../model/snapshot.ts";
import { explainSnapshot } from "./explain.ts";

interface Transfer {
  readonly sending: boolean;
  readonly peer: number;
  readonly tag: number;
  readonly eager: boolean;
  readonly blocking: boolean;
}
type Step = Transfer | "Waitall" | "Barrier" | "sleep";
type Posted = Transfer & { readonly rank: number; partner?: Posted };

const size = 3;
const complete = (posted: Posted) => posted.partner !== undefined || (posted.sending && posted.eager);

class Simulation {
  private readonly posted: Posted[] = [];
  readonly ranks;

  constructor(programs: Step[][]) {
    this.ranks = programs.map((steps) => ({
      steps: [...steps, "Waitall"] as Step[],
      call: undefined as Posted | undefined,
      requests: [] as Posted[],
      returned: [] as Posted[],
      barriers: 0,
    }));
  }

  run(awake: boolean) {
    while (this.ranks.some((_, rank) => this.step(rank, awake)));
  }

  private step(rank: number, awake: boolean) {
    const state = this.ranks[rank];
    const [step] = state.steps;
    if (step === undefined || (step === "sleep" && !awake)) return false;
    if (step === "Barrier") {
      if (!this.ranks.every(({ steps }) => steps[0] === "Barrier")) return false;
      for (const other of this.ranks) other.barriers += Number(other.steps.shift() === "Barrier");
      return true;
    }
    if (step === "Waitall") {
      if (!state.requests.every(complete)) return false;
      state.returned.push(...state.requests.splice(0));
    } else if (step !== "sleep" && !step.blocking) state.requests.push(this.post(rank, step));
    else if (step !== "sleep") {
      if (!state.call) return Boolean(Object.assign(state, { call: this.post(rank, step) }));
      if (!complete(state.call)) return false;
      state.returned.push(state.call);
      state.call = undefined;
    }
    return state.steps.shift() !== undefined;
  }

  private post(rank: number, transfer: Transfer) {
    const mine: Posted = { ...transfer, rank };
    mine.partner = this.posted.find((other) => {
      const [sent, asked] = mine.sending ? [mine, other] : [other, mine];
      const fits = sent.peer === asked.rank && [sent.rank, anyPeer].includes(asked.peer) && sent.tag === asked.tag;
      return !other.partner && other.sending !== mine.sending && fits;
    });
    if (mine.partner) mine.partner.partner = mine;
    this.posted.push(mine);
    return mine;
  }

  /** Only what the probe sees: not which requests have been matched. */
  observe(): MadeUp[] {
    return this.ranks.map(({ steps: [step], call, requests, returned, barriers }) => {
      const pending = requests.map(({ sending, peer, tag, eager }) =>
        (sending ? isend : irecv)(peer, { tag, bytes: eager ? 8 : 1e5 }),
      );
      const received: Record<number, number> = {};
      for (const { sending, partner } of returned) {
        if (!sending && partner) received[partner.rank] = (received[partner.rank] ?? 0) + 1;
      }
      const sent = returned.filter(({ sending }) => sending).map(({ peer, tag }) => ({ to: peer, tag }));
      const past = { sent, received, done: { Barrier: barriers } };
      if (step === "Waitall") return { ...inCall("Waitall", ...pending), ...past };
      const elsewhere =
        step === "Barrier" ? collective("Barrier", { ordinal: barriers + 1 }) : step ? computing : finalize();
      const place = call ? (call.sending ? send : recv)(call.peer, { tag: call.tag }) : elsewhere;
      return { ...place, ...past, besides: pending };
    });
  }
}

const rank = fc.nat(size - 1);
const mostly = fc.nat(3).map((value) => value > 0);
/** Both sides of a message, or one step of one rank or of all. */
const event = fc.oneof(
  {
    weight: 5,
    arbitrary: fc
      .tuple(rank, fc.integer({ min: 1, max: size - 1 }), fc.nat(1), mostly, mostly, mostly, fc.nat(9))
      .map(([from, gap, tag, eager, isend, irecv, wild]): [number, Step][] => {
        const to = (from + gap) % size;
        return [
          [from, { sending: true, peer: to, tag, eager, blocking: !isend }],
          [to, { sending: false, peer: wild === 9 ? anyPeer : from, tag, eager, blocking: !irecv }],
        ];
      }),
  },
  { weight: 3, arbitrary: fc.tuple(rank, fc.constantFrom<Step>("Waitall", "sleep")).map((step) => [step]) },
  { weight: 1, arbitrary: fc.constant([0, 1, 2].map((one): [number, Step] => [one, "Barrier"])) },
);
/** A right program, in which some neighbouring steps are then swapped. */
const programs = fc
  .tuple(fc.array(event, { minLength: 4, maxLength: 16 }), fc.array(fc.tuple(rank, fc.nat(12)), { maxLength: 8 }))
  .map(([events, swaps]) => {
    const steps = [0, 1, 2].map((one) => events.flat().flatMap(([owner, step]) => (owner === one ? [step] : [])));
    for (const [one, at] of swaps) steps[one].splice(at, 2, ...steps[one].slice(at, at + 2).reverse());
    return steps;
  });

it("blames only ranks that never move again, and finds nearly every deadlock", async () => {
  const deadlocks = { all: 0, found: 0, proven: 0 };
  const check = async (steps: Step[][]) => {
    const simulation = new Simulation(steps);
    simulation.run(false);
    const asleep = await explainSnapshot(snapshotOf(simulation.observe()));
    const left = simulation.ranks.map((state) => state.steps.length);
    simulation.run(true);
    const hangs = simulation.ranks.some((state) => state.steps.length > 0);
    const awake = await explainSnapshot(snapshotOf(simulation.observe()));
    if (asleep.verdict === "deadlock") {
      expect(hangs).toBe(true);
      for (const culprit of asleep.culprits) expect(simulation.ranks[culprit].steps.length).toBe(left[culprit]);
    }
    deadlocks.proven += Number(awake.proven);
    if (!hangs) expect(awake.verdict).toBe("progressing");
    if (awake.verdict === "deadlock") expect(awake.culprits).not.toEqual([]);
    deadlocks.all += Number(hangs);
    deadlocks.found += Number(awake.verdict === "deadlock");
  };
  await fc.assert(fc.asyncProperty(programs, check), { numRuns: 2000 });
  expect(deadlocks.all).toBeGreaterThan(100);
  // The rest look like transfers: which message a wildcard took cannot be seen from outside.
  expect(deadlocks.found / deadlocks.all).toBeGreaterThan(0.9);
  expect(deadlocks.proven / deadlocks.all).toBeGreaterThan(0.5);
});
