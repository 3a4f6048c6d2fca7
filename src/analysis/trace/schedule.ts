import { none } from "../../model/trace.ts";

/** Lanes, as indices, by their next turn: a binary heap in which each lane can be found. */
export class Schedule {
  private length: number;
  /** By place in the heap. */
  private readonly lanes: Int32Array;
  private readonly dues: Float64Array;
  /** By lane. */
  private readonly places: Int32Array;

  /** At first all are due at time 0. */
  constructor(lanes: number) {
    this.length = lanes;
    this.lanes = Int32Array.from({ length: lanes }, (_, lane) => lane);
    this.places = this.lanes.slice();
    this.dues = new Float64Array(lanes);
  }

  /** `none` once all have been removed. */
  get first(): number {
    return this.length > 0 ? this.lanes[0] : none;
  }

  get now(): number {
    return this.dues[0];
  }

  move(lane: number, due: number): void {
    const { lanes, dues, length } = this;
    let place = this.places[lane];
    for (let parent = (place - 1) >> 1; place > 0 && dues[parent] > due; parent = (place - 1) >> 1) {
      this.put(place, lanes[parent], dues[parent]);
      place = parent;
    }
    for (let child = 2 * place + 1; child < length; child = 2 * place + 1) {
      if (child + 1 < length && dues[child + 1] < dues[child]) child++;
      if (dues[child] >= due) break;
      this.put(place, lanes[child], dues[child]);
      place = child;
    }
    this.put(place, lane, due);
  }

  remove(lane: number): void {
    const last = this.lanes[--this.length];
    if (last === lane) return;
    this.places[last] = this.places[lane];
    this.move(last, this.dues[this.length]);
  }

  private put(place: number, lane: number, due: number): void {
    this.lanes[place] = lane;
    this.dues[place] = due;
    this.places[lane] = place;
  }
}
