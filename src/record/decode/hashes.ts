/** A cache by hash, so that the frames which all ranks have in common need not be followed on every rank. */
import { widened } from "../../model/slabs.ts";
import { TripleIndex } from "../../model/triples.ts";
import type { HostFile } from "../host/host-file.ts";

/** The record that a hash was last seen on, while no second record has agreed with it. */
interface Witness {
  readonly file: string;
  readonly ref: number;
  readonly id: number;
}

/**
 * The probe gives each path and sample a hash of its content, and this remembers what `follow` found for each hash. It
 * trusts a hash only once two records agree; otherwise one rank's damaged frames would be used for all.
 */
export class HashCache {
  private readonly hashes = new TripleIndex();
  /** For each hash: its id plus 1 once it is trusted, and else 0. */
  private trusted = new Int32Array(64);
  private readonly witnesses = new Map<number, Witness>();

  /** `hashAt` is the place of the hash in a record, in 32-bit words. `follow` gives -1 for a damaged record. */
  constructor(
    private readonly hashAt: number,
    private readonly follow: (file: HostFile, ref: number) => number,
  ) {}

  idOf(file: HostFile, ref: number): number {
    const at = 2 * ref + this.hashAt;
    const hash = this.hashes.idOf(file.ints[at], file.ints[at + 1]);
    return hash < this.trusted.length && this.trusted[hash] > 0 ? this.trusted[hash] - 1 : this.check(hash, file, ref);
  }

  private check(hash: number, file: HostFile, ref: number): number {
    const witness = this.witnesses.get(hash);
    if (witness?.ref === ref && witness.file === file.name) return witness.id;
    const id = this.follow(file, ref);
    if (id >= 0 && id === witness?.id) {
      if (hash >= this.trusted.length) this.trusted = widened(this.trusted, 2 * hash);
      this.trusted[hash] = id + 1;
    } else this.witnesses.set(hash, { file: file.name, ref, id });
    return id;
  }
}
