/** Names that select what they name. */
import type { JSX } from "preact";
import { formatRanges } from "../../../model/ranges.ts";
import { type AddressChange, hrefToggling, hrefWith, nothingSelected } from "./address.ts";

export function ranksForAddress(ranks: Iterable<number>): string {
  return formatRanges(ranks, Number.POSITIVE_INFINITY);
}

/** Leads to a view with this selection and no other. */
export function hrefTo(change: AddressChange): string {
  return hrefWith({ ...nothingSelected, ...change });
}

export function hrefToSite(path: number): string {
  return hrefTo({ view: "code", site: path, at: "Call sites" });
}

export function RankLink({ rank }: { rank: number }): JSX.Element {
  return <a href={hrefToggling("ranks", rank)}>{rank}</a>;
}
