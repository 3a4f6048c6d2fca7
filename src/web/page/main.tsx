import { render } from "preact";
import { pageElementId } from "../embed/stored.ts";
import type { PageData } from "../page-data.ts";
import { DiffPage } from "./compare/diff.tsx";
import { ScalingPage } from "./compare/scaling.tsx";
import { RunReport } from "./run/report.tsx";

const page: PageData = JSON.parse(document.getElementById(pageElementId)?.textContent ?? "");
const root = document.getElementById("root") as HTMLElement;
root.replaceChildren();
if (page.kind === "run") render(<RunReport page={page} />, root);
else if (page.kind === "diff") render(<DiffPage stored={page.diff} />, root);
else render(<ScalingPage stored={page.scaling} />, root);
