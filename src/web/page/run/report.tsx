/** The page of one run: its tabs and the view that the address names. */

import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { runFacts } from "../../../display/run.ts";
import { formatShare } from "../../../model/units.ts";
import { roundingError } from "../../embed/codings.ts";
import type { RunPage } from "../../page-data.ts";
import { type Address, hrefWith, useAddress } from "../address.ts";
import { Notes } from "../parts/card.tsx";
import { Guard, mostTitleLength, Shell } from "../parts/shell.tsx";
import { hideTip } from "../parts/tip.tsx";
import { CodeView } from "./code/view.tsx";
import { CommunicationView } from "./communication/view.tsx";
import { FilesView } from "./files.tsx";
import type { ShownPage } from "./focus.ts";
import { useShownPage } from "./focus.ts";
import { Overview } from "./overview/view.tsx";
import { RanksView } from "./ranks/view.tsx";
import { useScope, type ViewProps } from "./scope.ts";
import { SelectionBar } from "./selection-bar.tsx";
import { StuckTab } from "./stuck/view.tsx";
import { TimelineView } from "./timeline/view.tsx";

interface Tab {
  readonly name: string;
  readonly title: string;
  View(props: ViewProps): JSX.Element | null;
}

/** The first is where the page opens. */
function tabsOf({ stuck, timeline, usesFiles }: RunPage): Tab[] {
  const isStuck = stuck?.verdict === "deadlock" || stuck?.verdict === "waiting";
  const stuckTab = { name: "stuck", title: "Who waits", View: StuckTab };
  return [
    isStuck && stuckTab,
    { name: "overview", title: "Overview", View: Overview },
    { name: "ranks", title: "Ranks", View: RanksView },
    { name: "code", title: "Code", View: CodeView },
    { name: "communication", title: "Communication", View: CommunicationView },
    usesFiles && { name: "files", title: "Files", View: FilesView },
    timeline && { name: "timeline", title: "Timeline", View: TimelineView },
    stuck && !isStuck && stuckTab,
  ].filter((tab) => !!tab);
}

const settleMilliseconds = 1500;

/** A new view starts at its top, or at the card that the address names, which may still move while others load. */
function useScrolling({ view, at }: Address): void {
  const shown = useRef(view);
  useLayoutEffect(() => {
    hideTip();
    if (shown.current !== view) scrollTo(0, 0);
    shown.current = view;
    if (at === undefined) return undefined;
    const follow = (): void => document.querySelector(`section[aria-label="${CSS.escape(at)}"]`)?.scrollIntoView();
    const observer = new ResizeObserver(follow);
    observer.observe(document.body);
    const timer = setTimeout(() => observer.disconnect(), settleMilliseconds);
    return () => {
      clearTimeout(timer);
      observer.disconnect();
    };
  }, [view, at]);
}

function Footer({ page }: { page: RunPage }): JSX.Element {
  const { command, mpi, startedAt, exitStatus } = page.report.run;
  const started = startedAt === null ? null : new Date(startedAt * 1000).toJSON()?.slice(0, 16).replace("T", " ");
  const facts = [
    page.path,
    mpi,
    started && `started ${started} UTC`,
    exitStatus !== null && `exit status ${exitStatus}`,
  ];
  return (
    <footer>
      {command && command.length > mostTitleLength && <code>{command}</code>}
      <p>{facts.filter(Boolean).join(" · ")}</p>
      {page.rounded && (
        <p>
          To keep this file small, some metrics of single ranks, pairs and calls, and sums of them, are rounded by up to{" "}
          {formatShare(roundingError)}. <code>rankscope export</code> gives them exactly.
        </p>
      )}
      {page.samples?.thinned && (
        <p>
          It also keeps only a part of each rank's samples, so the times of a single rank's minor functions are rough.
          Times for the whole run use all samples.
        </p>
      )}
    </footer>
  );
}

function Tabs({ shown: { page, key, problem }, address }: { shown: ShownPage; address: Address }): JSX.Element {
  const scope = useScope(page, address);
  const tabs = tabsOf(page);
  const current = tabs.find(({ name }) => name === address.view) ?? tabs[0];
  useScrolling(address);
  const bar = (
    <>
      <nav aria-label="Views">
        {tabs.map(({ name, title }) => (
          <a key={name} href={hrefWith({ view: name })} aria-current={name === current.name ? "page" : undefined}>
            {title}
          </a>
        ))}
      </nav>
      <SelectionBar scope={scope} />
    </>
  );
  return (
    <Shell
      title={page.report.run.command ?? page.path}
      facts={[...runFacts(page.report), page.report.run.status !== "complete" && page.report.run.status]}
      bar={bar}
    >
      {problem && <Notes notes={[{ message: problem }]} />}
      <Guard key={current.name + key}>
        <current.View scope={scope} />
      </Guard>
      <Footer page={page} />
    </Shell>
  );
}

export function RunReport({ page }: { page: RunPage }): JSX.Element | null {
  const address = useAddress();
  const shown = useShownPage(page, address);
  return shown && <Tabs shown={shown} address={address} />;
}
