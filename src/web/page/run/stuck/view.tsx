import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { nameCode, nameSite } from "../../../../analysis/names.ts";
import type { StuckGroup } from "../../../../analysis/stuck/report.ts";
import { rankMask } from "../../../../analysis/views/narrow.ts";
import { nameRanks } from "../../../../model/ranges.ts";
import { formatCount, formatSeconds } from "../../../../model/units.ts";
import type { RunPage } from "../../../page-data.ts";
import { Card, Notes, Prose } from "../../parts/card.tsx";
import { More } from "../../parts/table.tsx";
import { Term } from "../../parts/term.tsx";
import type { ViewProps } from "../scope.ts";
import { Frames, Source } from "../source.tsx";
import { Cycle, WaitGraph } from "./graph.tsx";

const groupsAtOnce = 30;

function howLong({ minSeconds, maxSeconds }: StuckGroup): string {
  const [least, most] = [formatSeconds(minSeconds), formatSeconds(maxSeconds)];
  return maxSeconds === null ? "" : `for ${least === most ? most : `${least} to ${most}`}`;
}

function Group({ page, group }: { page: RunPage; group: StuckGroup }): JSX.Element {
  return (
    <li>
      <div>
        <h3>{nameRanks(group.ranks)}</h3>
        {group.culprit && (
          <span class="badge">
            <Term name="Culprit" />
          </span>
        )}
      </div>
      <div>
        <p>
          {group.title} <span class="soft">{howLong(group)}</span>
        </p>
        <p class="soft">{group.detail}</p>
        {group.requests.map((request, at) => (
          <p key={at} class="soft">
            {request.matched ? "Under way" : "Pending"}: {request.count > 1 && `${formatCount(request.count)} × `}
            {nameSite({ function: request.function ?? "a request", frames: request.frames, place: request.place })},{" "}
            {request.detail}
          </p>
        ))}
        {group.sampled.map(({ ranks, state, place }) => (
          <p key={ranks[0]} class="soft">
            Last sample of {nameRanks(ranks)}: {state} in {nameCode(place)}
          </p>
        ))}
        {group.otherThreads.map((line) => (
          <p key={line} class="soft">
            {line}
          </p>
        ))}
        {page.sources && <Frames frames={group.frames} />}
      </div>
      <div>{page.sources ? <Source page={page} frame={group.frames[0]} /> : <Frames frames={group.frames} />}</div>
    </li>
  );
}

export function StuckTab({ scope: { page, selection } }: ViewProps): JSX.Element | null {
  const [limit, setLimit] = useState(groupsAtOnce);
  const { stuck } = page;
  if (!stuck) return null;
  const chosen = rankMask(page.report.run.ranks, selection);
  const groups = stuck.groups.filter(({ ranks }) => ranks.some((rank) => chosen[rank]));
  const moment = stuck.job === "running" ? "when this page was made" : "when the job stopped";
  const arrows = (
    <>
      <Term name="Wait-for graph">arrows point to the ranks waited for</Term>
      {stuck.edges.some(({ needs }) => needs === "any") && "; dashed arrows mean that any one of those ranks would do"}
    </>
  );
  return (
    <>
      <p class="verdict">
        {stuck.verdict === "deadlock" && <b>{stuck.proven ? "Deadlock. " : "Likely deadlock. "}</b>}
        {stuck.summary}
      </p>
      {stuck.hints.length > 0 && (
        <ul class="advice">
          {stuck.hints.map((hint) => (
            <li key={hint}>
              <Prose text={hint} />
            </li>
          ))}
        </ul>
      )}
      <Notes notes={stuck.notes.map((message) => ({ message }))} />
      {stuck.edges.length > 0 && (
        <div class="waits">
          <Card title="Who waits for whom" about={arrows}>
            <WaitGraph stuck={stuck} />
          </Card>
          {stuck.cycle.length > 1 && (
            <Card title="The cycle" about="each rank waits for the next">
              <Cycle cycle={stuck.cycle} />
            </Card>
          )}
        </div>
      )}
      <Card title="Where each rank is" about={moment}>
        <ol class="groups">
          {groups.slice(0, limit).map((group) => (
            <Group key={group.ranks[0]} page={page} group={group} />
          ))}
        </ol>
        <More shown={limit} of={groups.length} onMore={() => setLimit(limit + groupsAtOnce)} />
      </Card>
    </>
  );
}
