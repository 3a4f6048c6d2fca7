import type { JSX } from "preact";
import { placeOf } from "../../../analysis/names.ts";
import type { Frame } from "../../../model/profile.ts";
import type { RunPage, SourceExcerpt } from "../../page-data.ts";
import { sourceContext } from "../../page-data.ts";
import { load, useLoaded } from "../blocks.ts";

/** What the page holds of a file: `null` if nothing, and `undefined` until that is known. */
export function useExcerpt({ sources }: RunPage, file: string | null | undefined): SourceExcerpt | null | undefined {
  const all = useLoaded(async () => (sources ? load(sources) : []), []);
  return all && (all.find((excerpt) => excerpt.file === file) ?? null);
}

/** Says why the source of a file is missing or may mislead, if it is. */
export function SourceRemark(props: {
  page: RunPage;
  file: string;
  excerpt: SourceExcerpt | null;
}): JSX.Element | null {
  if (!props.page.sources) {
    return (
      <p class="soft">
        To see the source here, make the page with <code>--source</code>.
      </p>
    );
  }
  if (!props.excerpt) return <p class="soft">This page holds no lines of {props.file}.</p>;
  return props.excerpt.changed ? (
    <p class="soft">This file has changed since the run, so its lines may have moved.</p>
  ) : null;
}

/** The lines around a call, if the page holds them. */
export function Source({
  page,
  frame,
}: {
  page: RunPage;
  frame?: Pick<Frame, "file" | "line"> | null;
}): JSX.Element | null {
  const { file = null, line = null } = frame ?? {};
  const excerpt = useExcerpt(page, file);
  if (file === null || line === null || excerpt === undefined) return null;
  const lines = excerpt?.lines.filter(([number]) => Math.abs(number - line) <= sourceContext) ?? [];
  return (
    <>
      {lines.length > 0 && (
        <pre class="source">
          {lines.map(([number, text]) => (
            <span key={number} class={number === line ? "here" : undefined} data-line={number}>
              {`${text}\n`}
            </span>
          ))}
        </pre>
      )}
      <SourceRemark page={page} file={file} excerpt={excerpt} />
    </>
  );
}

/** A call path, innermost frame first. */
export function Frames({ frames }: { frames: readonly Frame[] }): JSX.Element {
  return (
    <ol class="frames">
      {frames.map((frame, at) => (
        <li key={at} title={[frame.file, frame.symbol].filter(Boolean).join("\n")}>
          {placeOf(frame)}
        </li>
      ))}
    </ol>
  );
}
