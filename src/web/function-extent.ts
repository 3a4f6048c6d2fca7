/**
 * Finds where a function begins and ends in its source file, from its name and the lines that were sampled.
 *
 * The header is the nearest line above the first sample that names the function and is indented no deeper than all that
 * follows it. The function ends where the indentation first returns to the header's, after the last sample. This needs
 * no parser, and holds for C, C++, Fortran and Python as people lay them out. Where it fails, the sampled lines remain.
 */

/** How far a header or an end may lie from the nearest sampled line. */
const mostDistance = 300;

/** Blank lines, preprocessor lines, comments and labels say nothing about nesting. */
const isNeutral = (text: string): boolean => /^\s*($|#|!|\/\/|\/\*|\*)|^[cC](\s|$)|^\w+:\s*$|^\s*\d+\s/.test(text);

const indentOf = (text: string): number => text.replaceAll("\t", "        ").search(/\S/);

const fortranHeader = /^\s*(?!end\b)[\w\s(),=*]*\b(subroutine|function|program)\s+\w/i;
const fortranEnd = /^\s*(end(\s*(subroutine|function|program)\b.*)?|contains)\s*(!.*)?$/i;

/** `lines[0]` is line 1. `name` may have scopes and suffixes, as in `Grid::swap [OpenMP]`. */
export function functionExtent(
  lines: readonly string[],
  name: string,
  [first, last]: readonly [number, number],
  isFortran: boolean,
): [first: number, last: number] {
  const word = new RegExp(`\\b${/\w+(?=\W*$)/.exec(name.replace(/ \[.*|<.*/, ""))?.[0] ?? "$^"}\\b`);
  const textAt = (line: number): string => lines[line - 1] ?? "";
  let header = 0;
  let least = Number.POSITIVE_INFINITY;
  for (let line = first; line >= Math.max(1, first - mostDistance) && header === 0; line--) {
    const text = textAt(line);
    if (isNeutral(text)) continue;
    const opens = word.test(text) && indentOf(text) <= least && !/;\s*$/.test(text);
    if (isFortran ? fortranHeader.test(text) : opens) header = line;
    least = Math.min(least, indentOf(text));
  }
  if (header === 0) return [first, last];
  let end = last;
  for (let line = Math.max(last, header + 1); line <= Math.min(lines.length, last + mostDistance); line++) {
    const text = textAt(line);
    if (isNeutral(text)) continue;
    if (isFortran ? fortranEnd.test(text) : indentOf(text) <= indentOf(textAt(header)) && !/^\s*[{)]/.test(text)) {
      return [header, isFortran || /^\s*}/.test(text) ? line : end];
    }
    end = line;
  }
  return [header, end];
}
