/** Size classes: class 0 holds 0 bytes, class 1 holds 1 byte, and class k holds (2^(k-2), 2^(k-1)]. */

export const lastSizeClass = 64;
export const sizeClasses = lastSizeClass + 1;

export function sizeClassOf(bytes: number): number {
  if (bytes <= 1) return bytes;
  return bytes <= 2 ** 32 ? 33 - Math.clz32(bytes - 1) : 65 - Math.clz32((bytes - 1) / 2 ** 32);
}

export function maxBytesOf(sizeClass: number): number {
  return sizeClass === 0 ? 0 : 2 ** (sizeClass - 1);
}

export function minBytesOf(sizeClass: number): number {
  return sizeClass === 0 ? 0 : maxBytesOf(sizeClass - 1) + 1;
}
