/** Small graphics drawn in a line of text or a table's cell. */

import type { ComponentChildren, JSX } from "preact";
import type { Report, Spread } from "../../../analysis/results.ts";
import { timeParts } from "../../../display/run.ts";
import { namedSegments } from "../../../display/segments.ts";
import type { Segment } from "../../../display/table.ts";
import type { TermName } from "../../../display/terms.ts";
import { formatSeconds, type MaybeNumber } from "../../../model/units.ts";
import type { ColourName } from "../theme.ts";
import { Term } from "./term.tsx";
import type { Fact } from "./tip.tsx";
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

/** One entry of a legend. */
export function Key({ colour, children }: { colour: ColourName; children: ComponentChildren }): JSX.Element {
  return (
    <span class="key">
      <i style={{ background: `var(--${colour})` }} />
      {children}
    </span>
  );
}

export function TermKey({ colour, term }: { colour: ColourName; term: TermName }): JSX.Element {
  return (
    <Key colour={colour}>
      <Term name={term} />
    </Key>
  );
}

/** The keys of those parts that are not empty. */
export function SegmentKeys({ segments }: { segments: readonly Segment[] }): JSX.Element {
  return (
    <>
      {namedSegments(segments).map(({ colour, term }) => (
        <TermKey key={colour} colour={colour} term={term} />
      ))}
    </>
  );
}

/** The parts that are not empty, as lines of a tip. */
export function segmentFacts(segments: readonly Segment[]): Fact[] {
  return namedSegments(segments).map(({ term, seconds }) => [term, formatSeconds(seconds)]);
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
