import { axisX, axisY, barY, gridY, type PlotOptions, ruleY } from "@observablehq/plot";
import type { JSX } from "preact";
import type { SizeTotal } from "../../../../analysis/views/size-classes.ts";
import { sumOf } from "../../../../model/lists.ts";
import { maxBytesOf, minBytesOf } from "../../../../model/sizes.ts";
import { formatBytes, formatCount, formatSeconds, formatShare } from "../../../../model/units.ts";
import { Chart } from "../../parts/chart.tsx";

const mostLabels = 12;
/** Few classes would otherwise each get a slab. */
const leastSlots = 10;
const beyondAnyMessage = 2 ** 50;

function labelOf({ firstClass, lastClass }: SizeTotal): string {
  const most = maxBytesOf(lastClass);
  return most > beyondAnyMessage ? `> ${formatBytes(minBytesOf(firstClass) - 1)}` : formatBytes(most);
}

function optionsFor(totals: readonly SizeTotal[], field: "count" | "seconds"): PlotOptions {
  const format = field === "count" ? formatCount : formatSeconds;
  const sum = sumOf(totals, (total) => total[field]);
  const slots = Array.from({ length: Math.max(leastSlots, totals.length) }, (_, at) => at);
  const every = Math.ceil(totals.length / mostLabels);
  const title = (total: SizeTotal): string =>
    `${formatBytes(minBytesOf(total.firstClass))} to ${labelOf(total)}: ${format(total[field])}, ${formatShare(total[field] / sum)}`;
  return {
    height: 190,
    marginLeft: 40,
    marginRight: 8,
    marginTop: 12,
    marginBottom: 24,
    x: { domain: slots, padding: 0.15 },
    y: { nice: true },
    marks: [
      gridY({ ticks: 4 }),
      axisY({
        ticks: 4,
        tickSize: 0,
        label: null,
        tickFormat: (value) => `${+(100 * value).toFixed(1)}%`,
      }),
      axisX(
        slots.filter((at) => at < totals.length && at % every === 0),
        { tickSize: 0, label: null, tickFormat: (at) => labelOf(totals[at]) },
      ),
      barY(totals, { x: (_, at) => at, y: (total) => total[field] / sum, fill: "var(--moving)", title }),
      ruleY([0], { stroke: "var(--rule)" }),
    ],
  };
}

export function SizeCharts({ totals }: { totals: readonly SizeTotal[] }): JSX.Element {
  if (totals.length === 0) return <p class="empty">No message sizes are recorded here.</p>;
  const seconds = sumOf(totals, (total) => total.seconds);
  return (
    <div class="halves">
      <div>
        <h3>
          By count <span class="soft">{formatCount(sumOf(totals, ({ count }) => count))} in all</span>
        </h3>
        <Chart label="Messages of each size" options={optionsFor(totals, "count")} />
      </div>
      <div>
        <h3>
          By time <span class="soft">{seconds > 0 && `${formatSeconds(seconds)} on all ranks`}</span>
        </h3>
        {seconds > 0 ? (
          <Chart label="Time in messages of each size" options={optionsFor(totals, "seconds")} />
        ) : (
          <p class="empty">This profile holds no times by size.</p>
        )}
      </div>
    </div>
  );
}
