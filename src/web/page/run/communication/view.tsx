import type { JSX } from "preact";
import { communicatorListing } from "../../../../analysis/breakdown.ts";
import { matrixOf } from "../../../../analysis/views/matrix.ts";
import { narrow, selectsByPath } from "../../../../analysis/views/narrow.ts";
import { sizeTotals } from "../../../../analysis/views/size-classes.ts";
import { communicatorTable } from "../../../../display/communication.ts";
import { lacking } from "../../../../display/run.ts";
import { marked } from "../../../../model/lists.ts";
import { load, useLoaded } from "../../blocks.ts";
import { Card, LeftOut } from "../../parts/card.tsx";
import { TableCard } from "../../parts/table.tsx";
import { Term } from "../../parts/term.tsx";
import { describeCode } from "../ranks/times.ts";
import { openProfile, type ViewProps } from "../scope.ts";
import { PairsCard } from "./pairs.tsx";
import { SizeCharts } from "./sizes.tsx";

function Sizes({ scope }: ViewProps): JSX.Element {
  const { page, selection } = scope;
  // Sizes are kept by rank or by call path, not by both.
  const byPath = selectsByPath(selection);
  const totals = useLoaded(async () => {
    const profile = await openProfile(page, [byPath ? "paths" : "sizes"]);
    return sizeTotals(narrow(profile, byPath ? { ...selection, ranks: undefined } : selection));
  }, [selection]);
  const ranks = selection.ranks && (byPath ? "on all ranks" : "on the selected ranks");
  const about = (
    <>
      {[describeCode(scope), ranks].map((words) => words && `${words}, `)}
      <Term name="Message size">each bar is labelled with its largest size</Term>; includes sends, receives and
      collectives
    </>
  );
  return (
    <Card title="Message sizes" about={about}>
      {totals && <SizeCharts totals={totals} />}
    </Card>
  );
}

export function CommunicationView({ scope }: ViewProps): JSX.Element | null {
  const { page } = scope;
  const data = useLoaded(async () => {
    const [profile, pairs] = await Promise.all([
      openProfile(page, ["communicators", "paths"]),
      page.pairs && load(page.pairs),
    ]);
    return { profile, matrix: pairs && matrixOf(pairs, profile.order) };
  }, []);
  if (!data) return null;
  const { profile, matrix } = data;
  const { ranks } = scope.selection;
  const communicators = communicatorListing(profile, { top: Infinity }, ranks && marked(profile.run.ranks, ranks));
  return (
    <>
      {matrix?.length ? (
        <PairsCard scope={scope} profile={profile} matrix={matrix} />
      ) : (
        <LeftOut title="No communication matrix.">
          {lacking(page.report.run, matrix ? "point-to-point messages" : "data on pairs of ranks")}
        </LeftOut>
      )}
      {page.parts.sizes ? (
        <Sizes scope={scope} />
      ) : (
        <LeftOut title="No message sizes.">
          {page.report.notes.find(({ kind }) => kind === "unread-sizes")?.message ?? lacking(page.report.run, "sizes")}
        </LeftOut>
      )}
      {communicators && profile.communicators?.length ? (
        <TableCard table={communicatorTable(communicators)} about={ranks && "those with a selected rank"} limit={8} />
      ) : (
        <LeftOut title="No communicators.">{lacking(page.report.run, "metrics by communicator")}</LeftOut>
      )}
    </>
  );
}
