import { none } from "../../model/trace.ts";

/** Locations, as indices, by their next turn: a binary heap in which each location can be found. */
export class Schedule {
  private length: number;
  /** By place in the heap. */
  private readonly locations: Int32Array;
  private readonly dues: Float64Array;
  /** By location. */
  private readonly places: Int32Array;

  /** At first all are due at time 0. */
  constructor(locations: number) {
    this.length = locations;
    this.locations = Int32Array.from({ length: locations }, (_, location) => location);
    this.places = this.locations.slice();
    this.dues = new Float64Array(locations);
  }

  /** `none` once all have been removed. */
  get first(): number {
    return this.length > 0 ? this.locations[0] : none;
  }

  get now(): number {
    return this.dues[0];
  }

  move(location: number, due: number): void {
    const { locations, dues, length } = this;
    let place = this.places[location];
    for (let parent = (place - 1) >> 1; place > 0 && dues[parent] > due; parent = (place - 1) >> 1) {
      this.put(place, locations[parent], dues[parent]);
      place = parent;
    }
    for (let child = 2 * place + 1; child < length; child = 2 * place + 1) {
      if (child + 1 < length && dues[child + 1] < dues[child]) child++;
      if (dues[child] >= due) break;
      this.put(place, locations[child], dues[child]);
      place = child;
    }
    this.put(place, location, due);
  }

  remove(location: number): void {
    const last = this.locations[--this.length];
    if (last === location) return;
    this.places[last] = this.places[location];
    this.move(last, this.dues[this.length]);
  }

  private put(place: number, location: number, due: number): void {
    this.locations[place] = location;
    this.dues[place] = due;
    this.places[location] = place;
  }
}
