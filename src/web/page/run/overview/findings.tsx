import type { JSX } from "preact";
import { nameCode, nameSite } from "../../../../analysis/names.ts";
import type { Finding, FindingKind } from "../../../../analysis/results.ts";
import { outlookOf } from "../../../../display/findings.ts";
import { nameRanks } from "../../../../model/ranges.ts";
import { formatSeconds, formatShare } from "../../../../model/units.ts";
import { hrefTo, hrefToCode, hrefToSite, ranksForAddress } from "../../address.ts";
import { Prose } from "../../parts/card.tsx";
import { Term } from "../../parts/term.tsx";

const mostFunctions = 3;
const matrix = { text: "the communication matrix", at: "Who talks to whom" };
const communicationEvidence: Partial<Record<FindingKind, { text: string; at: string }>> = {
  "late-sender": matrix,
  "late-receiver": matrix,
  "root-bottleneck": matrix,
  "unreceived-messages": matrix,
  "small-messages": { text: "message sizes", at: "Message sizes" },
};

function linksOf({ kind, culprits, sites, code, region, regionIndex }: Finding): { text: string; href: string }[] {
  const ranks = culprits.length > 0 ? ranksForAddress(culprits) : undefined;
  const chart = communicationEvidence[kind];
  const compared = ranks === undefined ? {} : { ranks, compare: "rest" };
  const links = [
    ...code.slice(0, mostFunctions).map((one) => ({ text: nameCode(one), href: hrefToCode(one, compared) })),
    ranks !== undefined && { text: nameRanks(culprits), href: hrefTo({ view: "ranks", ranks }) },
    ...sites.map((site) => ({ text: `${site.role} ${nameSite(site)}`, href: hrefToSite(site.path) })),
    region !== null && { text: `region ${region}`, href: hrefTo({ view: "ranks", region: regionIndex }) },
    kind === "small-io" && { text: "the files", href: hrefTo({ view: "files" }) },
    chart && { text: chart.text, href: hrefTo({ view: "communication", ranks, at: chart.at }) },
  ].filter((link) => !!link);
  return links.length > 0 ? links : [{ text: "all ranks", href: hrefTo({ view: "ranks" }) }];
}

export function Findings(props: { findings: readonly Finding[]; wallSeconds: number | null }): JSX.Element {
  if (props.findings.length === 0)
    return <p class="empty">No known flaw was found. See above for where the time went.</p>;
  return (
    <ol class="findings">
      {props.findings.map((finding, at) => (
        <li key={at}>
          <h3>{finding.title}</h3>
          {finding.seconds > 0 && (
            <p class="stake">
              <b>{formatSeconds(finding.seconds)}</b> <Term name="At stake">at stake</Term>
              {props.wallSeconds ? `, ${formatShare(finding.seconds / props.wallSeconds)}` : ""}
            </p>
          )}
          <p>{finding.message}</p>
          <p class="soft">
            <Prose text={finding.evidence.join(" ")} />
          </p>
          <dl>
            <dt>Try</dt>
            <dd>
              <Prose text={`${finding.advice} ${outlookOf(finding)}`} />
            </dd>
            <dt>See</dt>
            <dd class="links">
              {linksOf(finding).map(({ text, href }) => (
                <a key={text} href={href}>
                  {text}
                </a>
              ))}
            </dd>
          </dl>
        </li>
      ))}
    </ol>
  );
}
