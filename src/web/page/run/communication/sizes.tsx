import type { JSX } from "preact";
import type { SizeTotal } from "../../../../analysis/views/size-classes.ts";
import { nameSizes } from "../../../../display/communication.ts";
import { largestOf, sumOf } from "../../../../model/lists.ts";
import { maxBytesOf, minBytesOf } from "../../../../model/sizes.ts";
import { formatBytes, formatCount, formatSeconds, formatShare } from "../../../../model/units.ts";
import { percent } from "../../parts/bars.tsx";
import { withTip } from "../../parts/tip.tsx";

const mostLabels = 8;

/** One bar for each size class. A bar is a button, so that its tip can be read by keyboard and by touch. */
function SizeBars({ totals, metric }: { totals: readonly SizeTotal[]; metric: "count" | "seconds" }): JSX.Element {
  const [sum, most] = [sumOf, largestOf].map((over) => over(totals, (total) => total[metric]));
  const format = metric === "count" ? formatCount : formatSeconds;
  const title = metric === "count" ? "By count" : "By time";
  if (!(sum > 0)) return <p class="empty">This profile holds no times by size.</p>;
  return (
    <div>
      <h3>
        {title} <span class="soft">{format(sum)} in all</span>
      </h3>
      <div class="histogram">
        {totals.map((total, at) => {
          const [minBytes, maxBytes] = [minBytesOf(total.firstClass), maxBytesOf(total.lastClass)];
          const text = `${nameSizes({ minBytes, maxBytes })}: ${format(total[metric])}, ${formatShare(total[metric] / sum)}`;
          const label = maxBytes > Number.MAX_SAFE_INTEGER ? "more" : formatBytes(maxBytes);
          return (
            <button type="button" key={at} aria-label={text} {...withTip(() => text)}>
              {total[metric] >= most / 4 && <small>{formatShare(total[metric] / sum)}</small>}
              <i style={{ height: percent(total[metric] / most) }} />
              {at % Math.ceil(totals.length / mostLabels) === 0 && <span>{label}</span>}
            </button>
          );
        })}
      </div>
    </div>
  );
}

export function SizeCharts({ totals }: { totals: readonly SizeTotal[] }): JSX.Element {
  if (totals.length === 0) return <p class="empty">No message sizes are recorded here.</p>;
  return (
    <div class="halves">
      <SizeBars totals={totals} metric="count" />
      <SizeBars totals={totals} metric="seconds" />
    </div>
  );
}
