/** The costliest code of a run in one list: the hotspots of its computing and its MPI call sites. */

import type { JSX } from "preact";
import type { Hotspot } from "../../../../analysis/compute/results.ts";
import { placeOfSite } from "../../../../analysis/names.ts";
import type { FunctionCost, SiteCost } from "../../../../analysis/results.ts";
import { nameOfCode, placeOfCode } from "../../../../display/compute.ts";
import { fileCallTest } from "../../../../display/costs.ts";
import { mpiSegments } from "../../../../display/segments.ts";
import type { Segment } from "../../../../display/table.ts";
import { largestOf } from "../../../../model/lists.ts";
import { formatSeconds, formatShare } from "../../../../model/units.ts";
import type { RunPage } from "../../../page-data.ts";
import { hrefTo, hrefToCode, hrefToSite } from "../../address.ts";
import { StackedBar } from "../../parts/bars.tsx";

interface Entry {
  readonly name: string;
  readonly place: string | null;
  readonly href: string;
  /** What its bar measures: its share of the run or, where that is unknown, its seconds. */
  readonly size: number;
  readonly sizeText: string;
  readonly segments: readonly Segment[];
}

const mostEntries = 8;
const leastOfFirst = 0.01;

function sized(share: number | null, seconds: number | null): Pick<Entry, "size" | "sizeText"> {
  return { size: share ?? seconds ?? 0, sizeText: share === null ? formatSeconds(seconds) : formatShare(share) };
}

function hotspotEntry(hotspot: Hotspot): Entry {
  const size = sized(hotspot.share, hotspot.seconds);
  const segments = [[hotspot.activity === "computing" ? "computing" : "blocked", size.size]] as const;
  return { name: nameOfCode(hotspot), place: placeOfCode(hotspot), href: hrefToCode(hotspot), ...size, segments };
}

function callEntry(cost: SiteCost | FunctionCost, usesFile: boolean): Entry {
  const { size, sizeText } = sized(cost.share, cost.totalSeconds);
  const waiting = (size * (cost.totalWaitSeconds ?? Number.NaN)) / (cost.totalSeconds ?? Number.NaN);
  return {
    name: cost.function,
    place: "path" in cost ? placeOfSite(cost) : null,
    href: "path" in cost ? hrefToSite(cost.path) : hrefTo({ view: "code", function: cost.function }),
    size,
    sizeText,
    segments: mpiSegments(size, waiting, usesFile ? size : 0),
  };
}

export function CostliestCode({ page }: { page: RunPage }): JSX.Element {
  const usesFile = fileCallTest(page.report.functions);
  const calls: readonly (SiteCost | FunctionCost)[] = page.topSites ?? page.report.functions;
  const entries = [...page.topHotspots.map(hotspotEntry), ...calls.map((cost) => callEntry(cost, usesFile(cost)))]
    .sort((a, b) => b.size - a.size)
    .filter(({ size }, _, [first]) => size >= leastOfFirst * first.size)
    .slice(0, mostEntries);
  if (entries.length === 0) return <p class="empty">No MPI calls are recorded.</p>;
  return (
    <ol class="costliest">
      {entries.map(({ name, place, href, sizeText, segments }, at) => (
        <li key={at}>
          <span>
            <a href={href}>{name}</a> <span class="soft">{place}</span>
          </span>
          <StackedBar segments={segments} whole={largestOf(entries, ({ size }) => size)} />
          <span>{sizeText}</span>
        </li>
      ))}
    </ol>
  );
}
