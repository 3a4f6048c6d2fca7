import type { JSX } from "preact";
import { placeOf } from "../../../analysis/names.ts";
import type { Frame } from "../../../model/profile.ts";
import { type RunPage, sourceContext } from "../../page-data.ts";

/** The lines around a call, if the page holds them. */
export function Source({ page, frame }: { page: RunPage; frame: Frame | undefined }): JSX.Element | null {
  const line = frame?.line ?? null;
  if (line === null) return null;
  const excerpt = page.sources?.find(({ file }) => file === frame?.file);
  const lines = excerpt?.lines.filter(([number]) => Math.abs(number - line) <= sourceContext) ?? [];
  if (!page.sources) {
    return (
      <p class="soft">
        To see the source here, make the page with <code>--source</code>.
      </p>
    );
  }
  if (lines.length === 0) return <p class="soft">{frame?.file} was not at hand when this page was made.</p>;
  return (
    <>
      <pre class="source">
        {lines.map(([number, text]) => (
          <span key={number} class={number === line ? "here" : undefined} data-line={number}>
            {`${text}\n`}
          </span>
        ))}
      </pre>
      {excerpt?.changed && <p class="soft">This file has changed since the run, so its lines may have moved.</p>}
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
