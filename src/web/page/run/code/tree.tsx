/** The call tree of a run and, under it, the lines of the selected function. */

import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { CallNode, TimedStack } from "../../../../analysis/call-tree.ts";
import { callTree, queuedStacks, timedStacks } from "../../../../analysis/call-tree.ts";
import { frameId } from "../../../../analysis/views/code-ids.ts";
import { functionLines, hottestFunction } from "../../../../analysis/views/function-lines.ts";
import type { RankSplit } from "../../../../analysis/views/late-ranks.ts";
import { splitRanks, withoutWaiting } from "../../../../analysis/views/late-ranks.ts";
import { narrow } from "../../../../analysis/views/narrow.ts";
import { nameRanks } from "../../../../model/ranges.ts";
import { capitalised } from "../../../../model/words.ts";
import { amendAddress, go, hrefToggling, hrefWith, useAddress } from "../../address.ts";
import { useLoaded } from "../../blocks.ts";
import { Choice } from "../../parts/card.tsx";
import { CallTreeCard } from "../../parts/flame.tsx";
import type { Scope, ViewProps } from "../scope.ts";
import { openProfile } from "../scope.ts";
import { FunctionCard } from "./function.tsx";

interface TreeData {
  readonly stacks: readonly TimedStack[];
  /** The other ranks' stacks, while `split` is compared. */
  readonly baseline: readonly TimedStack[] | undefined;
  readonly split: RankSplit | null;
  readonly hasWorkers: boolean;
}

/** A selected call site or function of the program is marked in the tree, and does not narrow it. */
async function treeData({ page, selection }: Scope, compare: boolean, threads: "main" | "all"): Promise<TreeData> {
  const byRank = compare || selection.ranks !== undefined;
  const whole = await openProfile(page, ["paths", "samples", "threads", byRank && "pathRanks", byRank && "stackRanks"]);
  const split = page.parts.pathRanks && splitRanks(whole, page.report.findings, selection.ranks);
  const stacksOf = (ranks: readonly number[] | undefined): TimedStack[] => {
    const part = narrow(whole, { ranks, region: selection.region, function: selection.function });
    const isWholeRun = selection.region === undefined && selection.function === undefined;
    return [...timedStacks(part, threads), ...(isWholeRun ? queuedStacks(part) : [])];
  };
  return {
    stacks: compare && split ? withoutWaiting(stacksOf(split.late)) : stacksOf(selection.ranks),
    baseline: compare && split ? withoutWaiting(stacksOf(split.rest)) : undefined,
    split,
    hasWorkers: whole.samples?.stacks.some(({ mainThread }) => !mainThread) ?? false,
  };
}

function pick({ isMpi, name, frame }: CallNode): void {
  go(isMpi ? hrefToggling({ function: name }) : hrefWith({ code: frame ? frameId(frame) : undefined }));
}

export function RunTree({ scope }: ViewProps): JSX.Element | null {
  const { page, selection } = scope;
  const address = useAddress();
  const threads = address.threads === "all" ? "all" : "main";
  const compare = address.compare !== undefined;
  const data = useLoaded(
    () => treeData(scope, compare, threads),
    [selection.ranks, selection.function, selection.region, compare, threads],
  );
  const root = useMemo(() => data && callTree(data.stacks, data.baseline), [data]);
  const lines = useMemo(() => {
    const key = data && (selection.code ?? hottestFunction(data.stacks, data.baseline));
    return data && key ? functionLines(key, data.stacks, data.baseline) : null;
  }, [data, selection.code]);
  if (!data || !root) return null;
  const { split, baseline, hasWorkers } = data;
  const sides = split && baseline ? { own: capitalised(nameRanks(split.late)), baseline: "Other ranks" } : undefined;
  const rankChoices = selection.ranks
    ? ["Selected ranks", "Selected vs. others"]
    : ["All ranks", "Late ranks vs. others"];
  const tools = [
    split && (
      <Choice
        key="ranks"
        label="Ranks"
        options={rankChoices}
        value={rankChoices[+compare]}
        onChange={(choice) => amendAddress({ compare: choice === rankChoices[1] ? "rest" : undefined })}
      />
    ),
    hasWorkers && (
      <Choice
        key="threads"
        label="Threads"
        options={["Main thread", "All threads"]}
        value={threads === "all" ? "All threads" : "Main thread"}
        onChange={(choice) => amendAddress({ threads: choice === "All threads" ? "all" : undefined })}
      />
    ),
  ];
  const what = page.samples ? "time" : "time in MPI";
  const about = [
    split && sides
      ? `${what} on ${nameRanks(split.late)} compared with the mean of the other ranks, excluding waiting`
      : `${what} per rank`,
    page.samples && "estimated from samples outside MPI",
  ];
  return (
    <>
      <CallTreeCard
        title="Call tree"
        about={about.filter(Boolean).join("; ")}
        tools={tools}
        root={root}
        sides={sides}
        picked={selection.code}
        onPick={pick}
      />
      {lines && <FunctionCard scope={scope} lines={lines} sides={sides} />}
    </>
  );
}
