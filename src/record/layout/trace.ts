/** The records and files of a trace. Its record kinds are 48 to 63. */
import type { LayoutPart } from "./struct.ts";

export const traceLayout: LayoutPart = { structs: [], constants: {} };
