/** The records of regions and counters. Their kinds are 32 to 47. */
import type { LayoutPart } from "./struct.ts";

export const regionLayout: LayoutPart = { structs: [], constants: {} };
