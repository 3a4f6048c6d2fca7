import type { Family as ProbeFamily } from "../build.ts";

/** The families that can be told from files alone. */
export type Family = Exclude<ProbeFamily, "other">;

export const familyTitles: Readonly<Record<Family, string>> = {
  openmpi: "Open MPI",
  mpich: "the MPICH family",
  abi: "the standard MPI ABI",
};
