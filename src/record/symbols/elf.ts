/** The little that rankscope needs from a 64-bit little-endian ELF file. */
import { closeSync, fstatSync, openSync, statSync } from "node:fs";
import { roundUp } from "../layout/struct.ts";
import { readFully } from "../storage/files.ts";

export interface ElfSymbol {
  readonly name: string;
  readonly address: number;
  readonly size: number;
  readonly isFunction: boolean;
  /** False for one that the file takes from a library. */
  readonly defined: boolean;
}

interface Section {
  readonly name: string;
  readonly type: number;
  readonly offset: number;
  readonly size: number;
  readonly link: number;
  readonly address: number;
  readonly entryBytes: number;
}

const elfMagic = Buffer.from("\x7fELF\x02\x01", "latin1");
const sectionType = { symbols: 2, relocations: 4, dynamic: 6, note: 7, noBits: 8, dynamicSymbols: 11 } as const;
const dynamicTag = { needed: 1, rpath: 15, runpath: 29 } as const;
const entryBytes = { header: 64, section: 64, symbol: 24, relocation: 24, dynamic: 16, note: 12 } as const;
const buildIdNote = 3;
const functionType = 2;
const largestSection = 2 ** 30;

const u64 = (bytes: Buffer, at: number): number => bytes.readUInt32LE(at) + bytes.readUInt32LE(at + 4) * 2 ** 32;

function stringAt(strings: Buffer, at: number): string {
  const end = strings.indexOf(0, at);
  return strings.toString("utf8", at, end < 0 ? strings.length : end);
}

function* entries(bytes: Buffer, size: number): Generator<number> {
  for (let at = 0; at + size <= bytes.length; at += size) yield at;
}

export class Elf {
  private readonly descriptor: number;
  private readonly sections: readonly Section[];

  constructor(descriptor: number, header: Buffer) {
    this.descriptor = descriptor;
    const table = this.bytes(u64(header, 40), header.readUInt16LE(60) * entryBytes.section);
    const places = [...entries(table, entryBytes.section)].map((at) => ({
      nameAt: table.readUInt32LE(at),
      type: table.readUInt32LE(at + 4),
      address: u64(table, at + 16),
      offset: u64(table, at + 24),
      size: u64(table, at + 32),
      link: table.readUInt32LE(at + 40),
      entryBytes: u64(table, at + 56),
    }));
    const names = this.contents(places[header.readUInt16LE(62)]);
    this.sections = places.map((place) => ({ ...place, name: stringAt(names, place.nameAt) }));
  }

  /** In hexadecimal; empty if the file has none. */
  buildId(): string {
    for (const section of this.sections.filter(({ type }) => type === sectionType.note)) {
      const notes = this.contents(section);
      for (let at = 0; at + entryBytes.note <= notes.length; ) {
        const value = at + entryBytes.note + roundUp(notes.readUInt32LE(at), 4);
        const end = value + notes.readUInt32LE(at + 4);
        const isId = notes.readUInt32LE(at + 8) === buildIdNote && stringAt(notes, at + entryBytes.note) === "GNU";
        if (isId) return notes.toString("hex", value, end);
        at = roundUp(end, 4);
      }
    }
    return "";
  }

  /** The libraries that it names itself, not those that they need. */
  neededLibraries(): string[] {
    return this.dynamicStrings([dynamicTag.needed]);
  }

  /** Its RUNPATH and RPATH, with `$ORIGIN` left as it is. */
  libraryFolders(): string[] {
    return this.dynamicStrings([dynamicTag.runpath, dynamicTag.rpath]).flatMap((list) => list.split(":"));
  }

  hasSection(name: string): boolean {
    return this.sections.some((section) => section.name === name && section.type !== sectionType.noBits);
  }

  /** A section's bytes and the address at which it is loaded. One that the file lacks is empty. */
  section(name: string): { bytes: Buffer; address: number; size: number; entryBytes: number } {
    const found = this.sections.find((section) => section.name === name && section.type !== sectionType.noBits);
    const bytes = this.contents(found);
    return { bytes, address: found?.address ?? 0, size: bytes.length, entryBytes: found?.entryBytes ?? 0 };
  }

  /** The name of its separate debug file, or `null`. */
  debugLink(): string | null {
    return stringAt(this.section(".gnu_debuglink").bytes, 0) || null;
  }

  /** By address, the slots that the loader fills with a symbol's value, and that symbol's name. */
  importedSlots(): Map<number, string> {
    const symbols = this.symbols(this.sectionOf(sectionType.dynamicSymbols));
    const slots = new Map<number, string>();
    for (const section of this.sections.filter(({ type }) => type === sectionType.relocations)) {
      const bytes = this.contents(section);
      for (const at of entries(bytes, entryBytes.relocation)) {
        const name = symbols[bytes.readUInt32LE(at + 12)]?.name;
        if (name) slots.set(u64(bytes, at), name);
      }
    }
    return slots;
  }

  /** By default from the full table, or from the dynamic one where the file is stripped. */
  symbols(table = this.sectionOf(sectionType.symbols) ?? this.sectionOf(sectionType.dynamicSymbols)): ElfSymbol[] {
    const bytes = this.contents(table);
    const names = this.contents(table && this.sections[table.link]);
    return Array.from(entries(bytes, entryBytes.symbol), (at) => ({
      name: stringAt(names, bytes.readUInt32LE(at)),
      address: u64(bytes, at + 8),
      size: u64(bytes, at + 16),
      isFunction: (bytes[at + 4] & 15) === functionType,
      defined: bytes.readUInt16LE(at + 6) !== 0,
    }));
  }

  private sectionOf(type: number): Section | undefined {
    return this.sections.find((section) => section.type === type);
  }

  private dynamicStrings(tags: readonly number[]): string[] {
    const section = this.sectionOf(sectionType.dynamic);
    const bytes = this.contents(section);
    const names = this.contents(section && this.sections[section.link]);
    return [...entries(bytes, entryBytes.dynamic)]
      .filter((at) => tags.includes(u64(bytes, at)))
      .map((at) => stringAt(names, bytes.readUInt32LE(at + 8)));
  }

  private contents(section: Pick<Section, "offset" | "size"> | undefined): Buffer {
    return section ? this.bytes(section.offset, section.size) : Buffer.alloc(0);
  }

  /** Empty for a range that does not lie in the file. */
  private bytes(offset: number, size: number): Buffer {
    if (size > largestSection || offset + size > fstatSync(this.descriptor).size) return Buffer.alloc(0);
    const buffer = Buffer.allocUnsafe(size);
    return buffer.subarray(0, readFully(this.descriptor, buffer, offset));
  }
}

/** What `use` makes of the file, or `null` if it cannot be read or is no such ELF file. */
export function readElf<T>(path: string, use: (elf: Elf) => T): T | null {
  let descriptor: number;
  try {
    // Opening a pipe would block.
    if (!statSync(path).isFile()) return null;
    descriptor = openSync(path, "r");
  } catch {
    return null;
  }
  try {
    const header = Buffer.alloc(entryBytes.header);
    readFully(descriptor, header, 0);
    return header.subarray(0, elfMagic.length).equals(elfMagic) ? use(new Elf(descriptor, header)) : null;
  } finally {
    closeSync(descriptor);
  }
}
