/** Numbers as people read them: three significant digits and a unit. `null` and NaN are shown as unknown. */

export type MaybeNumber = number | null | undefined;

export const unknown = "?";

type Scale = readonly (readonly [unit: string, size: number])[];

const timeScale: Scale = [
  [" ns", 1e-9],
  [" µs", 1e-6],
  [" ms", 1e-3],
  [" s", 1],
];
const byteScale: Scale = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"].map((unit, power) => [` ${unit}`, 1024 ** power]);
const rateScale: Scale = ["B", "kB", "MB", "GB", "TB"].map((unit, power) => [` ${unit}/s`, 1000 ** power]);
const countScale: Scale = ["", " k", " M", " G", " T", " P"].map((unit, power) => [unit, 1000 ** power]);

function isKnown(value: MaybeNumber): value is number {
  return Number.isFinite(value);
}

/** Commas by hand, since the first use of Intl costs more than a whole small report. */
function grouped(value: number): string {
  return value.toFixed(0).replace(/\B(?=(\d{3})+$)/g, ",");
}

function threeDigits(value: number): string {
  const size = Math.abs(value);
  return size >= 99.95 ? grouped(value) : value.toFixed(size >= 9.995 ? 1 : 2);
}

function scaled(value: number, scale: Scale): string {
  const [unit, size] = scale.find(([, size]) => Math.abs(value) < 999.5 * size) ?? scale[scale.length - 1];
  return threeDigits(value / size) + unit;
}

/** `850 ns`, `12.3 ms`, `4.56 s`, `21.0 min`, `3.50 h`. */
export function formatSeconds(seconds: MaybeNumber): string {
  if (!isKnown(seconds)) return unknown;
  const size = Math.abs(seconds);
  if (size < 0.5e-9) return "0 s";
  if (size >= 7200) return `${threeDigits(seconds / 3600)} h`;
  return size >= 999.5 ? `${threeDigits(seconds / 60)} min` : scaled(seconds, timeScale);
}

/** `8 B`, `64 KiB`, `1.50 MiB`. */
export function formatBytes(bytes: MaybeNumber): string {
  if (!isKnown(bytes)) return unknown;
  if (Math.abs(bytes) < 999.5) return `${Math.round(bytes)} B`;
  const exact = byteScale.find(([, size]) => bytes % size === 0 && Math.abs(bytes / size) < 1000);
  return exact ? `${bytes / exact[1]}${exact[0]}` : scaled(bytes, byteScale);
}

/** `125 MB/s`, in powers of 1000 as networks and disks are rated. */
export function formatRate(bytesPerSecond: MaybeNumber): string {
  return isKnown(bytesPerSecond) ? scaled(bytesPerSecond, rateScale) : unknown;
}

/** Exact below a million: `12,345`, then `1.23 M`. */
export function formatCount(count: MaybeNumber): string {
  if (!isKnown(count)) return unknown;
  if (Math.abs(count) < 10 && !Number.isInteger(count)) return count.toFixed(1);
  return Math.abs(count) < 999_999.5 ? grouped(count) : scaled(count, countScale);
}

/** A share from 0 to 1: `<0.1%`, `4.2%`, `42%`. */
export function formatShare(share: MaybeNumber): string {
  if (!isKnown(share)) return unknown;
  if (share === 0) return "0%";
  const percent = 100 * share;
  if (Math.abs(percent) < 0.05) return "<0.1%";
  return `${Math.abs(percent) < 9.95 ? percent.toFixed(1) : grouped(percent)}%`;
}

/** A number whose unit is given elsewhere: `<0.01`, `4.20`, `12,345`, `1.23 M`. */
export function formatAmount(amount: MaybeNumber): string {
  if (!isKnown(amount) || amount === 0 || amount >= 100) return formatCount(amount);
  return amount < 0.005 ? "<0.01" : threeDigits(amount);
}

/** Allocations are counted in core-hours, but a team's tests may take less than one. */
export function coreTimeUnit(coreSeconds: number): { name: string; seconds: number } {
  return coreSeconds >= 3600 ? { name: "core-hours", seconds: 3600 } : { name: "core-seconds", seconds: 1 };
}

/** `12.5 core-hours`. */
export function formatCoreTime(coreSeconds: number): string {
  const { name, seconds } = coreTimeUnit(coreSeconds);
  return `${formatAmount(coreSeconds / seconds)} ${name}`;
}

/** `3.42×`. */
export function formatRatio(ratio: MaybeNumber): string {
  return isKnown(ratio) ? `${threeDigits(ratio)}×` : unknown;
}

/** A change with its sign, such as `+12.3 ms`. */
export function formatSigned(change: MaybeNumber, format: (size: number) => string): string {
  if (!isKnown(change)) return unknown;
  const size = format(Math.abs(change));
  // A change that is too small to show, as in `<0.1%` or `0 s`, has no sign.
  return /^(<|[0.]+(\D|$)(?!\d))/.test(size) ? size : (change > 0 ? "+" : "-") + size;
}

/** `1 rank`, `4 ranks`. */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}
