import { printable } from "../model/text.ts";

/** Our own messages go to stderr, since stdout is the job's or holds the result. */
export function say(message: string): void {
  process.stderr.write(`rankscope: ${message.split("\n").map(printable).join("\n  ")}\n`);
}
