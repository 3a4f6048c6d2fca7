import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type LaneTimeline, messagesIn } from "../../../../analysis/views/lanes.ts";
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
import { laneLayout, lanesInView, laneTop, mostRegionHeight, nameLane, type Scene } from "./scene.ts";

const mostHeight = 420;
const laneHeight = 52;
const leastLanes = 6;
const leastSeconds = 2e-7;
const mostArrows = 400;

function drawLaneNames(sheet: Sheet, timeline: LaneTimeline): void {
  const { callsTop, callsHeight } = laneLayout(sheet, timeline);
  for (const lane of positionsToLabel(sheet.y, sheet.height / (rowHeight(sheet) >= 16 ? 16 : 32))) {
    const y = laneTop(sheet, lane) + callsTop + callsHeight / 2;
    label(sheet, nameLane(timeline, lane), -10, Math.min(sheet.height - 5, y), "right");
  }
}

function fadeOtherLanes(sheet: Sheet, { timeline, chosenLanes }: Scene): void {
  sheet.context.globalAlpha = dimmed;
  for (const lane of lanesInView(sheet, timeline)) {
    const top = laneTop(sheet, lane);
    if (!chosenLanes[lane]) fill(sheet, sheet.palette.card, 0, top, sheet.width, laneTop(sheet, lane + 1) - top);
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

export function LanesCard({ scene, about }: { scene: Scene; about: string }): JSX.Element {
  const { timeline, chosenLanes } = scene;
  const { lanes, messages, fromSeconds, toSeconds } = timeline;
  const [withArrows, setArrows] = useState(true);
  const [withCritical, setCritical] = useState(true);
  const [firstChosen, lastChosen] = [chosenLanes.indexOf(1), chosenLanes.lastIndexOf(1)];
  const camera = useCamera({
    x: { whole: { from: fromSeconds, to: Math.max(toSeconds, fromSeconds + leastSeconds) }, least: leastSeconds },
    y: rankAxis(lanes.length, leastLanes),
    oneAxisAtATime: true,
    fields: { x: "time", y: "rows" },
    start: {
      y: firstChosen < 0 ? undefined : { from: firstChosen - leastLanes / 2, to: lastChosen + 1 + leastLanes / 2 },
    },
  });
  const { x, y } = camera.view;
  const isShown = (lane: number): boolean => chosenLanes[lane] === 1 && lane + 1 > y.from && lane < y.to;
  const keep = (row: number): boolean => isShown(messages.fromLane[row]) || isShown(messages.toLane[row]);
  const arrows = withArrows ? messagesIn(messages, x, keep, mostArrows) : [];
  const draw = (sheet: Sheet): void => {
    drawTimeAxis(sheet);
    drawLaneNames(sheet, timeline);
    clipped(sheet, () => {
      drawCalls(sheet, scene);
      drawRegions(sheet, scene);
      fadeOtherLanes(sheet, scene);
      if (withCritical) drawCriticalPath(sheet, scene);
      drawMessages(sheet, scene, arrows ?? []);
    });
  };
  const tools = (
    <>
      <Toggle text="Messages" on={withArrows} onChange={setArrows} />
      <Toggle text="Critical path" on={withCritical} onChange={setCritical} />
      {lanes.length > leastLanes && <ZoomButtons camera={camera} of="Ranks" anchorX={-1} />}
      <ZoomButtons camera={camera} of="Time" />
    </>
  );
  return (
    <Card title="Timeline" about={about} tools={tools}>
      <Plane
        label="Timeline"
        camera={camera}
        margins={{
          left: numberWidth(scene.profile.run.ranks) + (lanes.some(({ thread }) => thread > 0) ? 14 : 0),
          top: 22,
        }}
        height={() => Math.min(mostHeight, lanes.length * (laneHeight + mostRegionHeight * timeline.regionDepths))}
        draw={draw}
        describe={(time, lane, sheet) => describe(scene, arrows ?? [], time, lane, sheet)}
        pick={(time, lane) => time < x.from && go(hrefToggling({ ranks: [lanes[Math.floor(lane)].rank] }))}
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
