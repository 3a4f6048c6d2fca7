import { describe, expect, it } from "vitest";
import { textTrace } from "../../../test/support/traces.ts";
import { replayTrace } from "./replay.ts";
import { timelineOf } from "./timeline.ts";
import { parseWindow } from "./window.ts";

const trace = textTrace(
  [
    ["0 enter step", "1 enter halo", "2..3 Send:1 send peer=1 sentBytes=8", "4 leave halo", "8..9 Send:1 send peer=1"],
    ["1..5 Recv:2 receive peer=0 receivedBytes=8", "6 leave step", "7..9.5 Recv:2 receive peer=0"],
  ],
  { end: 10 },
);
const rows = (table, ...columns) => Array.from(table[columns[0]], (_, row) => columns.map((name) => table[name][row]));
const timeline = async (window, options = {}) => timelineOf(trace, await replayTrace(trace), window, options);

describe("a timeline", () => {
  it("holds calls, arrows and the critical path, and closes the regions that were left open", async () => {
    const { calls, regions, messages, criticalPath, shortened } = await timeline({});
    expect(rows(calls, "location", "start", "end", "waitSeconds", "waitedFor", "sentTo", "receivedBytes")).toEqual([
      [0, 2, 3, 0, -1, 1, 0],
      [1, 1, 5, 1, 0, -1, 8],
      [0, 8, 9, 0, -1, 1, 0],
      [1, 7, 9.5, 1, 0, -1, 0],
    ]);
    expect(rows(regions, "start", "end", "depth")).toEqual([
      [1, 4, 1],
      [0, 10, 0],
    ]);
    expect(rows(messages, "fromLocation", "toLocation", "sent", "received")).toEqual([
      [0, 1, 2, 5],
      [0, 1, 8, 9.5],
    ]);
    expect(rows(criticalPath, "location", "start", "end")).toEqual([[0, 0, 10]]);
    expect(shortened).toBe(false);
  });

  it("keeps the calls that overlap a window whole, and cuts regions to it", async () => {
    const { calls, regions } = await timeline({ fromSeconds: 4.5, toSeconds: 7.5 });
    expect(rows(calls, "start", "end")).toEqual([
      [1, 5],
      [7, 9.5],
    ]);
    expect(rows(regions, "start", "end")).toEqual([[4.5, 7.5]]);
  });

  it("knows what a call waited for after the end of the window", async () => {
    const { calls } = await timeline({ toSeconds: 1.5 });
    expect(rows(calls, "location", "start", "end", "waitSeconds")).toEqual([[1, 1, 5, 1]]);
  });

  it("knows what a chosen rank waited for outside the window", async () => {
    const { locations, calls, messages } = await timeline({ ranks: [1] });
    expect(locations).toEqual([{ rank: 1, thread: 0 }]);
    expect(rows(calls, "location", "waitSeconds")).toEqual([
      [0, 1],
      [0, 1],
    ]);
    expect(messages.length).toBe(0);
  });

  it("ends early when there are too many events", async () => {
    expect(await timeline({}, { mostEvents: 3 })).toMatchObject({
      shortened: true,
      toSeconds: 5,
      calls: { length: 2 },
    });
  });

  it("refuses a window that holds nothing", async () => {
    await expect(timeline({ fromSeconds: 11 })).rejects.toThrow("10.0 s long");
    await expect(timeline({ fromSeconds: 3, toSeconds: 2 })).rejects.toThrow("must end later than it begins");
  });
});

it("reads a window's options", () => {
  expect(parseWindow({ from: "250ms", until: "2", ranks: "1-2" }, 4)).toEqual({
    fromSeconds: 0.25,
    toSeconds: 2,
    ranks: [1, 2],
  });
  expect(() => parseWindow({ until: "soon" }, 4)).toThrow("--until soon is not a time");
});
