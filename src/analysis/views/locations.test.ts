import fc from "fast-check";
import { expect, test } from "vitest";
import { tableOf } from "../../model/table.ts";
import {
  timelineCallSchema,
  timelineMessageSchema,
  timelineRegionSchema,
  timelineSpanSchema,
} from "../../model/timeline.ts";
import { addLocationShares, firstAbove, messagesIn, sortIntoLocations, sumCalls } from "./locations.ts";

const { locations, calls, regions, messages } = sortIntoLocations(
  {
    fromSeconds: 0,
    toSeconds: 8,
    traceSeconds: 8,
    shortened: false,
    locations: [0, 1].map((rank) => ({ rank, thread: 0 })),
    calls: tableOf(timelineCallSchema, [
      { location: 1, start: 0, end: 1, path: 0, waitSeconds: 0 },
      { location: 0, start: 0, end: 2, path: 0, waitSeconds: 2 },
      { location: 1, start: 3, end: 7, path: 1, waitSeconds: 1.5 },
    ]),
    regions: tableOf(
      timelineRegionSchema,
      [2, 1, 0].map((depth) => ({ location: 1, depth, start: depth, end: 8 - depth })),
    ),
    messages: tableOf(timelineMessageSchema, [
      { sent: 0, received: 1 },
      { sent: 0, received: 7 },
    ]),
    criticalPath: tableOf(timelineSpanSchema, []),
  },
  { threads: [0, 1].map((rank) => ({ rank, thread: 0, start: -rank, end: 8 })), stopSeconds: 3 },
  2,
);

function sharesOf(location: number, counts: (row: number) => boolean) {
  const shares = { mpi: new Float64Array(4), waiting: new Float64Array(4) };
  addLocationShares(calls, sumCalls(calls, counts), location, { from: 0, to: 8 }, shares);
  return [[...shares.mpi], [...shares.waiting]];
}

test("a call is shared among the stretches that it crosses, its waiting first", () => {
  expect(sharesOf(1, () => true)).toEqual([
    [0.5, 0.5, 1, 0.5],
    [0, 0.5, 0.25, 0],
  ]);
  expect(sharesOf(0, () => true)).toEqual([
    [1, 0, 0, 0],
    [1, 0, 0, 0],
  ]);
  expect(sharesOf(1, (row) => calls.path[row] === 0)).toEqual([
    [0.5, 0, 0, 0],
    [0, 0, 0, 0],
  ]);
});

test("a location ends where tracing stopped, unless it has later calls", () => {
  expect(locations).toMatchObject([{ to: 3 }, { from: -1, to: 7 }]);
});

test("regions get a row for each depth that is kept", () => {
  expect([...regions.starts]).toEqual([0, 0, 0, 1, 2]);
  expect([...regions.depth]).toEqual([0, 1]);
});

test("a message that only passes through the view is in it", () => {
  expect(messagesIn(messages, { from: 2, to: 3 }, () => true, 5)).toEqual([1]);
  expect(messagesIn(messages, { from: 0, to: 3 }, () => true, 1)).toBeNull();
});

test("the search agrees with a scan", () => {
  fc.assert(
    fc.property(fc.array(fc.nat(20), { maxLength: 40 }), fc.nat(20), fc.nat(40), (values, limit, skip) => {
      const ascending = Float64Array.from(values).sort();
      const from = Math.min(skip, values.length);
      const found = ascending.findIndex((value, row) => row >= from && value > limit);
      expect(firstAbove(ascending, limit, from, values.length)).toBe(found < 0 ? values.length : found);
    }),
  );
});
