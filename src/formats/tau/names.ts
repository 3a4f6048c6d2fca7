/** What TAU's names of timers and events mean, and how ours are spelled in them. */
import type { Frame } from "../../model/profile.ts";
import { squeezed } from "../reading/input.ts";

export const rootTimer = ".TAU application";
export const pathSeparator = " => ";
/** Metadata that only files written by rankscope have. */
export const ownMetadata = { version: "rankscope Version", ranks: "rankscope Ranks", mpi: "rankscope MPI" } as const;

export const messageEvents = {
  prefix: "Message size ",
  sent: "Message size sent to all nodes",
  received: "Message size received from all nodes",
  sentTo: "Message size sent to node ",
  collective: "Message size for ",
} as const;

/** One timer of a call path. */
export interface Element {
  /** `sync` is the barrier that TAU puts inside collectives; `frame` is a place on the stack, with no time of its own. */
  readonly kind: "root" | "mpi" | "sync" | "frame" | "user";
  readonly name: string;
  readonly frame: Frame;
}

const noFrame: Frame = { symbol: null, file: null, line: null, module: null, offset: null };
const longestElement = 500;

/** Users' text with what TAU's readers would take for syntax spelled otherwise. */
function plain(text: string): string {
  const spaced = text.slice(0, longestElement).replace(/[\s\p{Cc}]+/gu, " ");
  return (
    spaced
      .trim()
      .replaceAll('"', "'")
      .replace(/(?<=^| )=>(?= |$)/g, "->")
      .replace(/(^| ):( |$)/g, ":$2") || "_"
  );
}

export function mpiTimer(name: string): string {
  return `${plain(name)}()  `;
}

export function regionTimer(name: string): string {
  const spelled = plain(name);
  const element = isRepeat(spelled) ? null : elementOf(spelled);
  return element?.kind === "user" && element.name === spelled ? spelled : `region ${spelled.replaceAll("[", "(")}`;
}

export function counterEvent(name: string): string {
  const spelled = plain(name);
  return /^(Message size |MPI-IO Bytes |\[GROUP=)/.test(spelled) ? `counter ${spelled}` : spelled;
}

/** In the manner of the frames that TAU finds by sampling. */
export function frameTimer({ symbol, file, line, module, offset }: Frame): string {
  const address = offset === null ? "" : ` ADDR 0x${offset.toString(16)}`;
  const name = symbol === null ? `UNRESOLVED${module === null ? "" : ` ${plain(module)}`}${address}` : plain(symbol);
  return `[UNWIND] ${name}${file === null ? "" : ` [{${plain(file)}} {${line ?? 0}}]`}`;
}

/** Splits by parameter, samples and call sites repeat time that another timer holds. */
export function isRepeat(name: string): boolean {
  return /\[(CONTEXT|SAMPLE|SUMMARY|CALLSITE)\]|> = <|\[@\]/.test(name);
}

function placed(text: string): { name: string; file: string | null; line: number | null } {
  const at = text.lastIndexOf(" [{");
  const position = at < 0 ? null : /^ \[\{(.{0,4096})\} \{(\d{1,9})[-,\d{}]*\}\]$/.exec(text.slice(at));
  if (!position) return { name: text, file: null, line: null };
  return { name: text.slice(0, at), file: position[1], line: Number(position[2]) || null };
}

function frameOf(text: string): Frame {
  const { name, file, line } = placed(text);
  const unresolved = /^UNRESOLVED(?: (?!ADDR 0x)(.*?))?(?: ADDR (0x[\da-f]{1,13}))?$/.exec(name);
  if (!unresolved) return { ...noFrame, symbol: name, file, line };
  return {
    symbol: null,
    file,
    line,
    module: unresolved[1] ?? null,
    offset: unresolved[2] ? Number(unresolved[2]) : null,
  };
}

function elementOf(text: string): Element {
  const call = /^(MPIX?_\w+) ?\(\)/.exec(text);
  if (call) return { kind: "mpi", name: call[1], frame: noFrame };
  if (text === rootTimer || text === "taupreload_main")
    return { kind: "root", name: text, frame: { ...noFrame, symbol: text } };
  if (text === "MPI Collective Sync") return { kind: "sync", name: text, frame: noFrame };
  if (text.startsWith("[UNWIND] "))
    return { kind: "frame", name: text, frame: frameOf(text.slice("[UNWIND] ".length)) };
  // The position is where the function begins, so it is no line for a call inside it.
  const { name, file } = placed(text);
  return { kind: "user", name, frame: { ...noFrame, symbol: name, file } };
}

/** Outermost first; one for a timer that is no call path. */
export function elementsOf(name: string): Element[] {
  return squeezed(name.replaceAll("[THROTTLED]", "")).split(pathSeparator).map(elementOf);
}

/** Whether a metric is wall time in microseconds. */
export function isWallTime(metric: string): boolean {
  return /^(TIME|GET_TIME_OF_DAY|CLOCK_GET_?TIME|TAUGPU_TIME|[A-Z]+_TIMERS|P_WALL_CLOCK_TIME|(TAU_)?MPI_WTIME)$/i.test(
    metric,
  );
}

/** The metric to read: wall time, or failing that another time. */
export function bestMetric(metrics: readonly string[]): string | undefined {
  return (
    metrics.find((metric) => metric === "TIME") ??
    metrics.find(isWallTime) ??
    metrics.find((metric) => /TIME/i.test(metric))
  );
}
