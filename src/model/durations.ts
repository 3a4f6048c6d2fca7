const unitSeconds = { ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, m: 60, min: 60, h: 3600 };

/** A time as users type it, such as `1.5`, `20ms` or `5m`, in seconds; NaN for anything else. */
export function secondsIn(text: string): number {
  const [, number, unit = "s"] = /^((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) *(ns|[uµm]?s|m|min|h)?$/.exec(text.trim()) ?? [];
  return Number(number) * unitSeconds[unit as keyof typeof unitSeconds];
}
