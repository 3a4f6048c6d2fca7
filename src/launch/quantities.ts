/** Sizes, counts and durations as users type them. `option` names the flag in the error. */

import { secondsIn } from "../model/durations.ts";
import { RankscopeError } from "../model/error.ts";

const largestCount = 2 ** 31 - 1;

/** `4096`, `64k`, `1.5GiB`. Units are powers of 1024. */
export function parseByteSize(size: number | string, option: string): number {
  const [, number, unit] = /^(\d+(?:\.\d+)?) ?(?:([kmgt])i?)?b?$/i.exec(String(size)) ?? [];
  const bytes = Math.round(Number(number) * 1024 ** (unit ? "kmgt".indexOf(unit.toLowerCase()) + 1 : 0));
  if (bytes > 0 && Number.isSafeInteger(bytes)) return bytes;
  throw new RankscopeError(`${option} cannot be "${size}".`, "Give a size such as 512K, 64M or 2G.");
}

export function parseCount(count: number | string, option: string): number {
  if (/^[1-9]\d*$/.test(String(count)) && Number(count) <= largestCount) return Number(count);
  throw new RankscopeError(`${option} cannot be "${count}".`, `Give a whole number from 1 to ${largestCount}.`);
}

/** `90`, `90s`, `5m`, `1.5h`, in seconds. */
export function parseDuration(duration: string, option: string): number {
  const seconds = secondsIn(duration);
  if (seconds > 0 && Number.isFinite(seconds)) return seconds;
  throw new RankscopeError(`${option} cannot be "${duration}".`, "Give a duration such as 30s, 5m or 1h.");
}
