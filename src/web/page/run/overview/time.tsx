import type { JSX } from "preact";
import type { Report } from "../../../../analysis/results.ts";
import { efficiencyFactors, mpiShareText, timeParts } from "../../../../display/run.ts";
import { formatSeconds, formatShare } from "../../../../model/units.ts";
import { percent, StackedBar, TermKey } from "../../parts/bars.tsx";
import { Term } from "../../parts/term.tsx";

const methodTerms = { estimated: "Estimated", probed: "Probed", traced: "Traced" } as const;

export function TimeSplitChart({ report }: { report: Pick<Report, "run" | "time"> }): JSX.Element {
  const parts = timeParts(report);
  const method = report.run.waitMethod;
  if (parts.length === 0) return <p class="empty">No times are recorded.</p>;
  return (
    <div class="split">
      <StackedBar segments={parts.map(({ colour, share }) => [colour, share])} whole={1} />
      <ul class="metrics">
        {parts.map(({ term, colour, seconds, share }) => (
          <li key={term}>
            <TermKey colour={colour} term={term} />
            <b>{share >= 0 ? formatShare(share) : formatSeconds(seconds)}</b>
            <span class="soft">
              {share >= 0 && formatSeconds(seconds)}{" "}
              {term === "Waiting" && method && <Term name={methodTerms[method]}>{method}</Term>}
            </span>
          </li>
        ))}
      </ul>
      <p class="soft">{report.time.mpiShare && `In MPI: ${mpiShareText(report)}`}</p>
    </div>
  );
}

export function EfficiencyMeters({ efficiency, threadUse }: Pick<Report, "efficiency" | "threadUse">): JSX.Element {
  const known = [
    ...efficiencyFactors.map(({ key, term, depth }) => ({ term, depth, value: efficiency[key] })),
    { term: "Thread efficiency" as const, depth: 0, value: threadUse?.efficiency ?? null },
  ].filter(({ value }) => value !== null);
  if (known.length === 0) return <p class="empty">Efficiency needs each rank's wall time and time in MPI.</p>;
  return (
    <ul class="meters">
      {known.map(({ term, depth, value }) => (
        <li key={term} data-depth={depth}>
          <Term name={term} />
          <span class="meter">
            <span style={{ width: percent(value) }} />
          </span>
          <b>{formatShare(value)}</b>
        </li>
      ))}
    </ul>
  );
}
