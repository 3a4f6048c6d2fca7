/**
 * Whether advice gains what it promises, and whether predictions come true. It prints the tables of docs/advice.md, and
 * needs an idle machine.
 *
 * `npm run bench -- advice [flaws|applications|changes|link|speed [WORD...]]` runs one table, or only those of its cases
 * whose name holds one of the words.
 */
import { measureChanges, measureLink, measureSpeed } from "./advice/predictions.ts";
import { measureApplications, measureFlaws } from "./advice/promises.ts";

const tables = {
  flaws: measureFlaws,
  applications: measureApplications,
  changes: measureChanges,
  link: measureLink,
  speed: measureSpeed,
};

export async function run([table, ...words]: readonly string[]): Promise<void> {
  const isChosen = (name: string): boolean => words.length === 0 || words.some((word) => name.includes(word));
  const chosen = Object.entries(tables).filter(([name]) => table === undefined || name === table);
  if (chosen.length === 0)
    throw new Error(`There is no table "${table}". Choose from: ${Object.keys(tables).join(", ")}.`);
  for (const [, measure] of chosen) await measure(isChosen);
}
