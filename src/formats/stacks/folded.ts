/** Folded stacks: a line for each stack, with its functions from the outermost one on, and its microseconds. */
import { checkpoint } from "../../model/progress.ts";
import { printable } from "../../model/text.ts";
import type { Chunks, ExportSource } from "../exporter.ts";
import { nameOf, timedStacks } from "./timed.ts";

export async function* writeFolded({ profile, watch }: ExportSource): Chunks {
  const totals = new Map<string, number>();
  for (const { frames, state, seconds } of timedStacks(profile, false)) {
    // The format has no way to quote its separator.
    const names = frames.map((frame) => printable(nameOf(frame)).replaceAll(";", ",")).reverse();
    if (state !== "running" && state !== "mpi") names.push(`[${state}]`);
    const stack = names.join(";");
    totals.set(stack, (totals.get(stack) ?? 0) + seconds);
    await checkpoint(watch, "Summing stacks", totals.size, 0);
  }
  for (const stack of [...totals.keys()].sort()) {
    const microseconds = Math.round(1e6 * (totals.get(stack) ?? 0));
    if (microseconds > 0) yield `${stack} ${microseconds}\n`;
  }
}
