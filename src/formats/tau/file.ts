/** Parses one `profile.N.C.T` file. A job has thousands that differ only in their numbers, so each name is read once. */
import { Numbering } from "../reading/draft.ts";
import { cutShort, damaged, decimal, type Input } from "../reading/input.ts";
import { decodeXml } from "../reading/xml.ts";
import { messageEvents } from "./names.ts";
import type { Event, EventLine, Thread, Timer, TimerLine, Vocabulary } from "./thread.ts";

export interface ProfileFile extends Omit<Thread, "rank" | "thread"> {
  readonly metric: string;
}

const [space, quote, point, zero] = [32, 34, 46, 48];
const powersOfTen = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));
const utf8 = (bytes: string): string => Buffer.from(bytes, "latin1").toString();

/** Remembers what each name means. It takes names as the files spell them: in quotes, a byte to a character. */
function meanings<Meaning>(input: Input, meaningOf: (name: string) => Meaning): (quoted: string) => Meaning {
  const known = new Numbering<Meaning>(input);
  return (quoted) => known.items[known.idOf(quoted, () => meaningOf(utf8(quoted.slice(1, -1))))];
}

export class FileParser {
  private readonly timerNamed: (quoted: string) => Timer;
  private readonly eventNamed: (quoted: string) => Event;
  private path = "";
  private text = "";
  /** The line at hand is from `start` to `end`, and `at` is where its next number begins. */
  private start = 0;
  private end = 0;
  private at = 0;

  constructor(input: Input, vocabulary: Vocabulary) {
    this.timerNamed = meanings(input, (name) => vocabulary.timer(name));
    this.eventNamed = meanings(input, (name) => vocabulary.event(name));
  }

  /** `text` has a character for each byte of the file. */
  parse(path: string, text: string): ProfileFile {
    [this.path, this.text] = [path, text];
    const title = /(\d{1,9}) templated_functions(?:_MULTI_(\S+)|_(hw_counters))?/.exec(text);
    if (!title && !/[\r\n]/.test(text)) throw cutShort({ path }, "it ends before its first line does");
    if (!title) throw damaged({ path }, "it is not a TAU profile");
    this.end = title.index - 1;
    this.nextLine();
    this.nextLine();
    const heading = text.slice(this.start, this.end);
    const timers = this.readTimers(Number(title[1]), heading.slice(0, 80).includes("SumExclSqr"));
    return { metric: title[2] ?? title[3] ?? "TIME", metadata: metadataOf(heading), timers, events: this.readEvents() };
  }

  private readTimers(count: number, withSquares: boolean): TimerLine[] {
    const lines: TimerLine[] = [];
    while (lines.length < count) {
      this.nextLine();
      const { text, start } = this;
      const groupsAt = this.lastQuote(this.lastQuote(this.end));
      const hasGroups = groupsAt > start && text.startsWith(" GROUP=", groupsAt - " GROUP=".length);
      const quoted = this.nameBefore(hasGroups ? groupsAt : this.end);
      const timer = this.timerNamed(quoted);
      const line = {
        timer,
        calls: this.number(),
        childCalls: this.number(),
        exclusive: this.number(),
        inclusive: this.number(),
      };
      if (withSquares) this.number();
      lines.push(line);
      for (let extra = this.number(); extra > 0; extra--) this.nextLine();
    }
    return lines;
  }

  private readEvents(): EventLine[] {
    this.nextLine();
    if (!/^\d+ aggregates/.test(this.text.slice(this.start, this.end))) throw this.fault();
    const after = this.text.slice(this.end, this.end + 40);
    const title = /^\s*(\d+) userevents/.exec(after);
    if (!title && /^\s*\d+( u?[serevnt]*)?$/.test(after))
      throw cutShort({ path: this.path }, "it ends before its events");
    const lines: EventLine[] = [];
    if (!title || Number(title[1]) === 0) return lines;
    this.nextLine();
    this.nextLine();
    for (let count = Number(title[1]); count > 0; count--) {
      this.nextLine();
      const event = this.eventOf(this.nameBefore(this.end));
      if (event.kind === "repeat") continue;
      lines.push({ event, samples: this.number(), max: this.number(), min: this.number(), mean: this.number() });
      // The sum of squares is not used, but shows that the mean is whole.
      this.number();
    }
    return lines;
  }

  /** The matrix has names for every rank, so they are remembered without the rank's number. */
  private eventOf(quoted: string): Event {
    const { sentTo } = messageEvents;
    const peer = quoted.startsWith(sentTo, 1) ? Number.parseInt(quoted.slice(1 + sentTo.length), 10) : Number.NaN;
    if (!(peer >= 0)) return this.eventNamed(quoted);
    const rest = quoted.slice(1 + sentTo.length + `${peer}`.length);
    if (rest === '"') return { kind: "sentTo", peer };
    const event = this.eventNamed(`"${sentTo}0${rest}`);
    return event.kind === "sentTo" ? { kind: "sentTo", peer } : event;
  }

  /** Moves to the next line that is not blank. */
  private nextLine(): void {
    const { text } = this;
    let start = this.end + 1;
    while (text.charCodeAt(start) <= space) start++;
    if (start >= text.length) throw cutShort({ path: this.path }, "it has fewer lines than it announces");
    const end = text.indexOf("\n", start);
    this.start = start;
    this.end = end < 0 ? text.length : end;
  }

  private lastQuote(before: number): number {
    let at = before - 1;
    while (at > this.start && this.text.charCodeAt(at) !== quote) at--;
    return at;
  }

  /** Quotes inside a name are not escaped, so its end is found from the right. */
  private nameBefore(end: number): string {
    this.at = this.lastQuote(end) + 1;
    if (this.text.charCodeAt(this.start) !== quote || this.at <= this.start + 1) throw this.fault();
    return this.text.slice(this.start, this.at);
  }

  /** Reads the next number of the line. Digits are summed in place, which takes a fifth off the time for large files. */
  private number(): number {
    const { text, end } = this;
    let at = this.at;
    while (at < end && text.charCodeAt(at) <= space) at++;
    const first = at;
    let value = 0;
    let pointAt = -1;
    for (let code = text.charCodeAt(at); code > space; code = text.charCodeAt(++at)) {
      if (code >= zero && code <= zero + 9) value = value * 10 + (code - zero);
      else if (code === point && pointAt < 0 && at > first) pointAt = at;
      else value = Number.NaN;
    }
    // Where both of its parts are exact, a quotient is the nearest double.
    const scale = pointAt < 0 ? 1 : powersOfTen[at - pointAt - 1];
    value = value < 2 ** 53 && scale ? value / scale : decimal(text.slice(first, at));
    if (at === first || Number.isNaN(value)) throw this.fault();
    this.at = at;
    return value;
  }

  private fault(): Error {
    const { path, text, start, end } = this;
    if (end === text.length) return cutShort({ path }, "it ends in the middle of a line");
    return damaged({ path }, `line ${text.slice(0, start).split("\n").length} is not what a TAU profile has there`);
  }
}

const noBreakSpace = Buffer.from("\u00a0").toString("latin1");

function metadataOf(line: string): Thread["metadata"] {
  const heading = line.includes(noBreakSpace)
    ? line.replace(/<name>[^<]*/g, (name) => name.replaceAll(noBreakSpace, " "))
    : line;
  return (name) => {
    const key = `>${name}</name><value>`;
    const at = heading.indexOf(key);
    const end = at < 0 ? -1 : heading.indexOf("</value>", at);
    if (end < 0) return undefined;
    const value = heading.slice(at + key.length, end);
    return /[&<\x80-\xff]/.test(value) ? decodeXml(utf8(value)) : value;
  };
}
