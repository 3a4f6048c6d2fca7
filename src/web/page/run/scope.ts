/** What every view of a run works from: the page's data and the reader's selection. */
import { useMemo } from "preact/hooks";
import { sourceKey } from "../../../analysis/frame-keys.ts";
import type { SiteCost } from "../../../analysis/results.ts";
import { frameWithId } from "../../../analysis/views/code-ids.ts";
import type { Filter } from "../../../analysis/views/narrow.ts";
import { selectsByPath } from "../../../analysis/views/narrow.ts";
import { orderByHost, type RankOrder } from "../../../analysis/views/rank-order.ts";
import { blankProfile } from "../../../model/blank.ts";
import type { Frame, Profile } from "../../../model/profile.ts";
import { parseRanks } from "../../../model/ranges.ts";
import type { Samples } from "../../../model/samples.ts";
import { stackRankSchema, threadSchema } from "../../../model/samples.ts";
import { tableOf } from "../../../model/table.ts";
import type { ProfilePart, RunPage, StoredSamples } from "../../page-data.ts";
import { profileParts } from "../../page-data.ts";
import type { Address } from "../address.ts";
import { load, useLoaded } from "../blocks.ts";

export interface Scope {
  readonly page: RunPage;
  readonly selection: Filter;
  readonly site: SiteCost | undefined;
  /** A frame of the selected function of the program. */
  readonly code: Frame | undefined;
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
  }, [page, address.site]);
  const code = useLoaded(async () => {
    if (address.code === undefined) return undefined;
    return frameWithId(await openProfile(page, ["paths", "samples"]), address.code);
  }, [page, address.code]);
  const ranks = useMemo(() => ranksIn(address.ranks, page.report.run.ranks), [address.ranks]);
  const name = page.report.functions.find((cost) => cost.function === address.function)?.function;
  const region = page.regionTree[Number(address.region)] ? Number(address.region) : undefined;
  return useMemo(
    () => ({
      page,
      site,
      code,
      selection: { ranks, function: name, region, paths: site?.paths, code: code && sourceKey(code) },
    }),
    [page, ranks, name, region, site, code],
  );
}

export function selectsCode(selection: Filter): boolean {
  return selection.function !== undefined || selectsByPath(selection);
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

/** `samples` are the stacks summed over ranks. The two tables of samples can be wanted with them or without. */
export type Part = ProfilePart | "samples" | "stackRanks" | "threads";

async function openSamples(stored: StoredSamples, parts: readonly (Part | false)[]): Promise<Samples> {
  const [stacks, stackRanks, threads] = await Promise.all([
    parts.includes("samples") ? load(stored.stacks) : [],
    parts.includes("stackRanks") ? load(stored.stackRanks) : tableOf(stackRankSchema, []),
    parts.includes("threads") ? load(stored.threads) : tableOf(threadSchema, []),
  ]);
  return { periodSeconds: stored.periodSeconds, stacks, stackRanks, threads };
}

/** The profile with these parts, and without the others. Parts that are `false` are not wanted. */
export async function openProfile(page: RunPage, parts: readonly (Part | false)[]): Promise<OpenProfile> {
  const base = bases.get(page) ?? openBase(page);
  bases.set(page, base);
  const opened = profileParts.map(async (part) => {
    const stored = parts.includes(part) && page.parts[part];
    return stored ? { [part]: await load<unknown>(stored) } : {};
  });
  const samples = page.samples && openSamples(page.samples, parts);
  return Object.assign({}, await base, ...(await Promise.all(opened)), { samples: await samples });
}
