/** The tip for whatever lies under the pointer in the timeline: a message, a region, a call or a compute burst. */

import type { JSX } from "preact";
import { nameSite, placeOfSite, regionName, siteOf } from "../../../../analysis/names.ts";
import type { IndexedTimeline } from "../../../../analysis/views/locations.ts";
import { firstAbove } from "../../../../analysis/views/locations.ts";
import { several } from "../../../../model/timeline.ts";
import { any } from "../../../../model/trace.ts";
import { formatBytes, formatCount, formatSeconds, formatShare } from "../../../../model/units.ts";
import type { Sheet } from "../../canvas/paint.ts";
import { formatInstant, xOf, yOf } from "../../canvas/paint.ts";
import { lengthOf } from "../../canvas/viewport.ts";
import type { Fact } from "../../parts/tip.tsx";
import { Facts } from "../../parts/tip.tsx";
import { arrowAt } from "./draw-links.ts";
import type { TimelineData } from "./layout.ts";
import { functionOfPath, locationLayout, locationTop, nameLocation } from "./layout.ts";

const reachPixels = 2;
const mostFunctions = 5;

/** The row of one location's table that lies under `time`, or within `reach` of it; -1 if none does. */
function rowAt(table: IndexedTimeline["calls" | "regions"], location: number, time: number, reach: number): number {
  const [first, end] = table.starts.subarray(location);
  const under = firstAbove(table.end, time, first, end);
  if (under < end && table.start[under] <= time + reach) return under;
  return under > first && table.end[under - 1] >= time - reach ? under - 1 : -1;
}

/** `4 B to rank 1, tag 7`, with as much of it as applies. */
function transferText(bytes: number, direction: "to" | "from", peer: number, tag: number): string {
  const named = (noun: string, value: number): string | false =>
    value === several ? `several ${noun}s` : value === any ? `any ${noun}` : value >= 0 && `${noun} ${value}`;
  const rank = named("rank", peer);
  const what = [bytes > 0 && formatBytes(bytes), rank && `${direction} ${rank}`].filter(Boolean).join(" ");
  return [what, rank && named("tag", tag)].filter(Boolean).join(", ");
}

function callFacts({ timeline, profile }: TimelineData, row: number, perPixel: number): JSX.Element {
  const { calls } = timeline;
  const sent = transferText(calls.sentBytes[row], "to", calls.sentTo[row], calls.sentTag[row]);
  const received = transferText(calls.receivedBytes[row], "from", calls.receivedFrom[row], calls.receivedTag[row]);
  const awaited = calls.waitedFor[row] >= 0 ? `, for rank ${calls.waitedFor[row]}` : "";
  const took = formatSeconds(calls.end[row] - calls.start[row]);
  return (
    <Facts
      title={functionOfPath(profile, calls.path[row])}
      facts={[
        calls.path[row] >= 0 && ["Place", placeOfSite(siteOf(profile, calls.path[row]))],
        ["Rank", nameLocation(timeline, calls.location[row])],
        ["Began", formatInstant(calls.start[row], perPixel)],
        ["Took", calls.unfinished[row] ? `${took}, and never returned` : took],
        calls.count[row] > 1 && ["Polls", `${formatCount(calls.count[row])}, including the code that ran between them`],
        calls.waitSeconds[row] > 0 && ["Waiting", formatSeconds(calls.waitSeconds[row]) + awaited],
        calls.root[row] >= 0 && ["Root", `rank ${calls.root[row]}`],
        sent !== "" && ["Sends", sent],
        received !== "" && ["Receives", received],
      ]}
    />
  );
}

function messageFacts({ timeline }: TimelineData, row: number, perPixel: number): JSX.Element {
  const { fromLocation, toLocation, bytes, tag, sent, received } = timeline.messages;
  return (
    <Facts
      title="Message"
      facts={[
        ["Sender", `rank ${nameLocation(timeline, fromLocation[row])}`],
        ["Receiver", `rank ${nameLocation(timeline, toLocation[row])}`],
        ["Size", formatBytes(bytes[row])],
        tag[row] >= 0 && ["Tag", `${tag[row]}`],
        ["Sent at", formatInstant(sent[row], perPixel)],
        ["Received", `${formatSeconds(received[row] - sent[row])} later`],
      ]}
    />
  );
}

function burstFacts(data: TimelineData, location: number, time: number, perPixel: number): JSX.Element {
  const { timeline, profile } = data;
  const [first, end] = timeline.calls.starts.subarray(location);
  const next = firstAbove(timeline.calls.end, time, first, end);
  const from = next > first ? timeline.calls.end[next - 1] : timeline.locations[location].from;
  const to = next < end ? timeline.calls.start[next] : timeline.locations[location].to;
  const { after, functions } = data.burstBefore(location, next);
  const shares = functions.slice(0, mostFunctions).map(({ name, share }): Fact => [formatShare(share), name]);
  return (
    <Facts
      title="Computing"
      facts={[
        ["Rank", nameLocation(timeline, location)],
        ["At", formatInstant(time, perPixel)],
        ["Took", formatSeconds(to - from)],
        after >= 0 && ["After", nameSite(siteOf(profile, after))],
        shares.length > 0 && ["Sampled", "in all of this rank's computing after that call:"],
        ...shares,
      ]}
    />
  );
}

/** `arrows` are the messages that are drawn, and `y` counts locations. */
export function describe(
  data: TimelineData,
  arrows: readonly number[],
  time: number,
  y: number,
  sheet: Sheet,
): JSX.Element | null {
  const { calls, regions, regionDepths, locations } = data.timeline;
  const location = Math.floor(y);
  if (time < sheet.x.from || location >= locations.length) return null;
  const perPixel = lengthOf(sheet.x) / sheet.width;
  const { regionHeight, callsTop, callsHeight } = locationLayout(sheet, data.timeline);
  const below = yOf(sheet, y) - locationTop(sheet, location);
  const call = rowAt(calls, location, time, reachPixels * perPixel);
  // Arrows cover a brief call, which must stay within reach.
  const isOnCall = call >= 0 && below >= callsTop && below <= callsTop + callsHeight;
  const arrow = isOnCall ? undefined : arrowAt(sheet, data, arrows, xOf(sheet, time), yOf(sheet, y));
  if (arrow !== undefined) return messageFacts(data, arrow, perPixel);
  const rank = ["Rank", nameLocation(data.timeline, location)] as const;
  const depth = Math.floor(below / regionHeight);
  const region = depth >= 0 && depth < regionDepths ? rowAt(regions, location * regionDepths + depth, time, 0) : -1;
  if (region >= 0) {
    const took = ["Took", formatSeconds(regions.end[region] - regions.start[region])] as const;
    return <Facts title={`Region ${regionName(data.profile, regions.region[region])}`} facts={[rank, took]} />;
  }
  if (call >= 0) return callFacts(data, call, perPixel);
  if (time >= locations[location].from && time <= locations[location].to)
    return burstFacts(data, location, time, perPixel);
  return <Facts title="Not running, or not traced" facts={[rank, ["At", formatInstant(time, perPixel)]]} />;
}
