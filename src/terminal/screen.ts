/** Where text is going, and the ways to measure, cut, wrap and colour it for that place. */
import { createRequire } from "node:module";
import { styleText } from "node:util";
import { printable } from "../model/text.ts";

export interface Screen {
  /** Columns that prose is wrapped to. */
  readonly width: number;
  /** Whether tables are cut to `width`. In a pipe or a file nothing is cut. */
  readonly clips: boolean;
  readonly colour: boolean;
}

const pipeWidth = 100;
const leastWidth = 40;

export function screenOf(stream: { isTTY?: boolean; columns?: number }, environment = process.env): Screen {
  const terminal = stream.isTTY === true;
  const columns = (terminal && stream.columns) || Number(environment.COLUMNS) || 0;
  const forced = environment.FORCE_COLOR;
  const wanted = forced === undefined ? terminal && environment.TERM !== "dumb" : !["0", "false"].includes(forced);
  return {
    width: Math.max(leastWidth, columns || pipeWidth),
    clips: columns > 0,
    colour: wanted && !environment.NO_COLOR,
  };
}

const styles = {
  strong: "bold",
  faint: "dim",
  good: "green",
  bad: "red",
  warning: "yellow",
  /** Commands to type and places in the code. */
  accent: "cyan",
  computing: "blue",
  waiting: "yellow",
  moving: "cyan",
  file: "magenta",
  blocked: "magenta",
  idle: "gray",
  queued: "red",
  overhead: "dim",
} as const;

export type Tone = keyof typeof styles;

/** Colour last: the other functions here take plain text. */
export function paint(screen: Screen, tone: Tone | undefined, text: string): string {
  return screen.colour && tone && text ? styleText(styles[tone], text, { validateStream: false }) : text;
}

/** Characters known to take one column, which spare most reports the loading of Unicode's tables. */
const narrow = /^[ -~\u00a1-\u00ac\u00ae-\u024f…←→─█▉▊▋▌▍▎▏▒░▓▄│├└]*$/;
let unicodeWidth: ((text: string) => number) | undefined;

/**
 * The time to measure text grows with the square of its length. Text that is longer than this fits no screen, so its
 * length serves as its width.
 */
const mostMeasured = 2000;

export function textWidth(text: string): number {
  if (text.length > mostMeasured || narrow.test(text)) return text.length;
  unicodeWidth ??= createRequire(import.meta.url)("string-width").default as (text: string) => number;
  return unicodeWidth(text);
}

/** Cuts text to `width` columns, with an ellipsis at the side that is cut. */
export function clip(text: string, width: number, side: "start" | "middle" | "end" = "end"): string {
  if (textWidth(text) <= width) return text;
  const head = Math.ceil(width / 3);
  if (side === "middle") return clip(text, head) + clip(text, width - head + 1, "start").slice(1);
  const characters = side === "end" ? [...text] : [...text].reverse();
  const kept: string[] = [];
  let left = width - 1;
  for (const character of characters) {
    left -= textWidth(character);
    if (left < 0) break;
    kept.push(character);
  }
  return side === "end" ? `${kept.join("")}…` : `…${kept.reverse().join("")}`;
}

export function pad(text: string, width: number, align: "left" | "right" = "left"): string {
  const space = " ".repeat(Math.max(0, width - textWidth(text)));
  return align === "left" ? text + space : space + text;
}

const breakable = / (?!(?<=\d )(?:[nµm]?s|min|h|[kMGTP]|(?:[KMGTP]i)?B)\b|(?<=\b[rR]anks? )\d)/;

/** Breaks text into printable lines at spaces, keeping a number with its unit or its rank. A longer word stays whole. */
export function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  let used = Number.POSITIVE_INFINITY;
  for (const word of printable(text).split(breakable)) {
    const size = textWidth(word);
    const fits = used + 1 + size <= width;
    lines.push(fits ? `${lines.pop()} ${word}` : word);
    used = fits ? used + 1 + size : size;
  }
  return lines;
}

/** Lines longer than this are hard to read, however wide the terminal. */
const mostProseWidth = 120;

export interface ParagraphStyle {
  /** Starts the first line; the others are indented as far. */
  readonly lead?: string;
  readonly leadTone?: Tone;
  readonly tone?: Tone;
}

/** Wrapped prose; no lines for no text. */
export function paragraph(screen: Screen, text: string, { lead = "", leadTone, tone }: ParagraphStyle = {}): string[] {
  if (!text) return [];
  const indent = textWidth(lead);
  return wrap(text, Math.min(screen.width, mostProseWidth) - indent).map(
    (line, index) => (index === 0 ? paint(screen, leadTone, lead) : " ".repeat(indent)) + paint(screen, tone, line),
  );
}

export function noteLines(screen: Screen, note: string): string[] {
  return paragraph(screen, note, { lead: "Note: ", leadTone: "warning" });
}

/** A section's title, with a remark beside it or, if it does not fit, below it. */
export function heading(screen: Screen, title: string, remark = ""): string[] {
  if (!remark) return paragraph(screen, title, { tone: "strong" });
  if (textWidth(`${title}  ${remark}`) > screen.width) {
    return [...heading(screen, title), ...paragraph(screen, remark, { tone: "faint" })];
  }
  return [`${paint(screen, "strong", printable(title))}  ${paint(screen, "faint", printable(remark))}`];
}

/** A bar of `share` times `width` columns, to an eighth of a column. */
export function bar(share: number, width: number): string {
  const eighths = Math.round(Math.min(1, Math.max(0, share || 0)) * width * 8);
  return "█".repeat(eighths >> 3) + ["", ..."▏▎▍▌▋▊▉"][eighths & 7];
}

/** The lines of sections, with an empty line between those that have any. */
export function spaced(sections: readonly (readonly string[])[]): string[] {
  return sections.filter((lines) => lines.length > 0).flatMap((lines, index) => (index > 0 ? ["", ...lines] : lines));
}

export function joinSections(sections: readonly (readonly string[])[]): string {
  return `${spaced(sections).join("\n")}\n`;
}
