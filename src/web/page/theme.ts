/** Light or dark, and the style sheet's colours as a canvas needs them. */
import { createContext } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";

const colourNames = [
  ...["ground", "card", "wash", "line", "rule", "ink", "soft", "link"],
  ...["computing", "moving", "waiting", "file", "paused", "region", "critical", "clear", "worse", "better"],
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

/** Follows the system until the reader chooses. */
export function useTheme(): { theme: Theme; palette: Palette; choose(theme: Theme): void } {
  const system = useMemo(() => matchMedia("(prefers-color-scheme: dark)"), []);
  const systemTheme = (): Theme => (system.matches ? "dark" : "light");
  const [theme, choose] = useState(systemTheme);
  useEffect(() => system.addEventListener("change", () => choose(systemTheme())), []);
  const palette = useMemo(() => {
    document.documentElement.dataset.theme = theme;
    return readPalette();
  }, [theme]);
  return { theme, palette, choose };
}
