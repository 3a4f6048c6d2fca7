import { expect, it } from "vitest";
import { TableBuilder } from "../model/table.ts";
import { counterRecord } from "./layout/calls.ts";
import { makeRoom } from "./room.ts";

it.each([0.5, 1, 4])("wipes out no row of a table that grows %d times as much as expected", async (share) => {
  const table = new TableBuilder({ rank: "index", value: "number" });
  const add = (rows) => {
    const first = table.extend(rows);
    for (const column of Object.values(table.columns)) column.fill(7, first, first + rows);
  };
  add(1000);
  const claim = makeRoom([table], 500);
  for (let step = 0; table.length < 500_000 * share; step++) {
    const rows = [10, 3000, 100_000][step % 3];
    await claim(rows * counterRecord.bytes);
    add(rows);
  }
  await claim(Number.POSITIVE_INFINITY);
  const { rank, value } = table.finish();
  expect([rank.indexOf(0), value.indexOf(0)]).toEqual([-1, -1]);
});
