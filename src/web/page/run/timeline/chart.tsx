import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type IndexedTimeline, messagesIn } from "../../../../analysis/views/locations.ts";
import { formatSeconds } from "../../../../model/units.ts";
import { go, hrefToggling } from "../../address.ts";
import { useCamera, ZoomButtons } from "../../canvas/camera.tsx";
import { clipped, drawTimeAxis, fill, label, rowHeight, type Sheet } from "../../canvas/paint.ts";
import { Plane } from "../../canvas/plane.tsx";
import { numberWidth, positionsToLabel, rankAxis } from "../../canvas/rank-axis.ts";
import { lengthOf } from "../../canvas/viewport.ts";
import { TermKey } from "../../parts/bars.tsx";
import { Card } from "../../parts/card.tsx";
import { dimmed } from "../ranks/rows.ts";
import { describe } from "./describe.tsx";
import { drawCalls, drawRegions } from "./draw-calls.ts";
import { drawCriticalPath, drawMessages } from "./draw-links.ts";
import {
  locationLayout,
  locationsInView,
  locationTop,
  mostRegionHeight,
  nameLocation,
  type TimelineData,
} from "./layout.ts";

const mostHeight = 420;
const locationHeight = 52;
const leastLocations = 6;
const leastSeconds = 2e-7;
const mostArrows = 400;

function drawLocationNames(sheet: Sheet, timeline: IndexedTimeline): void {
  const { callsTop, callsHeight } = locationLayout(sheet, timeline);
  for (const location of positionsToLabel(sheet.y, sheet.height / (rowHeight(sheet) >= 16 ? 16 : 32))) {
    const y = locationTop(sheet, location) + callsTop + callsHeight / 2;
    label(sheet, nameLocation(timeline, location), -10, Math.min(sheet.height - 5, y), "right");
  }
}

function fadeOtherLocations(sheet: Sheet, { timeline, chosenLocations }: TimelineData): void {
  sheet.context.globalAlpha = dimmed;
  for (const location of locationsInView(sheet, timeline)) {
    const top = locationTop(sheet, location);
    if (!chosenLocations[location])
      fill(sheet, sheet.palette.card, 0, top, sheet.width, locationTop(sheet, location + 1) - top);
  }
  sheet.context.globalAlpha = 1;
}

function Toggle(props: { text: string; on: boolean; onChange(on: boolean): void }): JSX.Element {
  return (
    <label>
      <input type="checkbox" checked={props.on} onChange={(event) => props.onChange(event.currentTarget.checked)} />
      {props.text}
    </label>
  );
}

export function TimelineChart({ data, about }: { data: TimelineData; about: string }): JSX.Element {
  const { timeline, chosenLocations } = data;
  const { locations, messages, fromSeconds, toSeconds } = timeline;
  const [withArrows, setArrows] = useState(true);
  const [withCritical, setCritical] = useState(true);
  const [firstChosen, lastChosen] = [chosenLocations.indexOf(1), chosenLocations.lastIndexOf(1)];
  const camera = useCamera({
    x: { whole: { from: fromSeconds, to: Math.max(toSeconds, fromSeconds + leastSeconds) }, least: leastSeconds },
    y: rankAxis(locations.length, leastLocations),
    oneAxisAtATime: true,
    fields: { x: "time", y: "rows" },
    start: {
      y:
        firstChosen < 0
          ? undefined
          : { from: firstChosen - leastLocations / 2, to: lastChosen + 1 + leastLocations / 2 },
    },
  });
  const { x, y } = camera.view;
  const isShown = (location: number): boolean =>
    chosenLocations[location] === 1 && location + 1 > y.from && location < y.to;
  const keep = (row: number): boolean => isShown(messages.fromLocation[row]) || isShown(messages.toLocation[row]);
  const arrows = withArrows ? messagesIn(messages, x, keep, mostArrows) : [];
  const draw = (sheet: Sheet): void => {
    drawTimeAxis(sheet);
    drawLocationNames(sheet, timeline);
    clipped(sheet, () => {
      drawCalls(sheet, data);
      drawRegions(sheet, data);
      fadeOtherLocations(sheet, data);
      if (withCritical) drawCriticalPath(sheet, data);
      drawMessages(sheet, data, arrows ?? []);
    });
  };
  const tools = (
    <>
      <Toggle text="Messages" on={withArrows} onChange={setArrows} />
      <Toggle text="Critical path" on={withCritical} onChange={setCritical} />
      {locations.length > leastLocations && <ZoomButtons camera={camera} of="Ranks" anchorX={-1} />}
      <ZoomButtons camera={camera} of="Time" />
    </>
  );
  return (
    <Card title="Timeline" about={about} tools={tools}>
      <Plane
        label="Timeline"
        camera={camera}
        margins={{
          left: numberWidth(data.profile.run.ranks) + (locations.some(({ thread }) => thread > 0) ? 14 : 0),
          top: 22,
        }}
        height={() =>
          Math.min(mostHeight, locations.length * (locationHeight + mostRegionHeight * timeline.regionDepths))
        }
        draw={draw}
        describe={(time, location, sheet) => describe(data, arrows ?? [], time, location, sheet)}
        pick={(time, location) => time < x.from && go(hrefToggling({ ranks: [locations[Math.floor(location)].rank] }))}
      />
      <p class="legend">
        <TermKey colour="computing" term="Computing" />
        <TermKey colour="moving" term="Moving data" />
        <TermKey colour="waiting" term="Waiting" />
        {timeline.regionDepths > 0 && <TermKey colour="region" term="Region" />}
        {withCritical && <TermKey colour="critical" term="Critical path" />}
        <span class="aside">
          {formatSeconds(lengthOf(x))} in view{arrows === null && "; zoom in to see messages"}
        </span>
      </p>
    </Card>
  );
}
