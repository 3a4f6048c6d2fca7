import { describe, test } from "vitest";
import { killAndCheck } from "../support/kills.ts";
import { mpich, openmpi } from "../support/mpi.ts";

/** The first milliseconds of a rank make the most new records. Where in them a kill lands differs from run to run. */
const mostSeconds = 0.008;

describe.each([
  { mpi: mpich, kills: 12 },
  { mpi: openmpi, kills: 4 },
])("a rank of $mpi.name that is killed at any of $kills moments", ({ mpi, kills }) => {
  test.each([1, 2] as const)("loses at most the call in flight on each of %i threads", async (threads) => {
    for (let turn = 0; turn < kills; turn++)
      await killAndCheck({ mpi, threads, traced: turn % 2 === 1, afterSeconds: (mostSeconds * turn) / kills });
  });
});
