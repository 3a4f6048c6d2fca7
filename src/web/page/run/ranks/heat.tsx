import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { activeSeconds, binActivity } from "../../../../analysis/views/activity.ts";
import type { Activity } from "../../../../model/profile.ts";
import { formatSeconds, formatShare } from "../../../../model/units.ts";
import { clipped, drawPixels, drawTimeAxis, rampOf, type Sheet } from "../../canvas/paint.ts";
import { Plane } from "../../canvas/plane.tsx";
import { drawHostRows, drawRankAxis, nameSpan, numberWidth } from "../../canvas/rank-axis.ts";
import { lengthOf } from "../../canvas/viewport.ts";
import { RampKey } from "../../parts/bars.tsx";
import { Term } from "../../parts/term.tsx";
import { Facts } from "../../parts/tip.tsx";
import { binsOf, binUnder, finishRows, type RowsProps, selectSpan } from "./rows.ts";

interface HeatProps extends RowsProps {
  readonly activity: Activity;
}

function draw(sheet: Sheet, props: HeatProps): void {
  const { activity, data } = props;
  const { order } = data.profile;
  const rankBins = binsOf(props);
  const ramp = rampOf(sheet.palette, "moving");
  const pixels = Uint32Array.from(
    binActivity(activity, order, rankBins),
    (share) => ramp[Math.round(255 * share)] ?? 0,
  );
  drawTimeAxis(sheet);
  drawRankAxis(sheet, order);
  clipped(sheet, () => {
    drawPixels(sheet, pixels, activity.bins, {
      x: { from: 0, to: activity.bins * activity.binSeconds },
      y: { from: rankBins.first, to: rankBins.first + rankBins.count * rankBins.size },
    });
    finishRows(sheet, props);
    drawHostRows(sheet, order, sheet.palette.card);
  });
}

function describe(props: HeatProps, time: number, y: number): JSX.Element | null {
  const { activity, data } = props;
  const bin = binUnder(props, y);
  const step = Math.floor(time / activity.binSeconds);
  const share = binActivity(activity, data.profile.order, { first: bin.from, size: lengthOf(bin), count: 1 })[step];
  if (!(share >= 0)) return null;
  const during = `${formatSeconds(step * activity.binSeconds)} to ${formatSeconds((step + 1) * activity.binSeconds)}`;
  const facts = [["During", during] as const, ["In MPI", formatShare(share)] as const];
  return <Facts title={nameSpan(data.profile, bin)} facts={facts} />;
}

export function HeatMap(props: HeatProps): JSX.Element {
  const { data, camera, height, activity } = props;
  const seconds = useMemo(() => activeSeconds(activity), [activity]);
  if (seconds === 0) return <p class="empty">The run was too short to show changes over time.</p>;
  return (
    <>
      <Plane
        label="MPI share by rank over the run"
        camera={camera}
        margins={{ left: numberWidth(data.profile.run.ranks), top: 22 }}
        height={() => height}
        draw={(sheet) => draw({ ...sheet, x: { from: 0, to: seconds } }, props)}
        describe={(x, y) => describe(props, x * seconds, y)}
        pick={(_, y) => selectSpan(props, binUnder(props, y))}
      />
      <p class="legend">
        <Term name="MPI share" />
        <RampKey hue="moving" low="0%" high="100%" />
      </p>
    </>
  );
}
