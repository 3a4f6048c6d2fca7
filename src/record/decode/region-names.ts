/** Gives the names and regions of all ranks job-wide numbers, by their text. */
import { isUtf8 } from "node:buffer";
import type { RegionNode } from "../../model/profile.ts";
import { TripleIndex } from "../../model/triples.ts";
import type { HostFile } from "../host/host-file.ts";
import { label, region, regionLimits } from "../layout/regions.ts";

/** Ids count from 0 in order of first sight; -1 answers a ref that is 0 or damaged. */
export class RegionNames {
  readonly texts: string[] = [];
  readonly tree: RegionNode[] = [];
  /** Names whose bytes were not UTF-8, as they are shown. */
  readonly garbled: string[] = [];
  private readonly hashes = new TripleIndex();
  /** For each id of `hashes`, an index into `texts`. Different bytes can decode alike. */
  private readonly textOfHash: number[] = [];
  private readonly textIds = new Map<string, number>();
  private readonly nodes = new TripleIndex();

  /** Index into `texts`. */
  textOf(file: HostFile, ref: number): number {
    if (!file.holds(label, ref)) return -1;
    const id = this.hashes.idOf(file.i32(ref, label.at.hash), file.i32(ref, label.at.hash + 4), 0);
    if (id === this.textOfHash.length) {
      const length = Math.min(regionLimits.nameBytes, file.u32(ref, label.at.length));
      this.textOfHash.push(this.decode(file.tail(label, ref, label.at.bytes, length)));
    }
    return this.textOfHash[id];
  }

  /** Index into `tree`. `depth` ends a loop of parents in a damaged file. */
  nodeOf(file: HostFile, ref: number, depth: number = regionLimits.depth): number {
    if (depth === 0 || !file.holds(region, ref)) return -1;
    const text = this.textOf(file, file.u32(ref, region.at.label));
    if (text < 0) return -1;
    const parent = this.nodeOf(file, file.u32(ref, region.at.parent), depth - 1);
    const id = this.nodes.idOf(parent, text, 0);
    if (id === this.tree.length) this.tree.push({ name: this.texts[text], parent });
    return id;
  }

  private decode(bytes: Buffer): number {
    const text = bytes.toString();
    if (!isUtf8(bytes)) this.garbled.push(text);
    const id = this.textIds.get(text) ?? this.texts.push(text) - 1;
    this.textIds.set(text, id);
    return id;
  }
}
