import type { JSX } from "preact";
import type { Efficiency, TimeSplit } from "../../../../analysis/results.ts";
import { sumOf } from "../../../../model/lists.ts";
import type { WaitMethod } from "../../../../model/profile.ts";
import { formatSeconds, formatShare } from "../../../../model/units.ts";
import { percent, StackedBar, TermKey } from "../../parts/bars.tsx";
import { Term } from "../../parts/term.tsx";
import { timeParts } from "../../parts/time-parts.ts";
import type { TermName } from "../../terms.ts";

const methodTerms = { estimated: "Estimated", probed: "Probed", traced: "Traced" } as const;

function remarksOn({ mpiShare: share, probeShare }: TimeSplit): string {
  const remarks = [
    share &&
      formatShare(share.min) !== formatShare(share.max) &&
      `MPI takes from ${formatShare(share.min)} on rank ${share.minRank} to ${formatShare(share.max)} on rank ${share.maxRank}.`,
    probeShare !== null && `Profiling itself cost an estimated ${formatShare(probeShare)}.`,
  ];
  return remarks.filter(Boolean).join(" ");
}

export function TimeSplitFigure({ time, method }: { time: TimeSplit; method: WaitMethod | null }): JSX.Element {
  const parts = timeParts(time);
  // Without computing time the parts are no whole, and shares of them would mislead.
  const whole = time.computeSeconds === null ? Number.NaN : sumOf(parts, ({ seconds }) => seconds);
  if (parts.length === 0) return <p class="empty">No times are recorded.</p>;
  return (
    <div class="split">
      {whole > 0 && <StackedBar segments={parts.map(({ colour, seconds }) => [colour, seconds])} whole={whole} />}
      <ul class="figures">
        {parts.map(({ term, colour, seconds }) => (
          <li key={term}>
            <TermKey colour={colour} term={term} />
            <b>{whole > 0 ? formatShare(seconds / whole) : formatSeconds(seconds)}</b>
            <span class="soft">
              {whole > 0 && formatSeconds(seconds)}
              {term === "Waiting" && method && (
                <>
                  , <Term name={methodTerms[method]}>{method}</Term>
                </>
              )}
            </span>
          </li>
        ))}
      </ul>
      <p class="soft">{remarksOn(time)}</p>
    </div>
  );
}

const efficiencyRows: readonly (readonly [keyof Efficiency, TermName, depth: number])[] = [
  ["parallel", "Parallel efficiency", 0],
  ["loadBalance", "Load balance", 1],
  ["betweenHosts", "Between hosts", 2],
  ["withinHosts", "Within hosts", 2],
  ["communication", "Communication", 1],
  ["serialisation", "Serialisation", 2],
  ["transfer", "Transfer", 2],
];

export function EfficiencyMeters({ efficiency }: { efficiency: Efficiency }): JSX.Element {
  const known = efficiencyRows.filter(([key]) => efficiency[key] !== null);
  if (known.length === 0) return <p class="empty">Efficiency needs each rank's wall time and time in MPI.</p>;
  return (
    <ul class="meters">
      {known.map(([key, term, depth]) => (
        <li key={key} data-depth={depth}>
          <Term name={term} />
          <span class="meter">
            <span style={{ width: percent(efficiency[key]) }} />
          </span>
          <b>{formatShare(efficiency[key])}</b>
        </li>
      ))}
    </ul>
  );
}
