import type { Lane } from "./lane.ts";

/** Lanes by their next turn: a binary heap in which each lane knows its place. */
export class Schedule {
  private readonly heap: Lane[] = [];

  get first(): Lane | undefined {
    return this.heap[0];
  }

  add(lane: Lane, due: number): void {
    lane.slot = this.heap.push(lane) - 1;
    lane.due = due;
    this.rise(lane);
  }

  move(lane: Lane, due: number): void {
    const earlier = due < lane.due;
    lane.due = due;
    if (earlier) this.rise(lane);
    else this.sink(lane);
  }

  remove(lane: Lane): void {
    const last = this.heap.pop();
    if (!last || last === lane) return;
    this.put(last, lane.slot);
    this.rise(last);
    this.sink(last);
  }

  private put(lane: Lane, slot: number): void {
    this.heap[slot] = lane;
    lane.slot = slot;
  }

  private rise(lane: Lane): void {
    let { slot } = lane;
    for (; slot > 0 && this.heap[(slot - 1) >> 1].due > lane.due; slot = (slot - 1) >> 1) {
      this.put(this.heap[(slot - 1) >> 1], slot);
    }
    this.put(lane, slot);
  }

  private sink(lane: Lane): void {
    const { heap } = this;
    let { slot } = lane;
    for (let child = 2 * slot + 1; child < heap.length; child = 2 * slot + 1) {
      if (child + 1 < heap.length && heap[child + 1].due < heap[child].due) child++;
      if (heap[child].due >= lane.due) break;
      this.put(heap[child], slot);
      slot = child;
    }
    if (slot !== lane.slot) this.put(lane, slot);
  }
}
