import { expect, test } from "vitest";
import { functionExtent } from "./function-extent.ts";

/** A line that ends in @ was sampled. */
function extentOf(name: string, text: string, isFortran = false) {
  const lines = text.split("\n");
  const sampled = [lines.findIndex((line) => line.endsWith("@")), lines.findLastIndex((line) => line.endsWith("@"))];
  const plain = lines.map((line) => line.replace("@", ""));
  return functionExtent(plain, name, [sampled[0] + 1, sampled[1] + 1], isFortran);
}

test.each([
  [
    "Grid::fib",
    "int x;\nint Grid::fib(int n)\n{\n  int a = fib(1);\n#if A\n  a++;@\n#endif\n  return a;\n}\nint y;",
    2,
    9,
  ],
  ["step [OpenMP]", "void step() {\n  for (;;) {\n    a();@\n  }\n}\nvoid b() {}", 1, 5],
  ["one", "int x;\nint one() { return 1; }@\nint y;", 2, 2],
  ["Mesh.refine", "class Mesh:\n  def refine(self):\n    a()@\n\n    b()\n\n  def other(self):\n    c()", 2, 5],
  ["<module>", "import a\nb()@\nc()@\nd()", 2, 3],
])("finds the whole of %s", (name, text, first, last) => {
  expect(extentOf(name, text)).toEqual([first, last]);
});

test("finds a Fortran routine whose body is not indented", () => {
  const text =
    "      END\n      SUBROUTINE SWAP(A)\nC swap\n      DO I=1,2\n      A=1@\n      END DO\n      END\n      X";
  expect(extentOf("swap", text, true)).toEqual([2, 7]);
});
