import { none, zeroSeconds } from "../../model/trace.ts";

/** When a location did something that another may have waited for: as measured, and in the changed run. */
export class Moment {
  at = zeroSeconds;
  changedAt = zeroSeconds;
  location = none;
  /** If it came back to MPI then: since when it had been making no progress. */
  awaySince = zeroSeconds;

  /** The moment is the start of the location's event. */
  set(location: { index: number; progressedAt: number; event: { start: number }; clock: { now: number } }): void {
    this.at = location.event.start;
    this.changedAt = location.clock.now;
    this.location = location.index;
    this.awaySince = location.progressedAt;
  }

  /** Whether the location came back during a call, and had been away for nearly all of the call until then. */
  endsAbsenceIn({ start, end }: { start: number; end: number }): boolean {
    return this.at > start && this.at <= end && this.awaySince - start <= 0.1 * (this.at - start);
  }
}
