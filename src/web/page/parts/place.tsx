import type { JSX } from "preact";
import { placeOf } from "../../../analysis/names.ts";
import type { Frame } from "../../../model/profile.ts";

/** A place such as `halo.c:42 in swap via send`, with all but its first part in a quieter colour. */
export function Place({ text, frames = [] }: { text: string; frames?: readonly Frame[] }): JSX.Element {
  const [first] = text.split(/ (?:in|via|←) /);
  return (
    <span title={frames.map(placeOf).join("\n")}>
      {first}
      <span class="soft">{text.slice(first.length)}</span>
    </span>
  );
}
