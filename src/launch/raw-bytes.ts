/**
 * Passes on arguments and variables that are not UTF-8, such as a file name in Latin-1. Node.js turns each such byte
 * into U+FFFD, and cannot hand one to a child. So a shell goes in front of the command and puts the bytes back.
 */
import { existsSync, readFileSync } from "node:fs";
import { shellWord } from "../model/text.ts";

const replaced = "\uFFFD";

/** The texts between the NULs, with one character for each byte. */
const entriesOf = (bytes: Buffer): string[] => bytes.toString("latin1").split("\0").slice(0, -1);
const decoded = (raw: string): string => Buffer.from(raw, "latin1").toString();

/** A word of shell text that stands for these bytes. */
function spelled(raw: string): string {
  const escapes = (bytes: string): string => bytes.replace(/./g, (byte) => `\\${byte.charCodeAt(0).toString(8)}`);
  return raw.replace(/([\x80-\xff]+)|[^\x80-\xff]+/g, (part, high) =>
    high ? `"$(printf '${escapes(high)}')"` : shellWord(part),
  );
}

/** Each argument that holds U+FFFD is replaced by the next of the originals. */
function argumentLines(command: readonly string[]): string[] {
  if (!command.some((word) => word.includes(replaced))) return [];
  const originals = entriesOf(readFileSync("/proc/self/cmdline")).slice(-command.length);
  const cases = originals
    .filter((raw) => decoded(raw).includes(replaced))
    .map((raw, index) => `${index}) rankscope_word=${spelled(raw)} ;;`);
  return [
    "rankscope_seen=0; for rankscope_word do",
    `case $rankscope_word in *${replaced}*) case $rankscope_seen in ${cases.join(" ")} esac`,
    "rankscope_seen=$((rankscope_seen + 1)) ;; esac",
    'shift; set -- "$@" "$rankscope_word"; done',
  ];
}

/** A variable that rankscope has added to stays as it is. */
function variableLines(variables: Buffer): string[] {
  return entriesOf(variables).flatMap((entry) => {
    const [, name, raw = ""] = /^([A-Za-z_]\w*)=(.*)/s.exec(entry) ?? [];
    if (!decoded(raw).includes(replaced)) return [];
    return [`[ "$${name}" != ${shellWord(decoded(raw))} ] || ${name}=${spelled(raw)}`];
  });
}

/** `command` is the last words of this process's arguments, and `variables` its environment as the kernel holds it. */
export function bytesPrefix(command: readonly string[], variables: Buffer): string[] {
  const lines = [...argumentLines(command), ...variableLines(variables)];
  if (lines.length === 0) return [];
  // Only bash keeps its own exported functions. With -p it reads no start-up file.
  const shell = existsSync("/bin/bash") ? ["/bin/bash", "-p"] : ["/bin/sh"];
  return [...shell, "-c", [...lines, 'exec "$@"'].join("\n"), "sh"];
}
