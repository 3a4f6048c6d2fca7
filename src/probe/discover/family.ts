/** MPIs of one family share their binary interface, so one probe serves them all. */
export type Family = "openmpi" | "mpich" | "abi";

export const familyTitles: Readonly<Record<Family, string>> = {
  openmpi: "Open MPI",
  mpich: "the MPICH family",
  abi: "the standard MPI ABI",
};
