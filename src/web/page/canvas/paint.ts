/** What the canvas views share: their frame, axes and colour ramps. */
import type { Palette } from "../theme.ts";
import { lengthOf, type Span, shareAt, ticks } from "./viewport.ts";

export interface View {
  readonly x: Span;
  readonly y: Span;
}

/** One drawing. The origin is the top left corner of the data area, and margins lie outside it. */
export interface Frame extends View {
  readonly context: CanvasRenderingContext2D;
  readonly palette: Palette;
  readonly width: number;
  readonly height: number;
}

export function xOf(frame: Frame, value: number): number {
  return shareAt(frame.x, value) * frame.width;
}

export function yOf(frame: Frame, value: number): number {
  return shareAt(frame.y, value) * frame.height;
}

export function rowHeight(frame: Frame): number {
  return frame.height / lengthOf(frame.y);
}

export function fill(frame: Frame, colour: string, x: number, y: number, width: number, height: number): void {
  frame.context.fillStyle = colour;
  frame.context.fillRect(x, y, width, height);
}

export function label(
  frame: Frame,
  text: string,
  x: number,
  y: number,
  align: CanvasTextAlign,
  colour = frame.palette.soft,
): void {
  frame.context.fillStyle = colour;
  frame.context.textAlign = align;
  frame.context.fillText(text, x, y);
}

/** As much of the text as fits, or nothing. */
export function shortened(frame: Frame, text: string, width: number): string {
  const needed = frame.context.measureText(text).width;
  if (needed <= width) return text;
  const kept = Math.floor((text.length * width) / needed) - 2;
  return kept < 3 ? "" : `${text.slice(0, kept)}…`;
}

/** Runs `draw` with the margins protected. */
export function clipped(frame: Frame, draw: () => void): void {
  frame.context.save();
  frame.context.beginPath();
  frame.context.rect(0, 0, frame.width, frame.height);
  frame.context.clip();
  draw();
  frame.context.restore();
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
export function drawTimeAxis(frame: Frame): void {
  const { values, step } = ticks(frame.x, frame.width / 90);
  for (const value of values) {
    const x = Math.round(xOf(frame, value));
    const text = formatInstant(value, step, frame.x.to);
    fill(frame, frame.palette.rule, x, -6, 1, 4);
    if (x + frame.context.measureText(text).width < frame.width) label(frame, text, x, -14, "left");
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
export function drawPixels(frame: Frame, pixels: Uint32Array<ArrayBuffer>, columns: number, area: View): void {
  if (pixels.length === 0) return;
  const image = new ImageData(new Uint8ClampedArray(pixels.buffer), columns);
  [scratch.width, scratch.height] = [image.width, image.height];
  scratch.getContext("2d")?.putImageData(image, 0, 0);
  const [left, top] = [xOf(frame, area.x.from), yOf(frame, area.y.from)];
  frame.context.imageSmoothingEnabled = false;
  frame.context.drawImage(scratch, left, top, xOf(frame, area.x.to) - left, yOf(frame, area.y.to) - top);
}
