import type { JSX } from "preact";
import { functionOf, nameSite, regionName } from "../../../analysis/names.ts";
import { cutMiddle } from "../../../display/shorten.ts";
import { messageOf } from "../../../model/error.ts";
import { nameRanks, parseRanks } from "../../../model/ranges.ts";
import { type Address, go, hrefWith, ranksForAddress } from "../address.ts";
import { useKeptFocus } from "../parts/hooks.ts";
import type { ViewProps } from "./scope.ts";

function Chip({ field, text }: { field: keyof Address; text: string }): JSX.Element {
  return (
    <a class="chip" href={hrefWith({ [field]: undefined })} title={text} aria-label={`Deselect ${text}`}>
      <span>{cutMiddle(text, 40)}</span>×
    </a>
  );
}

function RankInput({ ranks }: { ranks: number }): JSX.Element {
  const select = (input: HTMLInputElement): void => {
    try {
      go(hrefWith({ ranks: ranksForAddress(parseRanks(input.value, ranks)) }));
      input.value = "";
    } catch (error) {
      input.setCustomValidity(messageOf(error));
      input.reportValidity();
    }
  };
  return (
    <input
      aria-label="Select ranks"
      placeholder={`Select ranks, as 0-${Math.min(3, ranks - 1)}`}
      onInput={(event) => event.currentTarget.setCustomValidity("")}
      onKeyDown={(event) => event.key === "Enter" && select(event.currentTarget)}
    />
  );
}

export function SelectionBar({ scope: { page, selection, site, code } }: ViewProps): JSX.Element {
  const region = regionName(page, selection.region ?? -1);
  return (
    <section class="selection" aria-label="Selection" ref={useKeptFocus()}>
      {selection.ranks && <Chip field="ranks" text={nameRanks(selection.ranks)} />}
      {selection.function && <Chip field="function" text={selection.function} />}
      {region !== null && <Chip field="region" text={`region ${region}`} />}
      {site && <Chip field="site" text={nameSite(site)} />}
      {code && <Chip field="code" text={functionOf(code)} />}
      {page.report.run.ranks > 1 && <RankInput ranks={page.report.run.ranks} />}
    </section>
  );
}
