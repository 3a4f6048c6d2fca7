/** Finds the function around an address without debug information: in the symbol table, the PLT or the unwind tables. */
import { type Elf, readElf } from "./elf.ts";
import type { Place } from "./store.ts";
import { type Range, unwindRanges } from "./unwind-ranges.ts";

interface NamedRange extends Range {
  readonly name: string;
}

/** Gives the last of the ranges that start at or before an address, whether or not it reaches that far. */
function rangeFinder<R extends Range>(ranges: R[]): (address: number) => R | undefined {
  ranges.sort((a, b) => a.address - b.address);
  return (address) => {
    let [low, high] = [0, ranges.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (ranges[middle].address <= address) low = middle + 1;
      else high = middle;
    }
    return ranges[low - 1];
  };
}

const endsAfter = (range: Range | undefined, address: number): boolean =>
  !!range && address < range.address + range.size;

/** The functions that a file defines. Of several names for one address it keeps the shortest: `write`, not `__write`. */
export function namedFunctions(path: string): NamedRange[] {
  const byAddress = new Map<number, NamedRange>();
  for (const symbol of readElf(path, (elf) => elf.symbols()) ?? []) {
    if (!symbol.isFunction || !symbol.defined) continue;
    const unversioned = symbol.name.replace(/@.*/, "");
    const alias = byAddress.get(symbol.address);
    const name = alias && alias.name.length < unversioned.length ? alias.name : unversioned;
    byAddress.set(symbol.address, { name, address: symbol.address, size: Math.max(alias?.size ?? 0, symbol.size) });
  }
  return [...byAddress.values()];
}

/** On x86-64 each stub holds `jmp *slot(%rip)`, and a relocation names the function whose address goes into that slot. */
const indirectJump = Buffer.of(0xff, 0x25);

/** Names those of the addresses that lie in a stub of the procedure linkage table. */
function stubNames(elf: Elf, addresses: readonly number[]): Map<number, string> {
  const names = new Map<number, string>();
  let slots: Map<number, string> | undefined;
  for (const section of [".plt", ".plt.sec", ".plt.got"].map((name) => elf.section(name))) {
    const stubBytes = section.entryBytes === 8 ? 8 : 16;
    for (const address of addresses.filter((address) => address >= section.address && endsAfter(section, address))) {
      const start = address - ((address - section.address) % stubBytes);
      const stub = section.bytes.subarray(start - section.address, start - section.address + stubBytes);
      const jump = stub.subarray(0, -4).indexOf(indirectJump);
      slots ??= elf.importedSlots();
      const name = jump < 0 ? undefined : slots.get(start + jump + 6 + stub.readInt32LE(jump + 2));
      names.set(address, name ? `${name}@plt` : "PLT stub");
    }
  }
  return names;
}

/**
 * For each address, the name of its function, or else where that function starts. `symbolFile` has the symbol table and
 * `binary` the code, and they may be one file.
 *
 * A symbol names only the addresses that it covers, since in a stripped library the nearest symbol before an address may
 * be that of another function.
 */
export function findFunctions(symbolFile: string, binary: string, addresses: readonly number[]): Place[] {
  const symbolBefore = rangeFinder(namedFunctions(symbolFile));
  const unnamed = addresses.filter((address) => !endsAfter(symbolBefore(address), address));
  const tables = readElf(binary, (elf) => {
    const unwind = unnamed.length > 0 ? elf.section(".eh_frame") : null;
    return unwind && { stubs: stubNames(elf, unnamed), ranges: unwindRanges(unwind.bytes, unwind.address) };
  });
  const rangeBefore = rangeFinder(tables?.ranges ?? []);
  return addresses.map((address): Place => {
    const [symbol, range] = [symbolBefore(address), rangeBefore(address)];
    const start = endsAfter(range, address) ? range?.address : undefined;
    // A function that was written in assembler may have a symbol without a size.
    const isNamed = endsAfter(symbol, address) || (symbol?.size === 0 && symbol.address === start);
    const name = (isNamed ? symbol?.name : tables?.stubs.get(address)) ?? null;
    return name === null && start !== undefined ? [null, null, null, start] : [name, null, null];
  });
}
