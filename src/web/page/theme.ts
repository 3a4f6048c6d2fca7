/** Light or dark, and the style sheet's colours as a canvas needs them. */

import { createContext } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";

const colourNames = [
  ...["ground", "card", "wash", "line", "rule", "ink", "soft", "link"],
  ...[
    "computing",
    "moving",
    "waiting",
    "file",
    "paused",
    "region",
    "critical",
    "blocked",
    "idle",
    "queued",
    "overhead",
    "clear",
    "worse",
    "better",
  ],
  ...["on-moving", "on-waiting", "moving-low", "moving-high", "waiting-low", "waiting-high"],
] as const;

export type ColourName = (typeof colourNames)[number];
export type Palette = Readonly<Record<ColourName | "font", string>>;
export type Theme = "light" | "dark";

export const PaletteContext = createContext({} as Palette);

function readPalette(): Palette {
  const sample = document.body.appendChild(document.createElement("span"));
  const colours = colourNames.map((name) => {
    sample.style.color = `var(--${name})`;
    return [name, getComputedStyle(sample).color];
  });
  const font = `11px ${getComputedStyle(sample).fontFamily}`;
  sample.remove();
  return { ...Object.fromEntries(colours), font };
}

/** The width in pixels at which the page is laid out for paper. `print.css` scales it to fit. */
const printWidth = 1120;

/** Follows the system until the reader chooses. A print is always light. */
export function useTheme(): { theme: Theme; palette: Palette; choose(theme: Theme): void } {
  const system = useMemo(() => matchMedia("(prefers-color-scheme: dark)"), []);
  const systemTheme = (): Theme => (system.matches ? "dark" : "light");
  const [chosen, choose] = useState<Theme>();
  const [followed, follow] = useState(systemTheme);
  const [printing, setPrinting] = useState(false);
  useLayoutEffect(() => {
    system.addEventListener("change", () => follow(systemTheme()));
    // This runs before the charts measure themselves, so that they are drawn again for the paper's width.
    const prepare = ({ type }: Event): void => {
      document.body.style.width = type === "beforeprint" ? `${printWidth}px` : "";
      setPrinting(type === "beforeprint");
    };
    for (const type of ["beforeprint", "afterprint"]) addEventListener(type, prepare, { capture: true });
  }, []);
  const theme = printing ? "light" : (chosen ?? followed);
  const palette = useMemo(() => {
    document.documentElement.dataset.theme = theme;
    return readPalette();
  }, [theme]);
  return { theme, palette, choose };
}
