import { chainOfSite, nameCode } from "../analysis/names.ts";
import type { Finding, FindingSite, Report } from "../analysis/results.ts";
import { outlookOf } from "../display/findings.ts";
import { printable } from "../model/text.ts";
import { counted, formatSeconds, formatShare, formatSigned } from "../model/units.ts";
import { paint, paragraph, type Screen, spaced, textWidth } from "./screen.ts";

const indent = "   ";

/** Gives `inFull` findings whole, and then the headlines of as many more. */
export function findingsSection(screen: Screen, report: Report, inFull: number): string[] {
  const { findings, time } = report;
  const brief = inFull < Number.POSITIVE_INFINITY;
  const blocks = findings
    .slice(0, inFull)
    .map((finding, index) => [
      ...headline(screen, finding, index, time.wallSeconds),
      ...paragraph(screen, finding.message, { lead: indent }),
      ...paragraph(screen, finding.evidence.join(" "), { lead: indent, tone: "faint" }),
      ...codeLines(screen, brief ? [] : finding.code),
      ...siteLines(screen, brief ? chiefSites(finding) : finding.sites, brief),
      ...paragraph(screen, finding.advice, { lead: `${indent}Try: `, leadTone: "good" }),
      ...paragraph(screen, brief ? "" : outlookOf(finding), { lead: indent, tone: "faint" }),
    ]);
  const rest = findings.slice(inFull, 2 * inFull);
  if (rest.length > 0) {
    blocks.push([
      ...rest.flatMap((finding, index) => headline(screen, finding, inFull + index, time.wallSeconds)),
      ...paragraph(
        screen,
        `To see all ${counted(findings.length, "finding")} in full, use rankscope report --findings.`,
        {
          lead: indent,
          tone: "faint",
        },
      ),
    ]);
  }
  return spaced(blocks);
}

/** The first of a finding's sites with each `role`, such as `waits in`. */
function chiefSites({ sites }: Finding): FindingSite[] {
  return sites.filter((site, index) => sites.findIndex(({ role }) => role === site.role) === index);
}

function headline(screen: Screen, finding: Finding, index: number, wallSeconds: number | null): string[] {
  const title = `${index + 1}. ${finding.title}`;
  const share = wallSeconds ? ` (${formatShare(finding.seconds / wallSeconds)} of the run)` : "";
  const stake = finding.seconds > 0 ? [`${formatSeconds(finding.seconds)} at stake${share}`] : [];
  const remark = printable([...stake, ...(finding.region === null ? [] : [`in region ${finding.region}`])].join(", "));
  const painted = paint(screen, "strong", paint(screen, "warning", title));
  if (remark && textWidth(`${title}: ${remark}`) <= screen.width) return [`${painted}: ${remark}`];
  return [painted, ...paragraph(screen, remark, { lead: indent })];
}

function codeLines(screen: Screen, code: Finding["code"]): string[] {
  return code.flatMap((one) => {
    const lead = `${indent}${formatSigned(one.seconds, formatSeconds).padStart(8)} `;
    return paragraph(screen, nameCode(one), { lead, leadTone: "faint", tone: "accent" });
  });
}

/** In brief, each site has as many of its frames as fit on a line. */
function siteLines(screen: Screen, sites: readonly FindingSite[], brief: boolean): string[] {
  const width = Math.max(...sites.map(({ role }) => role.length));
  return sites.flatMap((site) => {
    const style = { lead: `${indent}${site.role.padEnd(width)} `, leadTone: "faint", tone: "accent" } as const;
    const linesOf = (frames: number): string[] =>
      paragraph(screen, `${site.function}, ${chainOfSite(site, frames)}`, style);
    let frames = brief ? 1 : site.frames.length;
    while (frames < site.frames.length && linesOf(frames + 1).length === 1) frames++;
    return linesOf(frames);
  });
}
