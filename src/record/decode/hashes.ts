/** A cache by hash, so that the frames which all ranks have in common need not be followed on every rank. */
import { TripleIndex } from "../../model/triples.ts";
import type { HostFile } from "../host/host-file.ts";

/** The record that a hash was last seen on, while no second record has agreed with it. */
interface Witness {
  readonly file: string;
  readonly ref: number;
}

/**
 * The probe gives each path and sample a hash of its content, and this remembers what `follow` found for each hash. It
 * trusts a hash only once two records agree; otherwise one rank's damaged frames would be used for all.
 */
export class HashCache {
  private readonly hashes = new TripleIndex();
  private readonly ids: number[] = [];
  private readonly witnesses: (Witness | null)[] = [];

  /** `hashAt` is the place of the hash in a record, in 32-bit words. `follow` gives -1 for a damaged record. */
  constructor(
    private readonly hashAt: number,
    private readonly follow: (file: HostFile, ref: number) => number,
  ) {}

  idOf(file: HostFile, ref: number): number {
    const at = 2 * ref + this.hashAt;
    const hash = this.hashes.idOf(file.ints[at], file.ints[at + 1]);
    return hash < this.ids.length && this.witnesses[hash] === null ? this.ids[hash] : this.check(hash, file, ref);
  }

  private check(hash: number, file: HostFile, ref: number): number {
    const witness = this.witnesses[hash];
    if (witness?.ref === ref && witness.file === file.name) return this.ids[hash];
    const id = this.follow(file, ref);
    this.witnesses[hash] = id >= 0 && id === this.ids[hash] ? null : { file: file.name, ref };
    this.ids[hash] = id;
    return id;
  }
}
