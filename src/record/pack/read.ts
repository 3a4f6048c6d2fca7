/** Reads a packed run in place. Nothing is ever unpacked to disk, so no name in it can lead anywhere. */
import { statSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { RankscopeError } from "../../model/error.ts";
import { type FileEntry, type Files, readAt } from "../storage/files.ts";
import { newerFormat } from "../storage/run-record.ts";
import {
  blockBytes,
  type FoundLabel,
  longestLabel,
  looksLikeBlock,
  mostRawBytes,
  packFormat,
  readLabel,
  signature,
} from "./block.ts";

type Block = FoundLabel & { readonly position: number };

interface Folder {
  readonly files: Map<string, { bytes: number; readonly blocks: Map<number, Block> }>;
  readonly folders: Map<string, Folder>;
}

/** Deflate compresses at most 1032 to 1, so a file that claims a higher ratio is damaged. */
const mostRatio = 1100;
/** What a lost block reads as. Zeros would pass for space that was never used. */
const lostByte = 0xff;

const emptyFolder = (): Folder => ({ files: new Map(), folders: new Map() });

function bytesAt(path: string, position: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  return buffer.subarray(0, readAt(path, buffer, position));
}

class Archive {
  readonly root = emptyFolder();
  readonly path: string;
  damaged = false;
  private last: { block: Block; data: Buffer | null } | undefined;

  constructor(path: string) {
    this.path = path;
    const { size } = statSync(path);
    let [unpacked, ended] = [0, false];
    for (let position = 0; position < size && !ended; ) {
      const label = readLabel(bytesAt(path, position, longestLabel));
      if (label && label.format > packFormat) throw newerFormat(path, label.format, packFormat);
      if (label && position + label.packedBytes <= size) {
        ended = label.name === "";
        if (!ended) unpacked += this.enter({ ...label, position });
        position += label.packedBytes;
      } else {
        this.damaged = true;
        position = this.nextSignature(position + 1, size);
      }
    }
    this.damaged ||= !ended;
    if (unpacked > mostRatio * size + 4 * blockBytes) {
      throw new RankscopeError(`${path} is damaged: it claims more than a file of its size can hold.`);
    }
  }

  /** `null` if the block is missing or damaged. */
  dataOf(block: Block | undefined): Buffer | null {
    if (block && block !== this.last?.block) this.last = { block, data: this.inflate(block) };
    const data = (block && this.last?.data) ?? null;
    this.damaged ||= data === null;
    return data;
  }

  private inflate({ position, packedBytes, skip, bytes }: Block): Buffer | null {
    const packed = bytesAt(this.path, position, packedBytes);
    try {
      const chunkSize = Math.min(mostRawBytes, skip + bytes + 1024);
      return gunzipSync(packed, { maxOutputLength: mostRawBytes, chunkSize }).subarray(skip, skip + bytes);
    } catch {
      return null;
    }
  }

  /** Files a block under its name, and gives the number of bytes by which that file grew. */
  private enter(block: Block): number {
    const parts = block.name.split("/");
    if (parts.some((part) => part === "" || part.startsWith("."))) return 0;
    const name = parts.pop() as string;
    const { files } = parts.reduce((parent, part) => {
      if (!parent.folders.has(part)) parent.folders.set(part, emptyFolder());
      return parent.folders.get(part) as Folder;
    }, this.root);
    const file = files.get(name) ?? { bytes: 0, blocks: new Map() };
    const growth = Math.max(0, block.index * blockBytes + block.bytes - file.bytes);
    file.bytes += growth;
    file.blocks.set(block.index, block);
    files.set(name, file);
    return growth;
  }

  private nextSignature(from: number, size: number): number {
    const window = 4096;
    for (let position = from; position < size; position += window) {
      const found = bytesAt(this.path, position, window + signature.length).indexOf(signature);
      if (found >= 0) return position + found;
    }
    return size;
  }
}

function filesOf(archive: Archive, folder: Folder, path: string): Files {
  return {
    path,
    packed: true,
    isDamaged: () => archive.damaged,
    list: (): FileEntry[] =>
      [...folder.files.keys()].sort().map((name) => ({ name, bytes: folder.files.get(name)?.bytes ?? 0 })),
    folders: () => [...folder.folders.keys()].sort(),
    folder: (name) => filesOf(archive, folder.folders.get(name) ?? emptyFolder(), join(path, name)),
    read(name, into, position) {
      const file = folder.files.get(name);
      if (!file) throw new RankscopeError(`${path} holds no ${name}.`);
      const length = Math.max(0, Math.min(into.length, file.bytes - position));
      for (let done = 0; done < length; ) {
        const start = (position + done) % blockBytes;
        const step = Math.min(length - done, blockBytes - start);
        const data = archive.dataOf(file.blocks.get(Math.floor((position + done) / blockBytes)));
        const copied = data?.subarray(start, start + step).copy(into, done) ?? 0;
        into.fill(lostByte, done + copied, done + step);
        done += step;
      }
      return length;
    },
  };
}

/** `null` if the file is no packed run. */
export function packedFiles(path: string): Files | null {
  if (!looksLikeBlock(bytesAt(path, 0, longestLabel))) return null;
  const archive = new Archive(path);
  return filesOf(archive, archive.root, path);
}
