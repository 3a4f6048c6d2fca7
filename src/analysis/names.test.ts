import { expect, test } from "vitest";
import { functionOf, nameSite } from "./names.ts";

test("a stripped function is named by its start", () => {
  const frame = { symbol: null, file: null, line: null, module: "app", offset: 255 };
  expect([frame, { ...frame, functionOffset: 240 }].map(functionOf)).toEqual(["app+0xff", "app+0xf0"]);
});

test("a site is named by as much as is known", () => {
  const stripped = { symbol: null, file: null, line: null, module: "app", offset: 255 };
  const frames = [stripped, { ...stripped, symbol: "f" }, { ...stripped, file: "/src/a.c", line: 4 }];
  expect(frames.map((frame) => nameSite({ function: "MPI_Recv", frames: [frame] }))).toEqual([
    "MPI_Recv in app+0xff",
    "MPI_Recv in f",
    "MPI_Recv at a.c:4",
  ]);
});
