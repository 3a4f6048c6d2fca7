/** Shortens names without losing the part that tells them apart. */

/** Cuts text to `most` characters. It keeps the start and more of the end, where numbers and file names are. */
export function cutMiddle(text: string, most: number): string {
  const head = Math.floor((most - 1) / 3);
  return text.length <= most ? text : `${text.slice(0, head)}…${text.slice(text.length - (most - 1 - head))}`;
}

/**
 * Cuts each of several like names to `most` characters. What all of them end with goes first, and then their start:
 * `compute-node-0017.cluster.org` becomes `…node-0017`.
 */
export function cutAlike(names: readonly string[], most: number): string[] {
  if (names.every((name) => name.length <= most)) return [...names];
  let shared = 0;
  while (shared < names[0].length && names.every((name) => name.at(-1 - shared) === names[0].at(-1 - shared))) shared++;
  // The shared ending is dropped from a separator on, so that no number is cut short.
  const ending = /[^\p{L}\p{N}].*/u.exec(names[0].slice(names[0].length - shared))?.[0].length ?? 0;
  const stems = names.map((name) => name.slice(0, name.length - ending));
  const ends = stems.map((stem) => (stem.length <= most ? stem : `…${stem.slice(1 - most)}`));
  return new Set(ends).size === new Set(names).size ? ends : stems.map((stem) => cutMiddle(stem, most));
}
