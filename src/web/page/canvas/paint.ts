/** What the canvas views share: the sheet that they draw on, axes and colour ramps. */
import { cutMiddle } from "../../../display/shorten.ts";
import type { Palette } from "../theme.ts";
import { lengthOf, type Span, shareAt, ticks } from "./viewport.ts";

export interface View {
  readonly x: Span;
  readonly y: Span;
}

/** One drawing. The origin is the top left corner of the data area, and margins lie outside it. */
export interface Sheet extends View {
  readonly context: CanvasRenderingContext2D;
  readonly palette: Palette;
  readonly width: number;
  readonly height: number;
}

export function xOf(sheet: Sheet, value: number): number {
  return shareAt(sheet.x, value) * sheet.width;
}

export function yOf(sheet: Sheet, value: number): number {
  return shareAt(sheet.y, value) * sheet.height;
}

export function rowHeight(sheet: Sheet): number {
  return sheet.height / lengthOf(sheet.y);
}

export function fill(sheet: Sheet, colour: string, x: number, y: number, width: number, height: number): void {
  sheet.context.fillStyle = colour;
  sheet.context.fillRect(x, y, width, height);
}

export function label(
  sheet: Sheet,
  text: string,
  x: number,
  y: number,
  align: CanvasTextAlign,
  colour = sheet.palette.soft,
): void {
  sheet.context.fillStyle = colour;
  sheet.context.textAlign = align;
  sheet.context.fillText(text, x, y);
}

/** As much of the text as fits, or nothing. */
export function shortened(sheet: Sheet, text: string, width: number): string {
  const needed = sheet.context.measureText(text).width;
  if (needed <= width) return text;
  const kept = Math.floor((text.length * width) / needed) - 2;
  // Two stumps tell less than a beginning.
  return kept < 3 ? "" : kept < 14 ? `${text.slice(0, kept)}…` : cutMiddle(text, kept + 1);
}

/** Runs `draw` with the margins protected. */
export function clipped(sheet: Sheet, draw: () => void): void {
  sheet.context.save();
  sheet.context.beginPath();
  sheet.context.rect(0, 0, sheet.width, sheet.height);
  sheet.context.clip();
  draw();
  sheet.context.restore();
}

const timeUnits = [
  ["s", 1],
  ["ms", 1e-3],
  ["µs", 1e-6],
  ["ns", 1e-9],
] as const;

/** A point in time with the digits that tell it from one that is `step` away, in a unit that suits `largest`. */
export function formatInstant(seconds: number, step: number, largest = seconds): string {
  const [unit, size] = timeUnits.find(([, size]) => Math.abs(largest) >= size) ?? timeUnits[0];
  const digits = Math.min(9, Math.max(0, Math.ceil(-Math.log10(step / size) - 1e-9)));
  return `${(seconds / size).toFixed(digits)} ${unit}`;
}

/** A scale of seconds above the data area. */
export function drawTimeAxis(sheet: Sheet): void {
  const { values, step } = ticks(sheet.x, sheet.width / 90);
  for (const value of values) {
    const x = Math.round(xOf(sheet, value));
    const text = formatInstant(value, step, sheet.x.to);
    fill(sheet, sheet.palette.rule, x, -6, 1, 4);
    if (x + sheet.context.measureText(text).width < sheet.width) label(sheet, text, x, -14, "left");
  }
}

export type Hue = "moving" | "waiting";

function channelsOf(colour: string): number[] {
  return (colour.match(/[\d.]+/g) ?? []).slice(0, 3).map(Number);
}

/** The colour at `share` of the way from one to another, as a pixel of `ImageData`. */
function blend(from: readonly number[], to: readonly number[], share: number): number {
  const channel = (at: number): number => Math.round(from[at] + share * (to[at] - from[at]));
  return (255 << 24) | (channel(2) << 16) | (channel(1) << 8) | channel(0);
}

export function pixelOf(colour: string): number {
  return blend(channelsOf(colour), channelsOf(colour), 0);
}

/** 256 pixels, from little to much. */
export function rampOf(palette: Palette, hue: Hue): Uint32Array {
  const [low, middle, high] = [palette[`${hue}-low`], palette[hue], palette[`${hue}-high`]].map(channelsOf);
  return Uint32Array.from({ length: 256 }, (_, at) =>
    at < 150 ? blend(low, middle, at / 150) : blend(middle, high, (at - 150) / 105),
  );
}

const scratch = document.createElement("canvas");

/** Stretches a grid of pixels, `columns` wide, over the part of the data that `area` names. Pixels of 0 are clear. */
export function drawPixels(sheet: Sheet, pixels: Uint32Array<ArrayBuffer>, columns: number, area: View): void {
  if (pixels.length === 0) return;
  const image = new ImageData(new Uint8ClampedArray(pixels.buffer), columns);
  [scratch.width, scratch.height] = [image.width, image.height];
  scratch.getContext("2d")?.putImageData(image, 0, 0);
  const [left, top] = [xOf(sheet, area.x.from), yOf(sheet, area.y.from)];
  sheet.context.imageSmoothingEnabled = false;
  sheet.context.drawImage(scratch, left, top, xOf(sheet, area.x.to) - left, yOf(sheet, area.y.to) - top);
}
