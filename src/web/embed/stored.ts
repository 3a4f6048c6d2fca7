/** Bulk data sits in the file as numbered, deflated blocks, which the page opens when a view first needs them. */
import type { CodingName } from "./codings.ts";

/** A value of type T, as the block that holds its JSON. */
export interface Stored<T> {
  readonly block: number;
  /** Never set: it only carries the type. */
  readonly value?: T;
}

/** Stands in that JSON for a typed array, which has a block of its own. */
export interface StoredColumn {
  readonly $coding: CodingName;
  readonly block: number;
  readonly length: number;
  /** The block holds only the remainder: these columns of the same table are to be added to it. */
  readonly plus: readonly string[];
}

/** Stands in that JSON for NaN, which would otherwise come back as `null`. */
export const storedNaN = { $nan: true };

export const pageElementId = "page";

export function blockElementId(block: number): string {
  return `block-${block}`;
}

/** Where the values of a page are put: into the blocks of a file, or into the memory of a page that is open. */
export interface Store {
  store<T>(value: T): Promise<Stored<T>>;
  /** Whether any number has lost digits. */
  readonly rounded: boolean;
}

/**
 * Call paths and stacks share most of their frames. So a value's block has two lines of JSON: a list of its frames, and
 * the value, in which each field of this name holds indices into that list.
 */
export const framesField = "frames";
