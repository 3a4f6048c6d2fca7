import { type JSX, render } from "preact";
import { pageElementId } from "../embed/stored.ts";
import type { PageData } from "../page-data.ts";
import { DiffPage } from "./compare/diff.tsx";
import { ScalingPage } from "./compare/scaling.tsx";
import { HistoryPage } from "./history/history.tsx";
import { Guard } from "./parts/shell.tsx";
import { RunReport } from "./run/report.tsx";

function Page({ data }: { data: PageData }): JSX.Element {
  if (data.kind === "run") return <RunReport page={data} />;
  if (data.kind === "history") return <HistoryPage stored={data.history} />;
  return data.kind === "diff" ? <DiffPage stored={data.diff} /> : <ScalingPage stored={data.scaling} />;
}

const root = document.getElementById("root") as HTMLElement;
root.replaceChildren();
render(
  <Guard>
    <Page data={JSON.parse(document.getElementById(pageElementId)?.textContent ?? "")} />
  </Guard>,
  root,
);
