import type { ComponentChildren, JSX } from "preact";
import { useErrorBoundary, useLayoutEffect } from "preact/hooks";
import { cutMiddle } from "../../../display/shorten.ts";
import { messageOf } from "../../../model/error.ts";
import { PaletteContext, useTheme } from "../theme.ts";
import { Glossary } from "./term.tsx";

interface ShellProps {
  readonly title: string;
  /** Short facts under the title. Those that are `null` or `false` are left out. */
  readonly facts: readonly (string | null | false)[];
  readonly bar?: ComponentChildren;
  readonly children: ComponentChildren;
}

/** The foot of a run's page gives a longer command in full. */
export const mostTitleLength = 160;

/** Keeps a failure in one view from blanking the page. */
export function Guard({ children }: { children: ComponentChildren }): ComponentChildren {
  const [error] = useErrorBoundary();
  return error ? <p class="card">This view cannot be shown. {messageOf(error)}</p> : children;
}

export function Shell({ title, facts, bar, children }: ShellProps): JSX.Element {
  const { theme, palette, choose } = useTheme();
  const other = theme === "dark" ? "light" : "dark";
  useLayoutEffect(() => {
    document.title = `${title} · rankscope`;
  }, []);
  return (
    <PaletteContext.Provider value={palette}>
      <header class="masthead">
        <div class="column">
          <span class="brand">rankscope</span>
          <h1>{cutMiddle(title, mostTitleLength)}</h1>
          <ul class="soft">
            {facts.map(
              (fact) =>
                fact && (
                  <li key={fact} title={fact}>
                    {fact}
                  </li>
                ),
            )}
          </ul>
          <Glossary />
          <button type="button" class="quiet" onClick={() => choose(other)} aria-label={`Use the ${other} theme`}>
            {other === "dark" ? "Dark" : "Light"}
          </button>
        </div>
      </header>
      {bar && (
        <div class="tabs">
          <div class="column">{bar}</div>
        </div>
      )}
      <main class="column">{children}</main>
    </PaletteContext.Provider>
  );
}
