/** What some usual changes would gain, from replays of the trace. */

import type { JSX } from "preact";
import { pathWord } from "../../../../display/run.ts";
import { formatSeconds, formatShare } from "../../../../model/units.ts";
import type { RunPage } from "../../../page-data.ts";
import { Card, Notes } from "../../parts/card.tsx";

export function Predictions({ page }: { page: RunPage }): JSX.Element {
  const isAboutAll = (warning: string): boolean => page.predictions.every(({ warnings }) => warnings.includes(warning));
  const notesOf = (warnings: readonly string[]) => warnings.map((message) => ({ message }));
  return (
    <Card title="What a change would gain" about="simulated from the trace">
      <ol class="findings predictions">
        {page.predictions.map(({ change, measuredSeconds, predictedSeconds, limit, warnings }) => (
          <li key={change}>
            <h3>With {change}</h3>
            <p class="stake">
              <b>{formatSeconds(Math.max(0, measuredSeconds - predictedSeconds))}</b> saved,{" "}
              {formatShare(Math.max(0, 1 - predictedSeconds / measuredSeconds))}
            </p>
            <p class="soft">
              It would take about {formatSeconds(predictedSeconds)}. {limit}
            </p>
            <Notes notes={notesOf(warnings.filter((warning) => !isAboutAll(warning)))} />
          </li>
        ))}
      </ol>
      <Notes notes={notesOf(page.predictions.at(0)?.warnings.filter(isAboutAll) ?? [])} />
      <p class="legend">
        <span>
          Try your own: <code class="command">rankscope predict {pathWord(page.path)} --faster NAME=2</code>
        </span>
      </p>
    </Card>
  );
}
