/** What every view of a run works from: the page's data and the reader's selection. */
import { useMemo } from "preact/hooks";
import type { SiteCost } from "../../../analysis/results.ts";
import type { Filter } from "../../../analysis/views/narrow.ts";
import { orderByHost, type RankOrder } from "../../../analysis/views/rank-order.ts";
import { blankProfile } from "../../../model/blank.ts";
import type { Profile } from "../../../model/profile.ts";
import { parseRanks } from "../../../model/ranges.ts";
import type { ProfilePart, RunPage } from "../../page-data.ts";
import type { Address } from "../address.ts";
import { load, useLoaded } from "../blocks.ts";

export interface Scope {
  readonly page: RunPage;
  readonly selection: Filter;
  readonly site: SiteCost | undefined;
}

export interface ViewProps {
  readonly scope: Scope;
}

function ranksIn(text: string | undefined, size: number): number[] | undefined {
  try {
    return text === undefined ? undefined : parseRanks(text, size);
  } catch {
    return undefined;
  }
}

/** Whatever in the address does not exist in this run is ignored. */
export function useScope(page: RunPage, address: Address): Scope {
  const site = useLoaded(async () => {
    if (address.site === undefined || !page.sites) return undefined;
    return (await load(page.sites)).find(({ paths }) => paths.includes(Number(address.site)));
  }, [address.site]);
  const ranks = useMemo(() => ranksIn(address.ranks, page.report.run.ranks), [address.ranks]);
  const name = page.report.functions.find((cost) => cost.function === address.function)?.function;
  const region = page.regionTree[Number(address.region)] ? Number(address.region) : undefined;
  return useMemo(
    () => ({ page, site, selection: { ranks, function: name, region, paths: site?.paths } }),
    [ranks, name, region, site],
  );
}

export function selectsCode({ function: name, region, paths }: Filter): boolean {
  return name !== undefined || region !== undefined || paths !== undefined;
}

export interface OpenProfile extends Profile {
  readonly order: RankOrder;
}

const bases = new WeakMap<RunPage, Promise<OpenProfile>>();

async function openBase(page: RunPage): Promise<OpenProfile> {
  const base = await load(page.base);
  const blank = blankProfile({ ...page.report.run, ranks: 0 });
  return { ...blank, ...base, run: page.report.run, regionTree: page.regionTree, order: orderByHost(base.ranks) };
}

/** The profile with these parts, and without the others. Parts that are `false` are not wanted. */
export async function openProfile(page: RunPage, parts: readonly (ProfilePart | false)[]): Promise<OpenProfile> {
  const base = bases.get(page) ?? openBase(page);
  bases.set(page, base);
  const opened = parts.map(async (part) => {
    const stored = part && page.parts[part];
    return stored ? { [part]: await load<unknown>(stored) } : {};
  });
  return Object.assign({}, await base, ...(await Promise.all(opened)));
}
