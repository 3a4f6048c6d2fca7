/**
 * A rate as users type it, in bytes a second; NaN for anything else. `100M`, `100MB/s` and `800Mbit/s` are the same,
 * `Mb/s` and `Mbps` are bits too, and `MiB/s` counts in powers of 1024.
 */
export function bytesPerSecondIn(text: string): number {
  if (/^(inf|infinite|infinity|unlimited)$/i.test(text.trim())) return Number.POSITIVE_INFINITY;
  const [, number, prefix = "", binary, unit = "B"] =
    /^((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) *(?:([kmgt])(i)?)?(bits?|bytes?|b)?(?:\/s|ps)?$/i.exec(text.trim()) ?? [];
  const power = prefix === "" ? 0 : "kmgt".indexOf(prefix.toLowerCase()) + 1;
  const inBits = unit === "b" || /^bit/i.test(unit);
  return (Number(number) * (binary ? 1024 : 1000) ** power) / (inBits ? 8 : 1);
}
