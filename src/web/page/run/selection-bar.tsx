import type { JSX } from "preact";
import { functionOf, nameSite, regionName } from "../../../analysis/names.ts";
import { cutMiddle } from "../../../display/shorten.ts";
import { messageOf } from "../../../model/error.ts";
import { nameRanks, parseRanks } from "../../../model/ranges.ts";
import { currentAddress, go, hiddenNames, hrefHiding, hrefWith, ranksForAddress } from "../address.ts";
import { useKeptFocus } from "../parts/hooks.ts";
import type { ViewProps } from "./scope.ts";

/** A click leads to `href`, which is the address without this part of the selection. */
function Chip({ href, text }: { href: string; text: string }): JSX.Element {
  return (
    <a class="chip" href={href} title={text} aria-label={`Deselect ${text}`}>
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
      placeholder={`Select ranks, e.g. 0-${Math.min(3, ranks - 1)}`}
      onInput={(event) => event.currentTarget.setCustomValidity("")}
      onKeyDown={(event) => event.key === "Enter" && select(event.currentTarget)}
    />
  );
}

export function SelectionBar({ scope: { page, selection, site, code } }: ViewProps): JSX.Element {
  const region = regionName(page, selection.region ?? -1);
  const address = currentAddress();
  const hidden = hiddenNames(address);
  return (
    <section class="selection" aria-label="Selection" ref={useKeptFocus()}>
      {address.focus && <Chip href={hrefWith({ focus: undefined })} text={`focus on ${address.focus}`} />}
      {hidden.map((name) => (
        <Chip key={name} href={hrefHiding(hidden.filter((other) => other !== name))} text={`hiding ${name}`} />
      ))}
      {selection.ranks && <Chip href={hrefWith({ ranks: undefined })} text={nameRanks(selection.ranks)} />}
      {selection.function && <Chip href={hrefWith({ function: undefined })} text={selection.function} />}
      {region !== null && <Chip href={hrefWith({ region: undefined })} text={`region ${region}`} />}
      {site && <Chip href={hrefWith({ site: undefined })} text={nameSite(site)} />}
      {code && <Chip href={hrefWith({ code: undefined })} text={functionOf(code)} />}
      {page.report.run.ranks > 1 && <RankInput ranks={page.report.run.ranks} />}
    </section>
  );
}
