import fc from "fast-check";
import { expect, test } from "vitest";
import { peerSchema } from "../../model/profile.ts";
import { tableOf } from "../../model/table.ts";
import { binMatrix, heaviestPairs, matrixOf } from "./matrix.ts";
import { binsOver } from "./rank-bins.ts";
import { orderByHost } from "./rank-order.ts";

const ranks = 23;
const order = orderByHost({ host: Int32Array.from({ length: ranks }, (_, rank) => (rank + 1) % 3) });
const rank = fc.nat(ranks - 1);
const pairs = fc.array(fc.record({ rank, peer: fc.integer({ min: -1, max: ranks - 1 }), sentBytes: fc.nat(1000) }), {
  size: "large",
});
const rankBins = fc
  .tuple(rank, fc.integer({ min: 1, max: 9 }))
  .map(([from, most]) => binsOver({ from, to: ranks }, most));

test("ranks that were dealt in turn are grouped by host", () => {
  expect([...order.rankAt.subarray(6, 10)]).toEqual([18, 21, 1, 4]);
  expect(order.blocks).toEqual([
    { host: 1, from: 0, to: 8 },
    { host: 2, from: 8, to: 16 },
    { host: 0, from: 16, to: 23 },
  ]);
});

test("each cell is the sum of the pairs in it, at any zoom", () => {
  fc.assert(
    fc.property(pairs, rankBins, rankBins, (rows, down, across) => {
      const expected = new Float64Array(down.count * across.count);
      for (const { rank, peer, sentBytes } of rows) {
        const row = Math.floor((order.positionOf[rank] - down.first) / down.size);
        const column = Math.floor((order.positionOf[peer] - across.first) / across.size);
        if (row >= 0 && column >= 0) expected[row * across.count + column] += sentBytes;
      }
      expect(binMatrix(matrixOf(tableOf(peerSchema, rows), order), "sentBytes", down, across)).toEqual(expected);
    }),
  );
});

test("the heaviest pairs of a rank are those that sorting all would give", () => {
  fc.assert(
    fc.property(pairs, rank, (drawn, chosen) => {
      const rows = [...new Map(drawn.map((row) => [`${row.rank} ${row.peer}`, row])).values()];
      const matrix = matrixOf(tableOf(peerSchema, rows), order);
      const mask = new Uint8Array(ranks).fill(1, chosen, chosen + 1);
      const involved = rows.filter(
        (row) => row.peer >= 0 && row.sentBytes > 0 && [row.rank, row.peer].includes(chosen),
      );
      expect(heaviestPairs(matrix, order, "sentBytes", mask, 2).map((row) => row.sentBytes)).toEqual(
        involved
          .map(({ sentBytes }) => sentBytes)
          .sort((a, b) => b - a)
          .slice(0, 2),
      );
    }),
  );
});
