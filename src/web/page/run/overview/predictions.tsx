/** What some usual changes would gain, from replays of the trace. */

import type { JSX } from "preact";
import { pathWord } from "../../../../display/run.ts";
import { formatSeconds, formatShare } from "../../../../model/units.ts";
import type { RunPage } from "../../../page-data.ts";
import { Card, Notes } from "../../parts/card.tsx";

export function Predictions({ page }: { page: RunPage }): JSX.Element {
  const warnings = new Set(page.predictions.flatMap((prediction) => prediction.warnings));
  return (
    <Card title="What a change would gain" about="simulated from the trace">
      <ol class="findings predictions">
        {page.predictions.map(({ change, measuredSeconds, predictedSeconds, limit }) => (
          <li key={change}>
            <h3>With {change}</h3>
            <p class="stake">
              <b>{formatSeconds(Math.max(0, measuredSeconds - predictedSeconds))}</b> saved,{" "}
              {formatShare(Math.max(0, 1 - predictedSeconds / measuredSeconds))}
            </p>
            <p class="soft">
              It would take about {formatSeconds(predictedSeconds)}. {limit}
            </p>
          </li>
        ))}
      </ol>
      <Notes notes={[...warnings].map((message) => ({ message }))} />
      <p class="legend">
        <span>
          Try your own: <code class="command">rankscope predict {pathWord(page.path)} --faster NAME=2</code>
        </span>
      </p>
    </Card>
  );
}
