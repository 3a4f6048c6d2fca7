/** Small graphics drawn in a line of text or a table's cell. */

import type { JSX } from "preact";
import type { Report, Spread } from "../../../analysis/results.ts";
import { timeParts } from "../../../display/run.ts";
import type { Colour, Segment } from "../../../display/table.ts";
import type { TermName } from "../../../display/terms.ts";
import { formatSeconds, type MaybeNumber } from "../../../model/units.ts";
import type { ColourName } from "../theme.ts";
import { Term } from "./term.tsx";
import { Facts, withTip } from "./tip.tsx";

export function percent(share: MaybeNumber): string {
  return `${100 * Math.min(1, Math.max(0, share || 0))}%`;
}

/** Amounts end to end, on a scale on which `whole` fills the width. */
export function StackedBar({ segments, whole }: { segments: readonly Segment[]; whole: number }): JSX.Element {
  return (
    <span class="stack" aria-hidden="true">
      {segments.map(([colour, amount]) =>
        amount ? (
          <span key={colour} style={{ width: percent(amount / whole), background: `var(--${colour})` }} />
        ) : null,
      )}
    </span>
  );
}

export function SpreadBar({ spread, whole }: { spread: Spread | null; whole: number }): JSX.Element | null {
  if (!spread) return null;
  const { min, mean, max, minRank, maxRank } = spread;
  const facts = [
    [`Least, rank ${minRank}`, formatSeconds(min)],
    ["Mean", formatSeconds(mean)],
    [`Most, rank ${maxRank}`, formatSeconds(max)],
  ] as const;
  return (
    <span class="spread" role="img" aria-label={facts.join("; ")} {...withTip(() => <Facts facts={facts} />)}>
      <span style={{ left: percent(min / whole), width: percent((max - min) / whole) }} />
      <i style={{ left: percent(mean / whole) }} />
    </span>
  );
}

export function RampKey({ hue, low, high }: { hue: "moving" | "waiting"; low: string; high: string }): JSX.Element {
  const background = `linear-gradient(90deg, var(--${hue}-low), var(--${hue}) 59%, var(--${hue}-high))`;
  return (
    <span class="key ramp">
      {low}
      <i style={{ background }} />
      {high}
    </span>
  );
}

/** The key of a colour that stands for a term. */
export function TermKey({ colour, term }: { colour: ColourName | Colour; term: TermName }): JSX.Element {
  return (
    <span class="key">
      <i style={{ background: `var(--${colour})` }} />
      <Term name={term} />
    </span>
  );
}

/** The keys of `mpiSegments`. */
export function MpiKeys({ withWaiting }: { withWaiting: boolean }): JSX.Element {
  return (
    <>
      <TermKey colour="moving" term={withWaiting ? "Moving data" : "In MPI"} />
      {withWaiting && <TermKey colour="waiting" term="Waiting" />}
    </>
  );
}

/** The keys of the bars that show where the time of these runs went. */
export function TimeKeys({ runs }: { runs: readonly Pick<Report, "run" | "time">[] }): JSX.Element {
  const keys = new Map(runs.flatMap(timeParts).map(({ term, colour }) => [term, colour]));
  return (
    <p class="legend">
      {[...keys].map(([term, colour]) => (
        <TermKey key={term} colour={colour} term={term} />
      ))}
    </p>
  );
}
