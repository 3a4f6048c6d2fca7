import { expect, test } from "vitest";
import { nameSite, shortSymbol } from "./names.ts";

test.each([
  ["main", "main"],
  ["<module>", "<module>"],
  ["ns::ProcMap::cart_map(int, int (*) [2], int***)", "ProcMap::cart_map"],
  ["(anonymous namespace)::swap(std::vector<int, std::allocator<int> >&) [clone .isra.0]", "swap"],
  ["Grid<double>::operator()(int) const", "Grid::operator()"],
  ["Stream::operator<<(int)", "Stream::operator<<"],
  ["unbalanced(", "unbalanced("],
])("%s is shortened to %s", (symbol, short) => {
  expect(shortSymbol(symbol)).toBe(short);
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
