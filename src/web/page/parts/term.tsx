import type { ComponentChildren, JSX } from "preact";
import { type TermName, terms } from "../../../display/terms.ts";
import { withTip } from "./tip.tsx";

/** A term that explains itself when pointed at or focused. */
export function Term({ name, children }: { name: TermName; children?: ComponentChildren }): JSX.Element {
  return (
    <button type="button" class="term" {...withTip(() => terms[name])}>
      {children ?? name}
    </button>
  );
}

export function Glossary(): JSX.Element {
  return (
    <>
      <button type="button" class="quiet" popovertarget="glossary">
        Terms
      </button>
      <aside id="glossary" popover="auto" aria-label="Terms">
        <h2>Terms</h2>
        <dl>
          {Object.entries(terms).map(([name, meaning]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{meaning}</dd>
            </div>
          ))}
        </dl>
      </aside>
    </>
  );
}
