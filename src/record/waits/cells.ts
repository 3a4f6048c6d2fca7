/** What the estimate of waiting asks of cells, and knows of the job. */
import type { Cell, RankCells } from "../cells.ts";

export interface WaitContext {
  readonly ranks: number;
  /** The `host` of each rank, or -1 while it is unknown. */
  readonly hostOf: Int32Array;
  groupSize(group: number): number;
}

/** A peer whose host is unknown is on one that has not been read yet, so not on this rank's. */
export function isRemote(context: WaitContext, { host }: RankCells, { peer }: Cell): boolean {
  return peer >= 0 && context.hostOf[peer] !== host;
}

/** A cell's calls in groups of like duration: its bands, and then those too fast for any band. Used again and again. */
export class Levels {
  length = 0;
  readonly count: number[] = [];
  /** Seconds for one call. */
  readonly each: number[] = [];

  of({ slowSeconds }: RankCells, cell: Cell): this {
    let { count, seconds } = cell;
    this.length = 0;
    for (let band = cell.bands; band !== null; band = band.next) {
      this.add(band.count, band.seconds / band.count);
      count -= band.count;
      seconds -= band.seconds;
    }
    if (count > 0) this.add(count, Math.min(slowSeconds, Math.max(0, seconds) / count));
    return this;
  }

  private add(count: number, each: number): void {
    this.count[this.length] = count;
    this.each[this.length++] = each;
  }
}

export function slowCountOf(cell: Cell): number {
  let count = 0;
  for (let band = cell.bands; band !== null; band = band.next) count += band.count;
  return count;
}
