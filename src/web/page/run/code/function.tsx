/** One function of the program: its source with the time on each line, and its time on each rank. */

import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { largerSeconds } from "../../../../analysis/call-tree.ts";
import { qualifiedName, sourceKey } from "../../../../analysis/frame-keys.ts";
import { baseName, functionOf } from "../../../../analysis/names.ts";
import { libraryOf, originOf } from "../../../../analysis/origins.ts";
import { frameId } from "../../../../analysis/views/code-ids.ts";
import type { FunctionLines, LineTime } from "../../../../analysis/views/function-lines.ts";
import type { Sides } from "../../../../display/call-tree.ts";
import { changeSegments, nodeSegments } from "../../../../display/call-tree.ts";
import { terms } from "../../../../display/terms.ts";
import { largestOf } from "../../../../model/lists.ts";
import type { Frame } from "../../../../model/profile.ts";
import { formatSeconds, formatShare } from "../../../../model/units.ts";
import type { SourceExcerpt } from "../../../page-data.ts";
import { currentAddress, hiddenNames, hrefHiding, hrefWith } from "../../address.ts";
import { StackedBar } from "../../parts/bars.tsx";
import { Card } from "../../parts/card.tsx";
import { withTip } from "../../parts/tip.tsx";
import { RankBarsAlone } from "../ranks/bars.tsx";
import { useRankData } from "../ranks/times.ts";
import type { Scope, ViewProps } from "../scope.ts";
import { SourceRemark, useExcerpt } from "../source.tsx";

const mostCallees = 2;

interface ListingProps {
  readonly lines: FunctionLines;
  /** Given if the times are compared with a baseline. */
  readonly sides: Sides | undefined;
}

/** The lines that have time and, if the page holds the whole function, all its others. */
function lineNumbers({ frame, lines }: FunctionLines, excerpt: SourceExcerpt | null): (number | null)[] {
  const { first = 1, last = 0 } = excerpt?.functions.find(({ key }) => key === sourceKey(frame)) ?? {};
  const whole = Array.from({ length: last - first + 1 }, (_, at) => first + at);
  return [...new Set([...whole, ...lines.map(({ line }) => line)])].sort((a, b) => (a ?? 0) - (b ?? 0));
}

/** Without a line number, the row stands for the whole function, and names more of what that calls. */
function Callees({ time }: { time: LineTime }): JSX.Element {
  return (
    <>
      {time.callees.slice(0, time.line === null ? 2 * mostCallees : mostCallees).map(({ name, frame, seconds }) => (
        <span key={name} class="callees">
          {formatShare(seconds / time.seconds)} in{" "}
          {frame === null ? name : <a href={hrefWith({ code: frameId(frame) })}>{name}</a>}
        </span>
      ))}
    </>
  );
}

function Listing({ lines, sides, excerpt }: ListingProps & { excerpt: SourceExcerpt | null }): JSX.Element {
  const texts = new Map(excerpt?.lines);
  const times = new Map(lines.lines.map((time) => [time.line, time]));
  const most = largestOf(lines.lines, largerSeconds);
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const hottest = box.current?.querySelector<HTMLElement>(".hottest");
    box.current?.scrollTo(0, (hottest?.offsetTop ?? 0) - box.current.clientHeight / 2);
  }, [lines.frame, excerpt]);
  const row = (line: number | null): JSX.Element => {
    const time = times.get(line);
    return (
      <tr key={line} class={time && largerSeconds(time) === most ? "hottest" : undefined}>
        {sides && <td class="number">{time && formatSeconds(time.baselineSeconds)}</td>}
        <td class="number">{time && formatSeconds(time.seconds)}</td>
        <td class="bar">
          {time && <StackedBar segments={(sides ? changeSegments : nodeSegments)(time)} whole={most} />}
        </td>
        <td class="number soft">{line ?? "?"}</td>
        <td>
          <code>{texts.get(line ?? 0)}</code>
          {time && <Callees time={time} />}
        </td>
      </tr>
    );
  };
  return (
    <div class="scrolls" ref={box}>
      <table class="listing">
        <thead>
          <tr>
            {sides && <th class="number">{sides.baseline}</th>}
            <th class="number">{sides?.own ?? "Time"}</th>
            <th />
            <th class="number">Line</th>
            <th>Code</th>
          </tr>
        </thead>
        <tbody>{lineNumbers(lines, excerpt).map(row)}</tbody>
      </table>
    </div>
  );
}

function FocusLinks({ frame }: { frame: Frame }): JSX.Element {
  const name = frame.symbol === null ? functionOf(frame) : qualifiedName(frame.symbol);
  const library = originOf(frame) === "own" ? null : libraryOf(frame);
  const hiding = (hidden: string): string =>
    hrefHiding([...hiddenNames(currentAddress()), hidden], { code: undefined });
  return (
    <>
      <a href={hrefWith({ focus: name, code: undefined })} {...withTip(() => terms.Focus)}>
        Focus
      </a>
      <a href={hiding(name)} {...withTip(() => terms.Hide)}>
        Hide
      </a>
      {library && <a href={hiding(library)}>Hide {library}</a>}
    </>
  );
}

export function FunctionCard({ scope, lines, sides }: ViewProps & ListingProps): JSX.Element | null {
  const { frame, seconds, selfSeconds } = lines;
  const key = sourceKey(frame);
  const own: Scope = useMemo(
    () => ({ ...scope, selection: { ...scope.selection, paths: undefined, code: key } }),
    [scope, key],
  );
  const data = useRankData(own);
  const excerpt = useExcerpt(scope.page, frame.file);
  if (excerpt === undefined) return null;
  const about = (
    <>
      <code title={frame.symbol ?? undefined}>{functionOf(frame)}</code> in{" "}
      {baseName(frame.file ?? frame.module ?? "?")}: {formatSeconds(seconds)} per rank, {formatSeconds(selfSeconds)} of
      it in the function itself
    </>
  );
  return (
    <Card title="Function" about={about} tools={<FocusLinks frame={frame} />}>
      <div class="function">
        <div>
          <Listing lines={lines} sides={sides} excerpt={excerpt} />
          {frame.file === null ? (
            <p class="soft">
              This code has no line numbers.{originOf(frame) === "own" && " A build with -g has them."}
            </p>
          ) : (
            <SourceRemark page={scope.page} file={frame.file} excerpt={excerpt} />
          )}
        </div>
        <div>{data && <RankBarsAlone scope={own} data={data} mostHeight={200} />}</div>
      </div>
    </Card>
  );
}
