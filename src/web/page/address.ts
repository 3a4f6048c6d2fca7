/** The view and the selection live in the address, so that they survive a reload and can be sent on. */

import { useLayoutEffect, useState } from "preact/hooks";
import { codeId } from "../../analysis/views/code-ids.ts";
import type { Target } from "../../display/table.ts";
import { formatRanges } from "../../model/ranges.ts";

const fields = [
  "view",
  "ranks",
  "function",
  "region",
  "site",
  "code",
  "focus",
  "hide",
  "at",
  "measure",
  "compare",
  "threads",
  "time",
  "rows",
  "columns",
] as const;

/**
 * `region` indexes the region tree, `site` is the id of a call path, `code` names a function of the program, and `at` is
 * the title of a card to scroll to. `time`, `rows` and `columns` are the spans to which the view's chart is zoomed.
 */
export type Address = { readonly [Field in (typeof fields)[number]]?: string };
export type AddressChange = { readonly [Field in keyof Address]?: string | number | undefined };

export function currentAddress(): Address {
  const values = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(fields.map((field) => [field, values.get(field) || undefined]));
}

/** The present address with some fields changed. Those set to `undefined` are dropped. */
export function hrefWith(change: AddressChange): string {
  // Another view has another chart, and a chart moves to ranks that are newly selected.
  const zoom = "view" in change || "ranks" in change ? { rows: undefined, columns: undefined } : {};
  const entries = Object.entries({ ...currentAddress(), at: undefined, ...zoom, ...change });
  const kept = entries.filter(([, value]) => value !== undefined).map(([field, value]) => [field, `${value}`]);
  // A bare # would scroll to the top.
  return `#${new URLSearchParams(kept).toString().replace(/%(2C|3A|40)/g, decodeURIComponent) || "view="}`;
}

/** Changes the address without adding a step to the browser's history. */
export function amendAddress(change: AddressChange): void {
  history.replaceState(null, "", hrefWith(change));
  dispatchEvent(new Event("hashchange"));
}

/** The address holds one hidden name on each line. */
export function hiddenNames({ hide }: Address): string[] {
  return hide?.split("\n") ?? [];
}

export function hrefHiding(names: readonly string[], more: AddressChange = {}): string {
  return hrefWith({ hide: [...new Set(names)].join("\n") || undefined, ...more });
}

export function ranksForAddress(ranks: Iterable<number>): string {
  return formatRanges(ranks, Number.POSITIVE_INFINITY);
}

/** Adds a target to the selection, or drops it if it is selected already. */
export function hrefToggling({ ranks, ...code }: Target): string {
  const [[field, value]] = Object.entries(ranks ? { ranks: ranksForAddress(ranks) } : code);
  // The selected call site need not belong to the new function or region.
  const site = ranks ? {} : { site: undefined };
  return hrefWith({ ...site, [field]: currentAddress()[field as keyof Address] === `${value}` ? undefined : value });
}

/** Leads to a view with this selection and no other. */
export function hrefTo(change: AddressChange): string {
  return hrefWith({
    ranks: undefined,
    function: undefined,
    region: undefined,
    site: undefined,
    code: undefined,
    ...change,
  });
}

export function hrefToSite(path: number): string {
  return hrefTo({ view: "code", site: path, at: "Call sites" });
}

export function hrefToCode(code: Parameters<typeof codeId>[0], more: AddressChange = {}): string {
  return hrefTo({ view: "code", code: codeId(code), at: "Function", ...more });
}

export function go(href: string): void {
  location.hash = href;
}

export function useAddress(): Address {
  const [address, setAddress] = useState(currentAddress);
  useLayoutEffect(() => {
    const follow = (): void => setAddress(currentAddress());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return address;
}
