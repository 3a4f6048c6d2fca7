import type { StuckReport } from "../stuck/report.ts";

export interface GraphPlace {
  readonly column: number;
  readonly row: number;
}

/**
 * A place for each of the first `most` groups. Culprits, and groups that wait for nobody, are in column 0; any other is
 * one column beyond the nearest group that it waits for.
 */
export function layOutWaits({ groups, edges }: Pick<StuckReport, "groups" | "edges">, most: number): GraphPlace[] {
  const shown = groups.slice(0, most);
  const links = edges.filter(({ from, to }) => from !== to && from < most && to < most);
  const columns = shown.map((group, at): number => (group.culprit || links.every(({ from }) => from !== at) ? 0 : -1));
  for (let column = 0; columns.includes(column); column++) {
    for (const { from, to } of links) if (columns[to] === column && columns[from] < 0) columns[from] = column + 1;
  }
  const rowsTaken = new Map<number, number>();
  return columns.map((found) => {
    const column = Math.max(0, found);
    const row = rowsTaken.get(column) ?? 0;
    rowsTaken.set(column, row + 1);
    return { column, row };
  });
}
