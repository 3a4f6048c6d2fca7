import { none } from "../../model/trace.ts";

const lowestBit = (word: number): number => 31 - Math.clz32(word & -word);

/** A set of locations, as indices, that gives up the lowest first. */
export class LocationSet {
  /** A bit for each location, and one for each word of those that is not 0. */
  private readonly words: Int32Array;
  private readonly groups: Int32Array;
  /** No earlier group has a bit. */
  private firstGroup = 0;

  constructor(locations: number) {
    this.words = new Int32Array((locations >> 5) + 1);
    this.groups = new Int32Array((locations >> 10) + 1);
  }

  add(location: number): void {
    this.words[location >> 5] |= 1 << (location & 31);
    this.groups[location >> 10] |= 1 << ((location >> 5) & 31);
    this.firstGroup = Math.min(this.firstGroup, location >> 10);
  }

  /** `none` if it is empty. */
  take(): number {
    const { words, groups } = this;
    while (this.firstGroup < groups.length && groups[this.firstGroup] === 0) this.firstGroup++;
    const group = this.firstGroup;
    if (group === groups.length) return none;
    const word = 32 * group + lowestBit(groups[group]);
    const location = 32 * word + lowestBit(words[word]);
    words[word] &= words[word] - 1;
    if (words[word] === 0) groups[group] &= groups[group] - 1;
    return location;
  }
}
