import type { JSX } from "preact";
import { lineOf, placeOf, symbolOf } from "../../../analysis/names.ts";
import type { Site } from "../../../analysis/results.ts";

/** Where a call is: its line, then its function in a quieter colour, and `withCaller` what called that. */
export function Place({ frames, withCaller }: Pick<Site, "frames"> & { withCaller?: boolean }): JSX.Element {
  const [frame, ...callers] = frames;
  if (!frame) return <span class="soft">{placeOf(frame)}</span>;
  const line = lineOf(frame);
  return (
    <span title={frames.map(placeOf).join("\n")}>
      {line ?? symbolOf(frame)}{" "}
      <span class="soft">
        {line && frame.symbol && symbolOf(frame)}
        {withCaller && callers.map((caller) => ` ← ${lineOf(caller) ?? symbolOf(caller)}`)}
      </span>
    </span>
  );
}
