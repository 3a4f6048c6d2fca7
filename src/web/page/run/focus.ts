/** Hiding functions and focusing on one, as --hide and --focus do, in a page that is already open. */

import { reportOf } from "../../../analysis/report.ts";
import { selectCode } from "../../../analysis/selection/select.ts";
import { messageOf } from "../../../model/error.ts";
import type { RunPage } from "../../page-data.ts";
import { profileParts } from "../../page-data.ts";
import { runPage } from "../../run-page.ts";
import type { Address } from "../address.ts";
import { hiddenNames } from "../address.ts";
import { hold, useLoaded } from "../blocks.ts";
import { openProfile } from "./scope.ts";

/** A focus is a run of its own, with its own findings. Hiding changes only names, so the run's conclusions stay. */
async function selectedPage(page: RunPage, focus: string | undefined, hide: readonly string[]): Promise<RunPage> {
  const whole = await openProfile(page, [...profileParts, "samples", "stackRanks", "threads"]);
  const profile = selectCode(whole, { focus, hide });
  const isWhole = focus === undefined;
  const report = reportOf(profile, isWhole ? page.report.trace : null);
  const { verdict, findings, time, efficiency } = isWhole ? page.report : report;
  const content = { path: page.path, profile, predictions: [], stuck: null, trace: null, sources: null };
  const made = await runPage(
    { ...content, report: { ...report, verdict, findings, time, efficiency } },
    { store: hold, rounded: page.rounded },
  );
  const { stuck, timeline, pairs, predictions, sources } = page;
  const samples = made.samples && { ...made.samples, thinned: page.samples?.thinned ?? false };
  return { ...made, samples, sources, ...(isWhole && { stuck, timeline, pairs, predictions }) };
}

export interface ShownPage {
  readonly page: RunPage;
  /** Differs for each focus and list of hidden names. */
  readonly key: string;
  /** Why the address cannot be followed, if it cannot. */
  readonly problem?: string;
}

/** `null` until the page for the first address is ready. */
export function useShownPage(page: RunPage, address: Address): ShownPage | null {
  const { focus, hide } = address;
  const key = JSON.stringify([focus, hide]);
  const isPlain = focus === undefined && hide === undefined;
  const shown = useLoaded(async (): Promise<ShownPage> => {
    try {
      return { key, page: isPlain ? page : await selectedPage(page, focus, hiddenNames(address)) };
    } catch (error) {
      return { key, page, problem: messageOf(error) };
    }
  }, [key]);
  return isPlain ? { key, page } : (shown ?? null);
}
