/** How a column of numbers is laid out as bytes that deflate well. The writer encodes and the page decodes. */

export type Column = Float64Array | Int32Array | Uint8Array;

export interface Coding<T extends Column> {
  encode(values: T): Uint8Array;
  decode(bytes: Uint8Array, length: number): T;
}

/** The most that `rounded` changes a value by, as a share of it. */
export const roundingError = 2 ** -8;

export const mostWhole = 2 ** 52;

const nanosecondsPerSecond = 1e9;

/** The first byte of every value, then the second of every value, and so on: like bytes end up side by side. */
function toPlanes(bytes: Uint8Array, width: number): Uint8Array {
  const length = bytes.length / width;
  const planes = new Uint8Array(bytes.length);
  for (let plane = 0; plane < width; plane++) {
    for (let row = 0; row < length; row++) planes[plane * length + row] = bytes[row * width + plane];
  }
  return planes;
}

function fromPlanes(planes: Uint8Array, width: number): ArrayBuffer {
  const length = planes.length / width;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0; plane < width; plane++) {
    for (let row = 0; row < length; row++) bytes[row * width + plane] = planes[plane * length + row];
  }
  return bytes.buffer;
}

/** Differences between neighbours, in whole units of 1 / `scale`, as zigzag varints. Exact up to 2^52 units. */
function toSteps(values: Column, scale: number): Uint8Array {
  const bytes = new Uint8Array(values.length * 8);
  let at = 0;
  let previous = 0;
  for (let row = 0; row < values.length; row++) {
    const value = Math.round(values[row] * scale);
    let rest = value >= previous ? 2 * (value - previous) : 2 * (previous - value) - 1;
    for (; rest >= 128; rest = Math.floor(rest / 128)) bytes[at++] = 128 | (rest & 127);
    bytes[at++] = rest;
    previous = value;
  }
  return bytes.subarray(0, at);
}

function fromSteps<T extends Column>(bytes: Uint8Array, values: T, scale: number): T {
  let at = 0;
  let value = 0;
  for (let row = 0; row < values.length; row++) {
    const negative = bytes[at] & 1;
    let step = 0;
    let weight = 1;
    for (; bytes[at] >= 128; weight *= 128) step += (bytes[at++] & 127) * weight;
    step += bytes[at++] * weight;
    value += negative ? -(step + 1) / 2 : step / 2;
    values[row] = value / scale;
  }
  return values;
}

const flags: Coding<Uint8Array> = { encode: (values) => values, decode: (bytes) => bytes };

const indices: Coding<Int32Array> = {
  encode: (values) => toSteps(values, 1),
  decode: (bytes, length) => fromSteps(bytes, new Int32Array(length), 1),
};

/** Whole numbers from 0 to `mostWhole`. */
const wholes: Coding<Float64Array> = {
  encode: (values) => toSteps(values, 1),
  decode: (bytes, length) => fromSteps(bytes, new Float64Array(length), 1),
};

/** Known points in time, in seconds, kept to the nanosecond. */
const times: Coding<Float64Array> = {
  encode: (values) => toSteps(values, nanosecondsPerSecond),
  decode: (bytes, length) => fromSteps(bytes, new Float64Array(length), nanosecondsPerSecond),
};

const exact: Coding<Float64Array> = {
  encode: (values) => toPlanes(new Uint8Array(values.buffer, values.byteOffset, values.byteLength), 8),
  decode: (bytes) => new Float64Array(fromPlanes(bytes, 8)),
};

/** The upper half of a 32-bit float: its whole range and NaN, with 8 significant bits. */
const rounded: Coding<Float64Array> = {
  encode(values) {
    const bits = new Uint32Array(new Float32Array(values).buffer);
    const planes = new Uint8Array(2 * bits.length);
    for (let row = 0; row < bits.length; row++) {
      const half = (bits[row] + 0x8000) >>> 16;
      planes[row] = half >> 8;
      planes[bits.length + row] = half;
    }
    return planes;
  },
  decode(planes, length) {
    const bits = new Uint32Array(length);
    for (let row = 0; row < length; row++) bits[row] = (planes[row] << 24) | (planes[length + row] << 16);
    return new Float64Array(new Float32Array(bits.buffer));
  },
};

export const codings = { flags, indices, wholes, times, exact, rounded };
export type CodingName = keyof typeof codings;
