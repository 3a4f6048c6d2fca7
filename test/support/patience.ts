/** How tests deal with a machine that is busy with something else. */
import { vi } from "vitest";

/** Repeats a check until it passes. */
export const eventually = <T>(check: () => T | Promise<T>): Promise<T> =>
  vi.waitFor(check, { timeout: 100_000, interval: 200 });

/**
 * For tests that plant a delay in a real job and expect it to stand out. A rank that loses its CPU for as long is late
 * too, and the profile rightly says so; such a test gets further tries. So does one that holds sampled times against
 * the truth, since samples are a random draw that other work on the machine disturbs. It is never for a test of safety or of exact
 * counts: those wait for the state that they need, with `eventually`, and hold their jobs at gates.
 */
export const inRealTime = { retry: { count: 3, delay: 3000 } };
