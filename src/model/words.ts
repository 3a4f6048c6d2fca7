/** Grammar for the sentences that analyses write. */
import { nameRanks } from "../model/ranges.ts";

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The form of a word that goes with a list of ranks, hosts or the like. */
export function agreeing(subjects: readonly unknown[], one: string, many: string): string {
  return subjects.length === 1 ? one : many;
}

/** `a, b, c and 5 more`. */
export function firstFew(names: readonly string[], most = 3): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

/** `rank 2 waits` or `ranks 0-3 wait`. */
export function ranksDo(ranks: readonly number[], verb: string): string {
  return `${nameRanks(ranks)} ${agreeing(ranks, `${verb}s`, verb)}`;
}
